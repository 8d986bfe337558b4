package reconciler

import (
	"context"
	"errors"
	"strings"
	"time"

	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/gatehouse-operator/gatehouse/api/backup/v1alpha1"
	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/reconciler/backup"
	"github.com/gatehouse-operator/gatehouse/reconciler/connect"
	"github.com/gatehouse-operator/gatehouse/reconciler/installation"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/probe"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
	"github.com/gatehouse-operator/gatehouse/reconciler/servers"
)

const (
	// rerenderUpTo hosts are rendered again for less than it costs to keep their objects.
	rerenderUpTo = 4
	// parallelRequests is how many servers of one resource are asked at a time.
	parallelRequests = 32
)

// addController sets up the loop for one kind.
func addController(
	ctx context.Context, mgr manager.Manager, api client.Client,
	e engine.Engine, options Options, detector *installation.AltinityDetector,
) error {
	children, err := newChildCache(mgr, e, options)
	if err != nil {
		return err
	}
	pods, err := corev1client.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	certificates := &optionalKind{kind: certificateKind, api: api}
	events := triggers{&installation.Reconciler{
		Engine:  e,
		Tenancy: options.Tenancy,
		Share:   options.Share,
		Version: options.Version,
		Commit:  options.Commit,

		Cached: view{
			Reader: mgr.GetCache(), engine: e, certificates: certificates, addChildren: children.addChildren,
		},
		Uncached: uncachedView(api, e, certificates),
		Writer:   writer{api},
		Events:   mgr.GetEventRecorder("gatehouse"),
		WatchCertificates: func(ctx context.Context, namespace string) error {
			return certificates.require(ctx, []string{namespace})
		},
		Altinity: detector,

		Servers: func(form *normalized.Form, dialer *connect.Dialer, ensembles render.Ensembles) probe.Servers {
			return servers.Servers{Form: form, Dialer: dialer, Ensembles: ensembles, API: api, Pods: pods}
		},
		ParallelRequests: parallelRequests,
		Guards:           plan.GuardsOf(e),
		Resolver:         options.Resolver,
		Now:              time.Now,
		Metrics:          options.Metrics,
		RerenderUpTo:     rerenderUpTo,
	}}
	loop, err := newLoop(mgr, events, options.Workers)
	if err != nil {
		return err
	}

	watch := func(ctx context.Context, kind childKind) error {
		// No reconcile may run before it is there, or it would take the children for missing.
		if _, err := children.GetInformer(ctx, kind.object); err != nil {
			return err
		}
		return loop.Watch(source.Kind(children.Cache, kind.object, events.wakeOwner()))
	}
	certificates.watch = watch
	errs := []error{
		mgr.Add(children.Cache),
		mgr.GetCache().IndexField(ctx, stored.New(e), installation.NeedsIndex, installation.Needs),
	}
	for _, kind := range childKinds(e) {
		errs = append(errs, watch(ctx, kind))
	}
	if e == engine.ClickHouse {
		errs = append(errs, backup.Add(ctx, mgr, backup.Env{
			Cached: mgr.GetCache(), API: api, Children: events.Cached.Children, Events: events.Events,
			Share: options.Share, Resolver: options.Resolver, Now: time.Now, Metrics: options.BackupMetrics,
		}))
	}
	// The Certificates of a resource that no longer wants them must be seen too.
	if err := certificates.require(ctx, options.Tenancy.Watched); err != nil {
		mgr.GetLogger().V(1).Info("Certificates are not watched yet", "because", err)
	}
	return errors.Join(errs...)
}

// newLoop returns a controller that watches the resources, and what they need besides their children.
func newLoop(mgr manager.Manager, events triggers, workers int) (controller.Controller, error) {
	const firstRetry = 100 * time.Millisecond
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](firstRetry,
		installation.PollEvery)
	loop := builder.ControllerManagedBy(mgr).
		Named(strings.ToLower(string(events.Engine))).
		For(stored.New(events.Engine)).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers, RateLimiter: backoff}).
		WatchesMetadata(kube.SecretMetadata(), events.wakeDependents(installation.SecretNeed))
	if events.Engine == engine.ClickHouse {
		loop = loop.
			Watches(&stored.Keeper{}, events.wakeDependents(installation.KeeperNeed)).
			Watches(&v1alpha1.ClickHouseBackup{}, wakeBackedUp()).
			Watches(&stored.Template{}, events.wakeDependents(installation.TemplateNeed))
	} else {
		onEdits := builder.WithPredicates(predicate.GenerationChangedPredicate{})
		loop = loop.Watches(&stored.Installation{}, events.wakeKeepers(), onEdits)
	}
	return loop.Build(events.Reconciler)
}
