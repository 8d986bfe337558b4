package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/altinity"
	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/webhook/adoption"
)

func (p *plugin) convertCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "convert",
		Short: "Print the Altinity operator's own configuration as resources for Gatehouse",
		Long: "Print the Altinity operator's own configuration as resources for Gatehouse: its config.yaml,\n" +
			"its stock files and its folder of templates. It only reads, and needs that operator's\n" +
			"Deployment, which may be scaled to zero. Notes go to standard error.",
		Example: "  kubectl gatehouse convert > site.yaml\n  kubectl gatehouse convert -n kube-system",
		Args:    cobra.NoArgs,
	}
	output := takeFormat(command, "yaml", "json")
	command.RunE = func(command *cobra.Command, _ []string) error {
		reader, err := p.connect()
		if err != nil {
			return err
		}
		deployment, err := readAltinityDeployment(command.Context(), reader, p.scope(command))
		if err != nil {
			return err
		}
		conversion, err := deployment.Convert(p.tenancy.Operator)
		if err != nil {
			return fmt.Errorf("converting the Altinity operator's configuration: %w", err)
		}
		for _, note := range conversion.Notes {
			command.PrintErrln("note:", note)
		}
		return printObjects(command.OutOrStdout(), output, conversion.Resources)
	}
	return command
}

// scope is the whole cluster, unless a namespace is named on the command line.
func (p *plugin) scope(command *cobra.Command) client.InNamespace {
	if command.Flags().Changed("namespace") {
		return client.InNamespace(p.namespace())
	}
	return client.InNamespace(corev1.NamespaceAll)
}

func readAltinityDeployment(
	ctx context.Context, reader client.Reader, scope client.InNamespace,
) (adoption.AltinityDeployment, error) {
	var deployments appsv1.DeploymentList
	if err := reader.List(ctx, &deployments, scope); err != nil {
		return adoption.AltinityDeployment{}, fmt.Errorf("looking for the Altinity operator: %w", err)
	}
	found := slices.DeleteFunc(deployments.Items, func(deployment appsv1.Deployment) bool {
		return !slices.ContainsFunc(deployment.Spec.Template.Spec.Containers, altinity.IsOperator)
	})
	if len(found) != 1 {
		return adoption.AltinityDeployment{},
			fmt.Errorf("found %d Deployments of the Altinity operator; name the namespace of one with -n", len(found))
	}
	var configMaps corev1.ConfigMapList
	var configurations stored.ConfigurationList
	home := client.InNamespace(found[0].Namespace)
	err := errors.Join(reader.List(ctx, &configMaps, home), altinityReader{reader}.List(ctx, &configurations, home))
	if err != nil {
		return adoption.AltinityDeployment{}, fmt.Errorf("reading its configuration: %w", err)
	}
	return adoption.AltinityDeployment{
		Pod: found[0].Spec.Template.Spec, ConfigMaps: configMaps.Items, Configurations: stored.Items(&configurations),
	}, nil
}
