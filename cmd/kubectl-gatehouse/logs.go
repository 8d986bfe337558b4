package main

import (
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
)

func (p *plugin) logsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "logs NAME",
		Short: "Print the servers' logs",
		Example: "  kubectl gatehouse logs analytics -f\n" +
			"  kubectl gatehouse logs chk/keeper --host 0-1 --previous",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: p.completeName,
	}
	name, flags := takeHost(command, "all"), command.Flags()
	follow := flags.BoolP("follow", "f", false, "go on printing new lines")
	previous := flags.BoolP("previous", "p", false, "print the log of the run that has crashed")
	tail := flags.Int("tail", 100, "the number of lines from each host, or -1 for all")
	command.RunE = func(command *cobra.Command, args []string) error {
		seen, hosts, err := p.findHosts(command.Context(), args[0], *name)
		if err != nil {
			return err
		}
		if len(seen.pods) == 0 {
			return fmt.Errorf("%s has no pods; kubectl gatehouse status says why", seen)
		}
		logs := []string{
			"logs", fmt.Sprint("--follow=", *follow), fmt.Sprint("--previous=", *previous),
			fmt.Sprint("--tail=", *tail),
			"--container", seen.container(hosts[0].Host),
		}
		if *name != "" {
			return p.handOver(command, append(logs, hosts[0].Host.PodName())...)
		}
		return p.handOver(command, append(logs, "--prefix", "--ignore-errors",
			fmt.Sprint("--max-log-requests=", len(hosts)+len(seen.pods)),
			"--selector", labels.FormatLabels(seen.form.Selector(normalized.Position{})))...)
	}
	return command
}
