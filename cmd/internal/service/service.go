// Package service holds the flags and the life cycle that the webhook and the reconciler share.
package service

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"time"

	"github.com/spf13/pflag"
	"go.uber.org/zap/zapcore"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"

	"github.com/gatehouse-operator/gatehouse/api/tenancy"
	"github.com/gatehouse-operator/gatehouse/cmd/internal/release"
)

// Setup builds a service's manager, with its readiness check.
type Setup func(
	ctx context.Context, config *rest.Config, options ctrl.Options, policy tenancy.Policy,
) (ctrl.Manager, healthz.Checker, error)

// Main parses the flags, which the service may have added to, and runs it until a signal arrives.
func Main(name string, flags *pflag.FlagSet, setup Setup) {
	var policy tenancy.Policy
	policy.BindFlags(flags)
	options := ctrl.Options{GracefulShutdownTimeout: new(20 * time.Second)}
	flags.StringVar(&options.Metrics.BindAddress, "metrics-bind-address", ":8080",
		"where /metrics is served; 0 switches it off")
	flags.StringVar(&options.HealthProbeBindAddress, "health-probe-bind-address", ":8081",
		"where /healthz and /readyz are served")
	flags.StringVar(&options.PprofBindAddress, "pprof-bind-address", "",
		"where /debug/pprof is served (default nowhere)")
	showVersion := flags.Bool("version", false, "print the version and exit")
	logging := zap.Options{TimeEncoder: zapcore.ISO8601TimeEncoder, StacktraceLevel: zapcore.DPanicLevel}
	logging.BindFlags(flag.CommandLine)
	flags.AddGoFlagSet(flag.CommandLine)
	if err := flags.Parse(os.Args[1:]); err != nil || flags.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "%s takes only flags; see --help\n", name)
		os.Exit(2)
	}
	if *showVersion {
		fmt.Printf("gatehouse %s %s (%s)\n", name, release.Version(), release.Commit())
		return
	}

	logger := zap.New(zap.UseFlagOptions(&logging)).WithName(name)
	ctrl.SetLogger(logger)
	klog.SetLogger(logger)
	logger.Info("Starting", "version", release.Version(), "commit", release.Commit())
	if err := run(ctrl.SetupSignalHandler(), name, options, policy, setup); err != nil {
		logger.Error(err, "Exiting")
		os.Exit(1)
	}
}

func run(ctx context.Context, name string, options ctrl.Options, policy tenancy.Policy, setup Setup) error {
	config, err := ctrl.GetConfig()
	if err != nil {
		return fmt.Errorf("finding a cluster: %w", err)
	}
	config.UserAgent = "gatehouse-" + name + "/" + release.Version()
	// Warnings about a resource are in its status, and would only be repeated in the log.
	config.WarningHandler = rest.NoWarnings{}
	mgr, ready, err := setup(ctx, config, options, policy)
	if err != nil {
		return err
	}
	if err := errors.Join(mgr.AddHealthzCheck("alive", healthz.Ping), mgr.AddReadyzCheck("ready", ready)); err != nil {
		return err
	}
	return mgr.Start(ctx)
}
