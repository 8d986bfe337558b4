package reconciler

import (
	"context"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
)

const (
	// ownerIndex finds children by their label, since pods and claims have no reference to the resource.
	ownerIndex = "owner"
	// needsIndex finds resources by the objects outside them that they depend on.
	needsIndex = "needs"

	gatherFor, gatherPerHost = 40 * time.Millisecond, 500 * time.Microsecond
)

func (r *reconciler) ownerName(child client.Object) []string {
	return []string{child.GetLabels()[r.engine.NameLabel()]}
}

// wakeOwner gathers the events of a resource's children for a moment, and for longer the more
// a pass costs. One pass then sees what many controllers made of the last one's writes.
func (r *reconciler) wakeOwner() handler.EventHandler {
	type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]
	wake := func(into queue, children ...client.Object) {
		for _, child := range children {
			owner, delay := client.ObjectKey{Namespace: child.GetNamespace(), Name: r.ownerName(child)[0]}, gatherFor
			if kept, found := r.memories.Load(owner); found {
				delay += time.Duration(kept.(*memory).hosts.Load()) * gatherPerHost
			}
			if owner.Name != "" {
				into.AddAfter(reconcile.Request{NamespacedName: owner}, delay)
			}
		}
	}
	return handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, into queue) {
			// Every resource gets a pass at the start anyway, behind those that have been edited.
			if !e.IsInInitialList {
				wake(into, e.Object)
			}
		},
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, into queue) { wake(into, e.ObjectOld, e.ObjectNew) },
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, into queue) { wake(into, e.Object) },
	}
}

func secretNeed(key client.ObjectKey) string   { return "secret/" + key.String() }
func keeperNeed(key client.ObjectKey) string   { return "keeper/" + key.String() }
func serviceNeed(key client.ObjectKey) string  { return "service/" + key.String() }
func nameNeed(name string) string              { return "name/" + name }
func templateNeed(key client.ObjectKey) string { return "template/" + key.Name }

func needs(object client.Object) []string {
	form, err := object.(stored.Object).Stored().LastForm()
	if err != nil {
		return nil
	}
	list := []string{nameNeed(form.Name)}
	// An installation and a Keeper find each other by the Services that the one names and the other has.
	if form.Engine == engine.Keeper {
		for _, name := range render.ServiceNames(form) {
			list = append(list, serviceNeed(client.ObjectKey{Namespace: form.Namespace, Name: name}))
		}
	}
	for _, service := range form.EnsembleServices() {
		list = append(list, serviceNeed(service))
	}
	for _, user := range form.Access.Users {
		if user.Password != nil && user.Password.From != nil {
			list = append(list, secretNeed(user.Password.From.In(form.Namespace)))
		}
	}
	for _, name := range trustSecrets(form) {
		list = append(list, secretNeed(client.ObjectKey{Namespace: form.Namespace, Name: name}))
	}
	for _, ref := range form.KeeperRefs() {
		list = append(list, keeperNeed(client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}))
	}
	if form.Hold != nil {
		for _, name := range form.Hold.Templates {
			list = append(list, templateNeed(client.ObjectKey{Name: name}))
		}
		for _, used := range form.Templates {
			list = append(list, templateNeed(client.ObjectKey{Name: used.Name}))
		}
	}
	return list
}

func (r *reconciler) whoNeeds(need func(client.ObjectKey) string) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, needed client.Object) []reconcile.Request {
		list := stored.NewList(r.engine)
		err := r.resources.List(ctx, list, client.MatchingFields{needsIndex: need(client.ObjectKeyFromObject(needed))}, client.UnsafeDisableDeepCopy)
		var requests []reconcile.Request
		for _, resource := range stored.Items(list) {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKey{Namespace: resource.Namespace, Name: resource.Name}})
		}
		if err != nil {
			log.FromContext(ctx).Error(err, "Cannot tell which resources need an object", "object", needed.GetName())
		}
		return requests
	})
}
