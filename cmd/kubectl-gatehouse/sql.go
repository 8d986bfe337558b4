package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
)

func (p *plugin) sqlCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "sql INSTALLATION [QUERY] [-- CLIENT-FLAGS]",
		Short: "Run a query, or open a prompt, on a healthy host",
		Long: "Run a query, or open a prompt, on a healthy host.\n\n" +
			"This runs clickhouse-client in the host's pod, as the user default. " +
			"The exit code is 1 if the query fails.",
		Example: "  kubectl gatehouse sql analytics\n  kubectl gatehouse sql analytics 'SELECT version()'\n" +
			"  kubectl gatehouse sql analytics 'INSERT INTO events FORMAT CSV' < events.csv\n" +
			"  kubectl gatehouse sql analytics --host 0-1 -- --user app --ask-password",
		ValidArgsFunction: p.completeName,
	}
	name := takeHost(command, "the first that serves")
	command.RunE = func(command *cobra.Command, args []string) error {
		var clientFlags []string
		if dash := command.ArgsLenAtDash(); dash >= 0 {
			args, clientFlags = args[:dash], args[dash:]
		}
		if len(args) == 0 || len(args) > 2 {
			return errors.New("give an installation, and at most one query in quotes")
		}
		seen, hosts, err := p.findHosts(command.Context(), installationNamed(args[0]), *name)
		if err != nil {
			return err
		}
		index := slices.IndexFunc(hosts, func(host normalized.Position) bool {
			return *name != "" || seen.serves(seen.pods[host.Host.PodName()])
		})
		if index < 0 {
			return fmt.Errorf("no host of %s serves; kubectl gatehouse status says why, and --host tries one anyway",
				seen)
		}
		exec := []string{"exec", "--stdin"}
		if input, isFile := command.InOrStdin().(*os.File); isFile && len(args) == 1 &&
			term.IsTerminal(int(input.Fd())) {
			exec = append(exec, "--tty")
		}
		if len(args) == 2 {
			clientFlags = append(clientFlags, "--query="+args[1])
		}
		return p.handOver(command, slices.Concat(exec, seen.client(hosts[index].Host), clientFlags)...)
	}
	return command
}

// client returns the arguments of kubectl exec that start clickhouse-client on a host.
func (r running) client(host *normalized.Host) []string {
	args := []string{host.PodName(), "--container", r.container(host), "--", "clickhouse-client", "--port"}
	if port, isOpen := host.Ports[engine.TCP]; isOpen {
		return append(args, strconv.Itoa(int(port)))
	}
	// The connection never leaves the pod, and no certificate is for localhost.
	return append(args, strconv.Itoa(int(host.Ports[engine.TLS])), "--secure", "--accept-invalid-certificate")
}
