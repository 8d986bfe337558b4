package simulation_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-logr/logr"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/api/tenancy"
	"github.com/gatehouse-operator/gatehouse/reconciler/connect"
	"github.com/gatehouse-operator/gatehouse/reconciler/installation"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/metrics"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/probe"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
)

// operator runs the real reconciler as its controller would: when an informer shows a change, or when it asked to.
type operator struct {
	guards     plan.Guards
	reconciler *installation.Reconciler
	informers  kube.Live
	// due is zero if no reconcile has been asked for.
	due  time.Time
	dead bool
	// steps counts those of the last reconcile.
	steps int
}

var (
	errKilled = errors.New("the reconciler has been killed")
	errAPI    = errors.New("the API server has failed")
	quietly   = log.IntoContext(context.Background(), logr.Discard())
)

func (w *world) restartReconciler() {
	o := &w.operator
	o.informers, o.due, o.dead = maps.Clone(w.api.live), w.now, false
	clear(w.api.unseen)
	o.reconciler = &installation.Reconciler{
		Engine:   w.spec.engine,
		Tenancy:  tenancy.Policy{Operator: tenancy.DefaultNamespace},
		Cached:   view{w, o.informers},
		Uncached: view{w, w.api.live},
		Writer:   writer{w},
		Events:   &events.FakeRecorder{},
		Servers:  func(*normalized.Form, *connect.Dialer, render.Ensembles) probe.Servers { return servers{w} },
		// One at a time, so that a history repeats.
		ParallelRequests: 1,
		Guards:           o.guards,
		Now:              func() time.Time { return w.now },
		Metrics:          metrics.NewStore(),
	}
}

// refreshInformers lets each kind lag by itself.
func (w *world) refreshInformers() (changed bool) {
	for _, kind := range slices.Sorted(maps.Keys(w.api.unseen)) {
		changes := w.api.unseen[kind]
		seen := len(changes)
		if seen > 0 && w.chance(4) {
			seen = w.IntN(seen)
			w.tell("the cache of each %s lags", kind)
		}
		for _, next := range changes[:seen] {
			delete(w.operator.informers, next.key)
			if next.object != nil {
				w.operator.informers[next.key] = next.object
			}
		}
		w.api.unseen[kind] = changes[seen:]
		changed = changed || seen > 0
	}
	return changed
}

func (w *world) reconcile() {
	o := &w.operator
	if o.dead {
		w.restartReconciler()
	}
	if !w.refreshInformers() && (o.due.IsZero() || w.now.Before(o.due)) {
		return
	}
	o.due, o.steps = time.Time{}, 0
	name := client.ObjectKey{Namespace: w.form.Namespace, Name: w.form.Name}
	result, err := o.reconciler.Reconcile(quietly, reconcile.Request{NamespacedName: name})
	switch {
	case err != nil:
		o.due = w.now
	case result.RequeueAfter > 0:
		o.due = w.now.Add(result.RequeueAfter)
	}
}

// isIdle reports whether the last reconcile found nothing to do or await.
func (w *world) isIdle() bool {
	resource := w.resource()
	return w.operator.steps == 0 && w.isCompleted() &&
		!meta.IsStatusConditionTrue(resource.Status.Conditions, status.Reconciling) &&
		!meta.IsStatusConditionTrue(resource.Status.Conditions, status.Stalled)
}

func (w *world) isCompleted() bool {
	resource := w.resource()
	return resource.Status.ObservedGeneration == resource.Generation && resource.Status.Phase == status.Completed
}

// mayDie kills the reconciler after some of the things that it does.
func (w *world) mayDie(after string) {
	if !w.operator.dead && w.befalls(40, "killed after "+after) {
		w.tell("the reconciler is killed")
		w.operator.dead = true
	}
}

// view implements installation.View. It fails on a kind that the model does not have.
type view struct {
	world   *world
	objects kube.Live
}

func (v view) Children(context.Context, client.ObjectKey) (kube.Live, error) {
	children := maps.Clone(v.objects)
	delete(children, v.world.resourceKey())
	return children, nil
}

func (v view) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	switch into := into.(type) {
	case *apiextensionsv1.CustomResourceDefinition:
		return nil
	case stored.Object:
		found, exists := v.objects[kube.Key{Kind: kube.KeyOf(into).Kind, Name: key.Name}]
		if !exists {
			return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
		}
		*into.Stored() = *found.(stored.Object).Stored()
		return nil
	}
	panic(fmt.Sprintf("the model cannot get a %T", into))
}

func (v view) List(_ context.Context, into client.ObjectList, _ ...client.ListOption) error {
	if _, others := into.(*stored.InstallationList); others {
		// The world has one resource, which neither uses itself nor is its own namesake.
		return nil
	}
	panic(fmt.Sprintf("the model cannot list a %T", into))
}

// writer implements installation.Writer. A request may fail before it takes effect, or after.
type writer struct {
	*world
}

func (w writer) Apply(_ context.Context, steps []kube.Step) []kube.Outcome {
	w.operator.steps += len(steps)
	steps = slices.Clone(steps)
	slices.SortStableFunc(steps, func(a, b kube.Step) int {
		return cmp.Compare(w.dice(a.String()), w.dice(b.String()))
	})
	outcomes := make([]kube.Outcome, len(steps))
	for i, step := range steps {
		name := step.String()
		switch {
		case w.operator.dead:
			outcomes[i] = kube.Outcome{Step: step, Err: errKilled}
		case w.befalls(25, "refused "+name):
			outcomes[i] = kube.Outcome{Step: step, Err: errAPI}
		default:
			outcomes[i] = w.sendChecked(step)
			if w.befalls(25, "unanswered "+name) {
				outcomes[i] = kube.Outcome{Step: step, Err: errAPI}
			}
		}
		w.mayDie(name)
	}
	return outcomes
}

func (w writer) SetFinalizers(_ context.Context, resource stored.Object, finalizers []string) error {
	return w.update(resource, func(next *stored.Resource) { next.Finalizers = finalizers })
}

func (w writer) SetStatus(_ context.Context, resource stored.Object, reported *status.Status) error {
	return w.update(resource, func(next *stored.Resource) {
		next.Status.Status = *reported.DeepCopy()
		w.tell("  %s", describe(reported))
	})
}

func (w writer) Readmit(context.Context, stored.Object, string) error {
	panic("every resource of the model has been admitted")
}

func (w writer) update(resource stored.Object, change func(*stored.Resource)) error {
	live := w.resource()
	switch {
	case w.operator.dead:
		return errKilled
	case live == nil:
		return apierrors.NewNotFound(schema.GroupResource{}, resource.GetName())
	case live.ResourceVersion != resource.GetResourceVersion():
		return apierrors.NewConflict(schema.GroupResource{}, resource.GetName(), errAPI)
	}
	*resource.Stored() = *w.changeResource(change)
	return nil
}

func describe(reported *status.Status) string {
	text := fmt.Sprint("status ", reported.Phase, " leaving=", reported.HostsDelete, " retained=",
		reported.RetainedClaims)
	for _, condition := range reported.Conditions {
		if condition.Status == metav1.ConditionTrue {
			text += fmt.Sprintf(" %s=%s %q", condition.Type, condition.Reason, condition.Message)
		}
	}
	for _, host := range reported.HostsWaiting {
		text += fmt.Sprintf(" %s=%q", host.Name, host.For)
	}
	return text
}
