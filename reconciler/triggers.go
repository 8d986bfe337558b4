package reconciler

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/gatehouse-operator/gatehouse/api/backup/v1alpha1"
	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/reconciler/installation"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
)

const gatherFor, gatherPerHost = 40 * time.Millisecond, 500 * time.Microsecond

// triggers turn events into reconciles.
type triggers struct {
	*installation.Reconciler
}

// wakeOwner gathers the events of a resource's children for a moment, and for longer the more
// a reconcile costs. That then sees what many controllers made of the last one's writes.
func (t triggers) wakeOwner() handler.EventHandler {
	type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]
	wake := func(into queue, children ...client.Object) {
		for _, child := range children {
			if owner := ownerOf(t.Engine, child); owner.Name != "" {
				delay := gatherFor + time.Duration(t.Hosts(owner))*gatherPerHost
				into.AddAfter(reconcile.Request{NamespacedName: owner}, delay)
			}
		}
	}
	return handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, into queue) {
			// Every resource is reconciled at the start anyway, behind those that have been edited.
			if !e.IsInInitialList {
				wake(into, e.Object)
			}
		},
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, into queue) {
			if pod, isPod := e.ObjectNew.(*corev1.Pod); !isPod || !isSameToUs(e.ObjectOld.(*corev1.Pod), pod) {
				wake(into, e.ObjectOld, e.ObjectNew)
			}
		},
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, into queue) { wake(into, e.Object) },
	}
}

// isSameToUs reports whether a pod has changed only in others' annotations, of which network plugins,
// meshes and autoscalers write many. No plan reads those.
func isSameToUs(before, after *corev1.Pod) bool {
	_, declared := render.DeclaredKeys(before)
	isOthers := func(key, _ string) bool {
		return !keys.IsOurs(key) && key != keys.RestartedAt && !slices.Contains(declared, key)
	}
	relevant := func(pod corev1.Pod) *corev1.Pod {
		pod.ResourceVersion, pod.Annotations = "", maps.Clone(pod.Annotations)
		maps.DeleteFunc(pod.Annotations, isOthers)
		return &pod
	}
	return !maps.Equal(before.Annotations, after.Annotations) && reflect.DeepEqual(relevant(*before), relevant(*after))
}

// wakeDependents wakes the resources that need an object.
func (t triggers) wakeDependents(need func(client.ObjectKey) string) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, needed client.Object) []reconcile.Request {
		return t.withNeed(ctx, need(client.ObjectKeyFromObject(needed)))
	})
}

// wakeBackedUp wakes the installation of a backup that is done with some host, for which a rollout may wait.
func wakeBackedUp() handler.EventHandler {
	type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]
	wake := func(into queue, object client.Object) {
		if form := object.(*v1alpha1.ClickHouseBackup).Spec.Normalized; form != nil {
			into.Add(reconcile.Request{
				NamespacedName: client.ObjectKey{Namespace: object.GetNamespace(), Name: form.Installation},
			})
		}
	}
	return handler.Funcs{
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, into queue) {
			if len(e.ObjectNew.(*v1alpha1.ClickHouseBackup).BusyHosts()) <
				len(e.ObjectOld.(*v1alpha1.ClickHouseBackup).BusyHosts()) {
				wake(into, e.ObjectNew)
			}
		},
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, into queue) { wake(into, e.Object) },
	}
}

// wakeKeepers wakes those that an installation uses, or did until now.
func (t triggers) wakeKeepers() handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []reconcile.Request {
		user, err := object.(stored.Object).Stored().LastForm()
		if err != nil {
			return nil
		}
		var requests []reconcile.Request
		for _, ref := range user.KeeperRefs() {
			keeper := client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}
			requests = append(requests, reconcile.Request{NamespacedName: keeper})
		}
		for _, service := range user.EnsembleServices() {
			requests = append(requests, t.withNeed(ctx, installation.ServiceNeed(service))...)
		}
		return requests
	})
}

func (t triggers) withNeed(ctx context.Context, need string) []reconcile.Request {
	list := stored.NewList(t.Engine)
	err := t.Cached.List(ctx, list, client.MatchingFields{installation.NeedsIndex: need}, client.UnsafeDisableDeepCopy)
	if err != nil {
		log.FromContext(ctx).Error(err, "Cannot tell which resources need an object", "need", need)
	}
	var requests []reconcile.Request
	for _, resource := range stored.Items(list) {
		key := client.ObjectKey{Namespace: resource.Namespace, Name: resource.Name}
		requests = append(requests, reconcile.Request{NamespacedName: key})
	}
	return requests
}
