package simulation_test

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// deleteResource ends a history, at whatever point it has reached.
func (w *world) deleteResource() {
	w.tell("the resource is deleted")
	w.deleted = true
	w.changeResource(func(next *stored.Resource) { next.DeletionTimestamp = new(w.stamp()) })
	if w.spec.deleteClaims {
		clear(w.tables.acknowledged)
	}
	claims := kube.All[*corev1.PersistentVolumeClaim](w.api.live)

	w.calm = false
	for range w.IntN(10) {
		w.tick()
	}
	w.calm = true
	for range 20 {
		w.tick()
	}

	if w.resource() != nil || len(w.processes) > 0 {
		w.breach("convergence", "the resource or its pods are still there")
	}
	for _, claim := range claims {
		left := kube.Get[*corev1.PersistentVolumeClaim](w.api.live, claim.Name)
		switch inUse := claim.Annotations[state.ClaimKey] != ""; {
		case !w.spec.deleteClaims && left == nil && claim.DeletionTimestamp == nil:
			w.breach("a deletion keeps the claims", "%s has gone", claim.Name)
		case w.spec.deleteClaims && left != nil && left.UID == claim.UID && inUse:
			w.breach("convergence", "%s is still there", claim.Name)
		}
	}
}

// collectGarbage deletes the children of a resource that has gone.
func (w *world) collectGarbage() {
	if w.resource() != nil {
		return
	}
	for _, child := range kube.All[client.Object](w.api.live) {
		if _, isPod := child.(*corev1.Pod); !isPod && metav1.GetControllerOf(child) != nil {
			w.delete(child, false)
		}
	}
}
