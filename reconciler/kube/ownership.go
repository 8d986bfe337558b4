package kube

import (
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
)

// Owner is a resource as its children know it.
type Owner struct {
	metav1.OwnerReference

	// Labels are those that all its children have.
	Labels map[string]string
}

// Controls reports whether an object has the resource as its controller.
func (o Owner) Controls(object client.Object) bool {
	controller := metav1.GetControllerOfNoCopy(object)
	return controller != nil && controller.UID == o.UID
}

// IsNamedBy reports whether a reference is to the resource, or to an earlier one of the same name.
func (o Owner) IsNamedBy(reference *metav1.OwnerReference) bool {
	return reference != nil && reference.Kind == o.Kind && reference.Name == o.Name
}

// MayWrite reports whether an object is the resource's, or was left behind by one of the same name.
// Labels alone do not tell: users give them to Services of their own.
func (o Owner) MayWrite(object client.Object) bool {
	if o.Controls(object) {
		return true
	}
	controller := metav1.GetControllerOfNoCopy(object)
	return (controller == nil || o.IsNamedBy(controller)) && wasApplied(object) && HasLabels(object, o.Labels)
}

// HasOrphans reports whether an object that we made has lost its reference to the resource.
func (o Owner) HasOrphans(live Live) bool {
	for key, object := range live {
		if key.Kind != normalized.ClaimKind && wasApplied(object) && !o.Controls(object) {
			return true
		}
	}
	return false
}

func wasApplied(object client.Object) bool {
	return object.GetAnnotations()[keys.AppliedHash] != ""
}

// Owned returns a copy of a desired object with its owner and its hash.
func Owned[T client.Object](desired T, owner Owner) T {
	owned := desired.DeepCopyObject().(T)
	owned.SetOwnerReferences([]metav1.OwnerReference{owner.OwnerReference})
	Annotate(owned, keys.AppliedHash, normalized.Hash(owned))
	return owned
}

// Annotate gives an object a new map of annotations, since it may share its present one.
func Annotate(object client.Object, key, value string) {
	annotations := map[string]string{}
	maps.Copy(annotations, object.GetAnnotations())
	annotations[key] = value
	object.SetAnnotations(annotations)
}
