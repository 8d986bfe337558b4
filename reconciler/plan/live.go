package plan

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
)

// Key identifies a child object within its namespace.
type Key struct {
	Kind, Name string
}

func (k Key) String() string {
	return k.Kind + " " + k.Name
}

// KeyOf returns an object's key. Objects that were read have no TypeMeta, so it goes by their Go type.
func KeyOf(object client.Object) Key {
	return Key{reflect.TypeOf(object).Elem().Name(), object.GetName()}
}

// Live holds the objects that have a resource's labels, and any other that has a name it wants.
type Live map[Key]client.Object

// Add records an object as it was last seen.
func (l Live) Add(object client.Object) {
	l[KeyOf(object)] = object
}

// Get returns the object of a type and name, or nil.
func Get[T client.Object](live Live, name string) T {
	object, _ := live[Key{reflect.TypeFor[T]().Elem().Name(), name}].(T)
	return object
}

// All returns the objects of a type, in the order of their names.
func All[T client.Object](live Live) []T {
	var list []T
	for _, object := range live {
		if typed, matches := object.(T); matches {
			list = append(list, typed)
		}
	}
	slices.SortFunc(list, func(a, b T) int {
		if order := strings.Compare(a.GetName(), b.GetName()); order != 0 {
			return order
		}
		return strings.Compare(KeyOf(a).Kind, KeyOf(b).Kind)
	})
	return list
}

func isFromStatefulSet(pod *corev1.Pod) bool {
	return pod.Annotations[keys.Revision] != ""
}

// isStrayPod reports whether an object is a host's pod that no StatefulSet controls, as it is
// while that is made anew. If the host goes just then, nothing else would delete the pod.
func isStrayPod(object client.Object) bool {
	pod, isPod := object.(*corev1.Pod)
	return isPod && pod != nil && isFromStatefulSet(pod) && pod.Labels[appsv1.StatefulSetPodNameLabel] == pod.Name && metav1.GetControllerOfNoCopy(pod) == nil
}

func isControlledBy(object client.Object, owner metav1.OwnerReference) bool {
	controller := metav1.GetControllerOfNoCopy(object)
	return controller != nil && controller.UID == owner.UID
}

// mayWrite reports whether an object is ours, or was left behind by a resource of the same name.
// Labels alone do not tell: users give them to Services of their own.
func (s *Situation) mayWrite(object client.Object) bool {
	if isControlledBy(object, s.Owner) {
		return true
	}
	controller := metav1.GetControllerOfNoCopy(object)
	unclaimed := controller == nil || controller.Kind == s.Owner.Kind && controller.Name == s.Owner.Name
	return unclaimed && object.GetAnnotations()[keys.AppliedHash] != "" && hasLabels(object, s.Form.Selector(normalized.Place{}))
}

// HasOrphans reports whether an object that we made has lost its reference to the resource.
func HasOrphans(live Live, owner metav1.OwnerReference) bool {
	for key, object := range live {
		if key.Kind != normalized.ClaimKind && object.GetAnnotations()[keys.AppliedHash] != "" && !isControlledBy(object, owner) {
			return true
		}
	}
	return false
}

func sortedKeys[V any](values map[string]V) []string {
	return slices.Sorted(maps.Keys(values))
}

func hasLabels(object client.Object, wanted map[string]string) bool {
	return labels.SelectorFromValidatedSet(wanted).Matches(labels.Set(object.GetLabels()))
}

func isTerminating(object client.Object) bool {
	return object.GetDeletionTimestamp() != nil
}

// SecretMetadata returns what stands for a Secret in the cache that holds no values.
func SecretMetadata() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}}
}
