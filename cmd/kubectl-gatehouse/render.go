package main

import (
	"io"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/gatehouse-operator/gatehouse/webhook/offline"
)

func (p *plugin) renderCommand() *cobra.Command {
	command := p.takeFiles(&cobra.Command{
		Use:   "render -f FILE|DIR|-",
		Short: "Print the objects that would be made, without a cluster",
		Long: "Print the objects that would be made, without a cluster. Findings go to standard error.\n\n" +
			"What only a cluster knows is left out: owner references, generated secrets, and the installations\n" +
			"that a Keeper's NetworkPolicy admits. A user whose password is in a Secret appears locked.",
		Example: "  kubectl gatehouse render -f analytics.yaml\n  kubectl gatehouse render -f analytics.yaml -o json " +
			"| jq '.items[].metadata.name'",
		Args: cobra.NoArgs,
	})
	output := takeFormat(command, "yaml", "json")
	command.RunE = func(command *cobra.Command, _ []string) error {
		documents, deps, err := p.load(command, p.files)
		if err != nil {
			return err
		}
		var objects []client.Object
		complete := true
		for _, doc := range documents {
			result := offline.Judge(doc, nil, deps)
			command.PrintErr(lines(offline.Locate(doc, result.Findings, documents)))
			if result.Refused() || result.Form != nil && result.Form.Hold != nil {
				complete = false
			} else if result.Form != nil {
				objects = append(objects, offline.Render(result.Form, deps).List()...)
			}
		}
		if !complete {
			return errFaults
		}
		return printObjects(command.OutOrStdout(), output, objects)
	}
	return command
}

func printObjects[T any](out io.Writer, output *format, objects []T) error {
	list := unstructured.UnstructuredList{}
	list.SetAPIVersion("v1")
	list.SetKind("List")
	for _, object := range objects {
		// The typed objects would print an empty status.
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
		if err != nil {
			return err
		}
		delete(fields, "status")
		list.Items = append(list.Items, unstructured.Unstructured{Object: fields})
	}
	if output.isJSON() {
		return printJSON(out, &list)
	}
	for _, item := range list.Items {
		text, err := yaml.Marshal(item.Object)
		if err == nil {
			_, err = out.Write(append([]byte("---\n"), text...))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
