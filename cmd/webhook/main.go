// The webhook normalizes and validates ClickHouse and Keeper resources at admission.
package main

import (
	"context"

	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	ctrlwebhook "sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/gatehouse-operator/gatehouse/api/tenancy"
	"github.com/gatehouse-operator/gatehouse/cmd/internal/service"
	"github.com/gatehouse-operator/gatehouse/webhook"
)

func main() {
	flags := pflag.NewFlagSet("webhook", pflag.ExitOnError)
	var serving ctrlwebhook.Options
	flags.StringVar(&serving.Host, "host", "", "the address to listen on (default all)")
	flags.IntVar(&serving.Port, "port", 9443, "the port to listen on")
	flags.StringVar(&serving.CertDir, "cert-dir", "/etc/gatehouse/tls",
		"the directory of tls.crt and tls.key, which are reloaded when they change")

	service.Main("webhook", flags,
		func(
			_ context.Context, config *rest.Config, options ctrl.Options, policy tenancy.Policy,
		) (ctrl.Manager, healthz.Checker, error) {
			scheme, err := webhook.NewScheme()
			if err != nil {
				return nil, nil, err
			}
			options.Scheme, options.WebhookServer = scheme, ctrlwebhook.NewServer(serving)
			mgr, err := ctrl.NewManager(config, options)
			if err != nil {
				return nil, nil, err
			}
			webhook.Register(mgr.GetWebhookServer(), mgr.GetAPIReader(), policy)
			return mgr, mgr.GetWebhookServer().StartedChecker(), nil
		})
}
