// Local runs both services from this machine, for make run and make demo. With a
// command, it runs that against the cluster and then stops; otherwise it waits for a signal.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/gatehouse-operator/gatehouse/test/support/controlplane"
	"github.com/gatehouse-operator/gatehouse/test/support/repository"
)

func main() {
	state := flag.String("state", "", "the directory for logs")
	published := flag.String("kubeconfig-out", "", "where to write the kubeconfig once all is ready")
	flag.Parse()
	log.SetLogger(logr.Discard())
	if err := run(*state, *published, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

func run(state, published string, command []string) (err error) {
	ctx, release := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer release()
	// A closed pipe must not end the program before it has stopped its children.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	unlock, err := lock(state)
	if err != nil {
		return err
	}
	defer unlock()
	if published != "" {
		_ = os.Remove(published) // A stale one would say that all is ready.
		defer func() { _ = os.Remove(published) }()
	}

	options := controlplane.Options{State: state, Controllers: "*", WebhookHost: "127.0.0.1"}
	options.Existing = os.Getenv("USE_EXISTING_CLUSTER") == "true" && len(command) == 0
	if options.Existing {
		options.Controllers, options.WebhookHost = "", cmp.Or(os.Getenv("WEBHOOK_HOST"), options.WebhookHost)
		fmt.Println("Installing the CRDs, roles and webhooks into the cluster in $KUBECONFIG.")
	} else {
		fmt.Println("Starting etcd, kube-apiserver and kube-controller-manager on loopback.")
		fmt.Println("This control plane has no node: objects are made, but no pod ever starts.")
	}
	var plane controlplane.Plane
	defer func() { err = errors.Join(err, plane.Stop(context.WithoutCancel(ctx))) }()
	if err := plane.Start(ctx, options); err != nil {
		return err
	}

	webhook, err := plane.StartWebhookBinary(ctx)
	defer webhook.Stop()
	if err != nil {
		return err
	}
	servers, err := controlplane.FreeAddress(ctx)
	if err != nil {
		return err
	}
	reconciler, err := plane.StartReconcilerBinary(ctx, "--server-metrics-bind-address="+servers)
	defer reconciler.Stop()
	if err != nil {
		return err
	}
	fmt.Printf("Metrics are at %s for the webhook, %s for the reconciler and http://%s/metrics for the servers.\n",
		webhook.Metrics, reconciler.Metrics, servers)

	if len(command) > 0 {
		return execute(ctx, plane.Kubeconfig, state, command)
	}
	if err := publish(plane.Kubeconfig, published); err != nil {
		return err
	}
	fmt.Printf("Ready, with logs in %s. Stop with Ctrl-C. In another shell:\n  export KUBECONFIG=%s PATH=%s:$PATH\n",
		state, published, tools())
	select {
	case <-ctx.Done():
		return nil
	case <-webhook.Exited:
		return webhook.Failure()
	case <-reconciler.Exited:
		return reconciler.Failure()
	}
}

func lock(state string) (unlock func(), err error) {
	if err := os.MkdirAll(state, 0o750); err != nil {
		return nil, err
	}
	directory, err := os.Open(state)
	if err != nil {
		return nil, err
	}
	if syscall.Flock(int(directory.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		return nil, fmt.Errorf("another run is using %s", state)
	}
	return func() { _ = directory.Close() }, nil
}

func tools() string {
	return repository.Path(".local", "assets") + string(os.PathListSeparator) + repository.Path(".local", "bin")
}

func execute(ctx context.Context, kubeconfig, state string, args []string) error {
	command := exec.CommandContext(ctx, args[0], args[1:]...)
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	command.Env = append(os.Environ(), "KUBECONFIG="+kubeconfig, "KUBECACHEDIR="+filepath.Join(state, "kubectl"),
		"PATH="+tools()+string(os.PathListSeparator)+os.Getenv("PATH"))
	return command.Run()
}

// publish makes the file appear whole, since scripts wait for it.
func publish(from, to string) error {
	content, err := os.ReadFile(from)
	if err == nil {
		err = os.WriteFile(to+".new", content, 0o600) //nolint:gosec // The path is a flag of this program.
	}
	if err != nil {
		return err
	}
	return os.Rename(to+".new", to)
}
