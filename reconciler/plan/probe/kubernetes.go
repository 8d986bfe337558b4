package probe

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
)

// DryRunPod asks whether the next pod of a host with a StatefulSet would be admitted. While it has
// one, a yes stands until that goes or the resource is edited.
func (a *Asker) DryRunPod(host *topology.Host) Answer[Done] {
	c := call[Done]{
		Key: Key{Kind: DryRunPod, Detail: host.Name}, cache: &a.session.Cache.orders,
		do: func(ctx context.Context, servers Servers) (Done, error) {
			next := render.NextPod(a.inputs.Form, host.Position)
			// A policy may refuse pods that have no controller.
			next.OwnerReferences = []metav1.OwnerReference{{
				APIVersion: "apps/v1", Kind: "StatefulSet", Name: host.Name, UID: host.StatefulSet.UID,
				Controller: new(true),
			}}
			return Done{}, servers.DryRunPod(ctx, next, host.Pod)
		},
	}
	if host.Pod == nil {
		return fetch(a, c)
	}
	c.occasion = fmt.Sprint(host.Pod.UID, a.inputs.Generation)
	return ensure(a, c)
}

// classesLast is how long a storage class that was found is taken to exist.
const classesLast = 10 * time.Second

// HasStorageClass asks whether one exists.
func (a *Asker) HasStorageClass(name string) Answer[bool] {
	lookUp := call[bool]{
		Key: Key{Kind: FindStorageClass, Detail: name}, cache: &a.session.Cache.checks,
		do: func(ctx context.Context, servers Servers) (bool, error) { return servers.HasStorageClass(ctx, name) },
	}
	last := lookUp.last()
	if exists, known := last.Value(); known && exists && !a.alarm.Due(last.At.Add(classesLast)) {
		return last
	}
	return fetch(a, lookUp)
}

// ReadLastWords asks, once for each crash, what a host's server wrote before it.
func (a *Asker) ReadLastWords(host *topology.Host) Answer[string] {
	return ensure(a, call[string]{
		Key: keyOf(ReadLastWords, host), occasion: host.ServerRun, cache: &a.session.Cache.outputs,
		do: func(ctx context.Context, servers Servers) (string, error) {
			return servers.ReadLastWords(ctx, host.Pod)
		},
	})
}
