package controlplane

import (
	"context"
	"errors"
	"net"
	"net/http"
	"strconv"

	"github.com/gatehouse-operator/gatehouse/test/support/repository"
)

// Service is a binary of make build that runs against the plane, with only its shipped rights.
type Service struct {
	*Process

	// Metrics is the URL of its series.
	Metrics string
}

// StartWebhookBinary returns once the API server calls the webhook. Stop it even if that fails.
func (p *Plane) StartWebhookBinary(ctx context.Context, args ...string) (Service, error) {
	serving := p.Webhook
	webhook, err := p.startService(ctx, "webhook", append(args,
		"--host="+serving.LocalServingHost, "--port="+strconv.Itoa(serving.LocalServingPort),
		"--cert-dir="+serving.LocalServingCertDir))
	if err == nil {
		err = p.EnableWebhooks(ctx)
	}
	return webhook, err
}

// StartReconcilerBinary returns once the reconciler is ready. Stop it even if that fails.
func (p *Plane) StartReconcilerBinary(ctx context.Context, args ...string) (Service, error) {
	return p.startService(ctx, "reconciler",
		append([]string{"--server-metrics-bind-address=0", "--operator-metrics-bind-address=0"}, args...))
}

func (p *Plane) startService(ctx context.Context, name string, args []string) (Service, error) {
	kubeconfig, err := p.kubeconfigFor(name)
	probes, probesErr := FreeAddress(ctx)
	metrics, metricsErr := FreeAddress(ctx)
	if err := errors.Join(err, probesErr, metricsErr); err != nil {
		return Service{}, err
	}
	args = append(args, "--kubeconfig="+kubeconfig, "--health-probe-bind-address="+probes,
		"--metrics-bind-address="+metrics)
	process, err := startProcess(p.state, repository.Path(".local", "bin", name), args...)
	if err != nil {
		return Service{}, err
	}
	return Service{process, "http://" + metrics + "/metrics"}, process.await(ctx, func(ctx context.Context) bool {
		// The URL is valid.
		request, _ := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+probes+"/readyz", nil)
		response, err := http.DefaultClient.Do(request)
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
}

// FreeAddress returns a port of the loopback address that nothing listens on.
func FreeAddress(ctx context.Context) (string, error) {
	listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}
