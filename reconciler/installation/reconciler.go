// Package installation is one reconcile of a ClickHouse installation or a Keeper: the order in which
// it reads, asks, writes and reports. Package plan makes the decisions. A reconcile never sleeps, and
// all that it keeps is a cache, so it can be killed at any point.
package installation

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/gatehouse-operator/gatehouse/api/altinity"
	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/api/tenancy"
	"github.com/gatehouse-operator/gatehouse/reconciler/connect"
	"github.com/gatehouse-operator/gatehouse/reconciler/division"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/metrics"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/probe"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
	"github.com/gatehouse-operator/gatehouse/reconciler/report"
)

const (
	// soon follows a step that met a newer object than the cache had.
	soon = 200 * time.Millisecond
	// busyFor is how long after its start a task brings one reconcile after another.
	busyFor = 20 * time.Second
	// PollEvery is for what sends no event: another's object in the way, or the webhook.
	PollEvery = 10 * time.Second
)

// Reconciler reconciles the resources of one kind.
type Reconciler struct {
	Engine          engine.Engine
	Tenancy         tenancy.Policy
	Share           division.Share
	Version, Commit string

	Cached, Uncached View
	Writer           Writer
	Events           events.EventRecorder
	// WatchCertificates fails unless cert-manager's Certificates in a namespace are among the children from now on.
	WatchCertificates func(ctx context.Context, namespace string) error
	Altinity          *AltinityDetector

	// Servers returns what carries out requests. ParallelRequests of one resource are under way at a time.
	Servers          func(*normalized.Form, *connect.Dialer, render.Ensembles) probe.Servers
	ParallelRequests int
	// Resolver is nil for the system's.
	Resolver *net.Resolver
	Guards   plan.Guards
	Now      func() time.Time
	Metrics  *metrics.Store
	// RerenderUpTo is the number of hosts whose objects cost less to render again than to keep.
	RerenderUpTo int32

	// caches holds a *resourceCache for each resource, by its name.
	caches sync.Map
}

// run is one reconcile of one resource.
type run struct {
	*Reconciler

	object   stored.Object
	resource *stored.Resource
	cache    *resourceCache
	report   *report.Reporter
	// seen is what the run has to tell the metrics.
	seen         metrics.Observation
	requeueAfter time.Duration
}

// Reconcile implements reconcile.Reconciler.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	object := stored.New(r.Engine)
	err := r.Cached.Get(ctx, request.NamespacedName, object, client.UnsafeDisableDeepCopy)
	if err != nil || !r.Share.Has(object.GetNamespace(), object.GetLabels()) {
		r.caches.Delete(request.NamespacedName)
		r.Metrics.Delete(r.metricsKey(request.NamespacedName))
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	cache := r.cacheOf(object)
	if isOlder(object.GetResourceVersion(), cache.resourceVersion) {
		// The informer has yet to show our own write, which will bring another reconcile.
		cache.resourceVersion = ""
		return reconcile.Result{RequeueAfter: soon}, nil
	}

	resource := object.Stored()
	run := &run{Reconciler: r, object: object, resource: resource, cache: cache, report: report.New(resource, r.Now())}
	if resource.DeletionTimestamp != nil {
		err = run.finalize(ctx)
	} else {
		err = errors.Join(run.reconcile(ctx), run.writeStatus(ctx))
		r.Metrics.Record(r.metricsKey(request.NamespacedName), run.seen, r.Now())
		if !run.isBusy() {
			cache.shrink(r.RerenderUpTo)
		}
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	run.requeueIn(run.report.RecheckIn)
	return reconcile.Result{RequeueAfter: run.requeueAfter, Priority: new(run.priority())}, nil
}

// reconcile converges the children, unless the resource is one that must be left alone.
func (r *run) reconcile(ctx context.Context) error {
	if altinity.Release(&r.resource.Status.Status) != "" {
		if yields, err := r.yieldsToAltinity(ctx); yields {
			return err
		}
	}
	form, err := r.cache.formOf(r.resource)
	r.seen.Form = form
	switch {
	case err != nil:
		r.withoutForm(ctx, err)
		return nil
	case form.Suspend:
		r.report.Suspended(form)
		return r.watchOnly(ctx, form)
	case form.Hold != nil:
		return errors.Join(r.onHold(ctx, form), r.watchOnly(ctx, form))
	}
	if finalizer := r.Engine.Traits().Finalizer; !slices.Contains(r.resource.Finalizers, finalizer) {
		generation := r.resource.Generation
		done, err := r.setFinalizers(ctx, slices.Concat(r.resource.Finalizers, []string{finalizer}))
		if err != nil {
			r.report.Refused(form, topology.Problem{Reason: status.ObjectRefused, Message: err.Error()})
		}
		// Another webhook may have changed the spec, which brings another reconcile.
		if !done || r.resource.Generation != generation {
			return err
		}
	}
	return r.converge(ctx, form)
}

// priority puts a fleet's health checks behind edits and the work that follows them.
func (r *run) priority() int {
	if meta.IsStatusConditionTrue(r.report.Conditions, status.Ready) {
		return handler.LowPriority
	}
	return 0
}

// isBusy reports whether more reconciles are about to follow, as they do early in a task.
func (r *run) isBusy() bool {
	began := r.report.TaskStartedAt
	return r.report.Phase == status.InProgress && began != nil && r.Now().Sub(began.Time) < busyFor
}

func (r *run) requeueIn(delay time.Duration) {
	if delay > 0 && (r.requeueAfter == 0 || delay < r.requeueAfter) {
		r.requeueAfter = delay
	}
}

func (r *run) key() client.ObjectKey {
	return client.ObjectKeyFromObject(r.object)
}

func (r *run) owner() kube.Owner {
	return kube.Owner{
		OwnerReference: *metav1.NewControllerRef(r.object, r.Engine.Traits().Kind),
		Labels:         r.Engine.ChildLabels(r.resource.Name),
	}
}
