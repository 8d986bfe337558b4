package simulation_test

import (
	"encoding/json"
	"maps"
	"reflect"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
)

// api is an API server. Its objects never change: a write stores another.
type api struct {
	live    kube.Live
	version int
	// unseen holds, by kind, the changes that the reconciler's cache has yet to see.
	unseen map[string][]change
}

// change has no object if it is a deletion.
type change struct {
	key    kube.Key
	object client.Object
}

func newAPI() api {
	return api{live: kube.Live{}, unseen: map[string][]change{}}
}

func shallow[T client.Object](object T) T {
	copied := reflect.New(reflect.TypeOf(object).Elem())
	copied.Elem().Set(reflect.ValueOf(object).Elem())
	return copied.Interface().(T)
}

func (w *world) put(object client.Object) client.Object {
	w.api.version++
	object.SetResourceVersion(strconv.Itoa(w.api.version))
	if object.GetUID() == "" {
		object.SetUID(types.UID("uid-" + object.GetResourceVersion()))
		object.SetCreationTimestamp(w.stamp())
	}
	key := kube.KeyOf(object)
	w.api.live[key], w.api.unseen[key.Kind] = object, append(w.api.unseen[key.Kind], change{key, object})
	return object
}

func (w *world) resourceKey() kube.Key {
	return kube.Key{Kind: kube.KeyOf(stored.New(w.spec.engine)).Kind, Name: w.form.Name}
}

// resource returns nil once it has gone.
func (w *world) resource() *stored.Resource {
	if object, exists := w.api.live[w.resourceKey()]; exists {
		return object.(stored.Object).Stored()
	}
	return nil
}

// changeResource stores a changed copy of the resource, or a new one, and lets a deleted one go with its finalizer.
func (w *world) changeResource(change func(*stored.Resource)) *stored.Resource {
	object := stored.New(w.spec.engine)
	next := object.Stored()
	if live := w.resource(); live != nil {
		*next = *live
	}
	change(next)
	w.put(object)
	if next.DeletionTimestamp != nil && len(next.Finalizers) == 0 {
		w.remove(object)
	}
	return next
}

func (w *world) stamp() metav1.Time {
	return metav1.Unix(w.now.Unix(), 0)
}

func (w *world) remove(object client.Object) {
	key := kube.KeyOf(object)
	delete(w.api.live, key)
	w.api.unseen[key.Kind] = append(w.api.unseen[key.Kind], change{key: key})
}

func (w *world) terminate(object client.Object) {
	if object.GetDeletionTimestamp() == nil {
		object = shallow(object)
		object.SetDeletionTimestamp(new(w.stamp()))
		w.put(object)
	}
}

// send carries out a step if its preconditions hold, and returns the object that results.
func (w *world) send(step kube.Step) (seen client.Object, done bool) {
	live := w.api.live[kube.KeyOf(step.Object)]
	switch {
	case live != nil && step.Action == kube.Create:
		return live, false
	case live == nil && step.Action != kube.Create:
		return nil, false
	case step.Action == kube.Create:
		return w.put(bound(shallow(step.Object))), true
	case live.GetUID() != step.Object.GetUID():
		return nil, false
	case step.Action == kube.Delete:
		w.delete(live, step.Orphan)
		return nil, true
	case step.Action == kube.Patch:
		return w.patch(live, step.Patch)
	case live.GetResourceVersion() != step.Object.GetResourceVersion():
		return nil, false
	}
	applied := bound(shallow(step.Object))
	applied.SetCreationTimestamp(live.GetCreationTimestamp())
	applied.SetDeletionTimestamp(live.GetDeletionTimestamp())
	if set, isSet := applied.(*appsv1.StatefulSet); isSet {
		set.Generation, set.Status = live.GetGeneration()+1, live.(*appsv1.StatefulSet).Status
	}
	return w.put(applied), true
}

func bound(object client.Object) client.Object {
	if claim, isClaim := object.(*corev1.PersistentVolumeClaim); isClaim {
		claim.Status.Phase = corev1.ClaimBound
	}
	return object
}

func (w *world) delete(live client.Object, orphan bool) {
	switch live.(type) {
	case *corev1.Pod, *corev1.PersistentVolumeClaim:
		w.terminate(live)
	case *appsv1.StatefulSet:
		if pod := kube.Get[*corev1.Pod](w.api.live, live.GetName()+"-0"); pod != nil && !orphan {
			w.terminate(pod)
		}
		w.remove(live)
	default:
		w.remove(live)
	}
}

type metadataPatch struct {
	UID, ResourceVersion string
	Labels, Annotations  map[string]*string
}

func (w *world) patch(live client.Object, body []byte) (seen client.Object, done bool) {
	var patch struct {
		Metadata metadataPatch
		Spec     struct {
			Replicas *int32
			Template struct{ Metadata metadataPatch }
		}
	}
	if err := json.Unmarshal(body, &patch); err != nil {
		panic(err)
	}
	if version := patch.Metadata.ResourceVersion; version != "" && version != live.GetResourceVersion() {
		return nil, false
	}
	patched := shallow(live)
	patched.SetLabels(merged(live.GetLabels(), patch.Metadata.Labels))
	patched.SetAnnotations(merged(live.GetAnnotations(), patch.Metadata.Annotations))
	if set, isSet := patched.(*appsv1.StatefulSet); isSet {
		set.Generation++
		set.Spec.Template.Labels = merged(set.Spec.Template.Labels, patch.Spec.Template.Metadata.Labels)
		if patch.Spec.Replicas != nil {
			set.Spec.Replicas = patch.Spec.Replicas
		}
	}
	return w.put(patched), true
}

func merged(values map[string]string, changes map[string]*string) map[string]string {
	result := make(map[string]string, len(values))
	maps.Copy(result, values)
	for key, value := range changes {
		delete(result, key)
		if value != nil {
			result[key] = *value
		}
	}
	return result
}
