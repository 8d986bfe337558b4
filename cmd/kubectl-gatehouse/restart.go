package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/gatehouse-operator/gatehouse/api/keys"
)

func (p *plugin) restartCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "restart NAME",
		Short: "Have the operator restart the hosts, each in its turn",
		Long: "Have the operator restart the hosts, each in its turn.\n\n" +
			"It takes no shard's last replica while another could be had, and no Keeper's quorum.",
		Example:           "  kubectl gatehouse restart analytics\n  kubectl gatehouse restart chk/keeper --host 0-1",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: p.completeName,
	}
	name := takeHost(command, "all")
	command.RunE = func(command *cobra.Command, args []string) error {
		seen, hosts, err := p.findHosts(command.Context(), args[0], *name)
		if err != nil {
			return err
		}
		request := []string{
			"annotate", "--overwrite", seen.String(), keys.RestartedAt + "=" + time.Now().Format(time.RFC3339),
		}
		if *name != "" {
			request = []string{"rollout", "restart", "statefulset/" + hosts[0].Host.StatefulSet}
		}
		if err := p.handOver(command, request...); err != nil {
			return err
		}
		_, err = fmt.Fprintf(command.OutOrStdout(), "To follow it: kubectl gatehouse status %s --watch\n", seen)
		return err
	}
	return command
}
