package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/webhook/document"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
	"github.com/gatehouse-operator/gatehouse/webhook/offline"
	"github.com/gatehouse-operator/gatehouse/webhook/review"
)

// baseline returns what a document would replace, if anything, and what it would depend on.
type baseline func(doc *document.Document) (*stored.Resource, review.Dependencies, error)

func (p *plugin) planCommand() *cobra.Command {
	command := p.takeFiles(&cobra.Command{
		Use:   "plan -f FILE|DIR|-",
		Short: "Show which pods an update would restart, and which data and addresses it would lose",
		Example: "  kubectl gatehouse plan -f analytics.yaml\n  git show HEAD:analytics.yaml | kubectl gatehouse " +
			"plan -f analytics.yaml --from -",
		Args: cobra.NoArgs,
	})
	output := takeFormat(command, "text", "json")
	from := command.Flags().StringArray("from", nil, "compare with these manifests instead of the cluster")
	command.RunE = func(command *cobra.Command, _ []string) error {
		documents, deps, err := p.load(command, p.files)
		if err != nil {
			return err
		}
		before := p.liveBaseline(command, documents)
		if len(*from) > 0 {
			before, err = p.fileBaseline(command, *from, documents)
			if err != nil {
				return err
			}
		}
		all, text := summary{Resources: len(documents)}, ""
		for _, doc := range documents {
			var old *stored.Resource
			if doc.Engine() != "" && doc.Resource.Name != "" {
				old, deps, err = before(doc)
				if err != nil {
					return err
				}
			}
			result := offline.Judge(doc, old, deps)
			all.add(offline.Locate(doc, slices.Concat(result.Findings, result.Impact), documents))
			text += lines(offline.Locate(doc, result.Findings, documents)) + outcome(doc, old, result, documents)
		}
		return all.finish(command.OutOrStdout(), output, text, false)
	}
	return command
}

func outcome(
	doc *document.Document, old *stored.Resource, result offline.Result, documents []*document.Document,
) string {
	if doc.Engine() == "" {
		return ""
	}
	name := doc.Engine().Traits().Short + "/" + doc.Resource.Name
	faults, consequences := finding.Split(result.Impact)
	switch {
	case result.Refused():
		return lines(offline.Locate(doc, faults, documents)) + name + " would be refused\n"
	case result.Form.Hold != nil:
		return name + " would be put on hold: " + result.Form.Hold.Message + "\n"
	case old == nil:
		return fmt.Sprintf("%s would be created, with %s\n", name, finding.Count(len(result.Form.Hosts()), "host"))
	case old.Digest() == doc.Resource.Digest():
		return name + " is unchanged\n"
	case len(consequences) == 0:
		return name + " would be updated in place: no pod restarts, and no claim or Service goes\n"
	}
	return name + " would be updated:\n  " + strings.Join(review.Warnings(consequences), "\n  ") + "\n"
}

func (p *plugin) fileBaseline(
	command *cobra.Command, names []string, documents []*document.Document,
) (baseline, error) {
	earlier, history, err := p.load(command, names)
	if err != nil {
		return nil, err
	}
	for _, doc := range earlier {
		if doc.Resource == nil {
			return nil, fmt.Errorf("--from: %s", strings.TrimSpace(lines(offline.Locate(doc, doc.Findings, nil))))
		}
	}
	deps := offline.Dependencies(history, documents)
	return func(doc *document.Document) (*stored.Resource, review.Dependencies, error) {
		for _, old := range slices.Backward(earlier) {
			if old.Engine() == doc.Engine() && old.Resource.Namespace == doc.Resource.Namespace &&
				old.Resource.Name == doc.Resource.Name {
				resource, err := offline.Stored(old, history)
				return resource, deps, err
			}
		}
		return nil, deps, nil
	}, nil
}

func (p *plugin) liveBaseline(command *cobra.Command, documents []*document.Document) baseline {
	return func(doc *document.Document) (old *stored.Resource, deps review.Dependencies, err error) {
		ctx := command.Context()
		reader, err := p.connect()
		if err != nil {
			return nil, deps, fmt.Errorf("%w (--from compares without one)", err)
		}
		old, err = fetch(ctx, reader, doc.Engine(), doc.Resource.Namespace, doc.Resource.Name)
		if err != nil {
			return nil, deps, err
		}
		lookup, request := p.lookup(command, reader), review.NewRequest(doc.Engine(), doc.Resource, old)
		deps, err = lookup.Defaults(ctx, request)
		if err != nil {
			return nil, deps, err
		}
		if form := review.Admit(request, offline.Dependencies(deps, documents)).Form; form != nil {
			around, err := lookup.Surroundings(ctx, review.NewUpdateCheck(request, form), form)
			if err != nil {
				return nil, deps, err
			}
			deps.Keepers, deps.Capacities, deps.Namesakes = around.Keepers, around.Capacities, around.Namesakes
		}
		return request.Old, offline.Dependencies(deps, documents), nil
	}
}
