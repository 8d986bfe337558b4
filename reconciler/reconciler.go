// Package reconciler makes the cluster match each resource's spec.normalized, with one
// loop for both kinds: observe, consult the servers, render, plan, apply, report. A pass never
// sleeps, and all that it keeps is a cache, so it can be killed at any point.
package reconciler

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"gomodules.xyz/jsonpatch/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/gatehouse-operator/gatehouse/api/altinity"
	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/reconciler/metrics"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan"
	"github.com/gatehouse-operator/gatehouse/reconciler/report"
)

const (
	// soon follows a step that met a newer object than the cache had.
	soon = 200 * time.Millisecond
	// poll is for what sends no event: another's object in the way, or the webhook.
	poll = 10 * time.Second
)

type reconciler struct {
	Options

	engine engine.Engine
	// api has no cache. Resources has all but the children, which have one of their own.
	api                 client.Client
	resources, children client.Reader
	events              events.EventRecorder
	certificates        *optionalKind
	rivals              *rivalWatch
	// memories holds a *memory for each resource, by its name.
	memories sync.Map
}

// pass is one reconcile of one resource.
type pass struct {
	*reconciler

	object   stored.Object
	resource *stored.Resource
	memory   *memory
	report   *report.Reporter
	seen     metrics.Pass
	again    time.Duration
	// unresolved are the references to Keepers that lead nowhere.
	unresolved []plan.Problem
}

// Reconcile implements reconcile.Reconciler.
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	object := stored.New(r.engine)
	if err := r.resources.Get(ctx, request.NamespacedName, object); err != nil || !r.Share.Has(object.GetNamespace(), object.GetLabels()) {
		r.memories.Delete(request.NamespacedName)
		r.Board.Forget(r.metricsKey(request.NamespacedName))
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	p := &pass{reconciler: r, object: object, resource: object.Stored(), memory: r.memoryOf(object), report: report.New(object.Stored(), time.Now())}
	if isOlder(object.GetResourceVersion(), p.memory.resourceVersion) {
		// The cache has yet to show our own write, which will bring another pass.
		p.memory.resourceVersion = ""
		return reconcile.Result{RequeueAfter: soon}, nil
	}
	var err error
	if p.resource.DeletionTimestamp != nil {
		err = p.finalize(ctx)
	} else {
		err = errors.Join(p.run(ctx), p.writeStatus(ctx))
		r.Board.Record(r.metricsKey(request.NamespacedName), p.seen, time.Now())
		p.memory.rest()
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	p.retryIn(p.report.RecheckIn)
	return reconcile.Result{RequeueAfter: p.again}, nil
}

func (p *pass) run(ctx context.Context) error {
	if altinity.Release(&p.resource.Status.Status) != "" {
		if yields, err := p.yieldsToRival(ctx); yields {
			return err
		}
	}
	form, err := p.memory.formOf(p.resource)
	switch p.seen.Form = form; {
	case err != nil:
		p.withoutForm(ctx, err)
		return nil
	case form.Suspend:
		p.report.Suspended(form)
		return p.watchOnly(ctx, form)
	case form.Hold != nil:
		return errors.Join(p.onHold(ctx, form), p.watchOnly(ctx, form))
	}
	if finalizer := p.engine.Traits().Finalizer; !slices.Contains(p.resource.Finalizers, finalizer) {
		if done, err := p.setFinalizers(ctx, append(p.resource.Finalizers, finalizer)); !done {
			return err
		}
	}
	return p.converge(ctx, form)
}

func (p *pass) retryIn(delay time.Duration) {
	if delay > 0 && (p.again == 0 || delay < p.again) {
		p.again = delay
	}
}

func (p *pass) owner() metav1.OwnerReference {
	return *metav1.NewControllerRef(p.object, p.engine.Traits().Kind)
}

func (p *pass) setFinalizers(ctx context.Context, finalizers []string) (done bool, err error) {
	return p.patchResource(ctx, "/metadata/finalizers", finalizers, func(patch client.Patch) error {
		return p.api.Patch(ctx, p.object, patch, client.FieldOwner(plan.FieldManager))
	})
}

func (p *pass) writeStatus(ctx context.Context) error {
	before, after := p.resource.Status.Status.DeepCopy(), &p.report.Status
	if p.seen.Before, p.seen.After = before, before; equality.Semantic.DeepEqual(before, after) {
		return nil
	}
	if early := report.Pause(before, after) - time.Since(p.memory.reportedAt); early > 0 {
		p.retryIn(early)
		return nil
	}
	done, err := p.patchResource(ctx, "/status", after, func(patch client.Patch) error {
		return p.api.Status().Patch(ctx, p.object, patch, client.FieldOwner(plan.FieldManager))
	})
	if done {
		p.seen.After, p.memory.reportedAt = after, time.Now()
		for _, event := range report.Events(before, after) {
			p.emit(ctx, nil, event)
		}
	}
	return err
}

// patchResource sets one part of the resource, unless the resource has changed since it was read.
func (p *pass) patchResource(ctx context.Context, path string, value any, send func(client.Patch) error) (done bool, err error) {
	body, err := json.Marshal([]jsonpatch.Operation{
		jsonpatch.NewOperation("replace", "/metadata/resourceVersion", p.resource.ResourceVersion),
		jsonpatch.NewOperation("add", path, value),
	})
	if err == nil {
		err = send(client.RawPatch(types.JSONPatchType, body))
	}
	switch {
	case apierrors.IsConflict(err) || apierrors.IsNotFound(err):
		log.FromContext(ctx).V(1).Info("The resource changed meanwhile", "part", path)
		p.retryIn(soon)
		return false, nil
	case err != nil:
		return false, fmt.Errorf("writing %s: %w", path, err)
	}
	p.memory.resourceVersion = p.object.GetResourceVersion()
	return true, nil
}

func (p *pass) emit(ctx context.Context, related runtime.Object, event report.Event) {
	kind := corev1.EventTypeNormal
	if event.Warning {
		kind = corev1.EventTypeWarning
	}
	log.FromContext(ctx).Info(event.Message, "reason", event.Reason)
	p.events.Eventf(p.object, related, kind, event.Reason, "Reconcile", "%s", event.Message)
}

func (p *pass) stampVersion() {
	p.report.OperatorVersion, p.report.OperatorCommit = status.VersionPrefix+p.Version, p.Commit
}
