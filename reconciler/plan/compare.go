package plan

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
)

// own returns a copy of a desired object with its owner and its hash.
func own[T client.Object](desired T, owner metav1.OwnerReference) T {
	owned := desired.DeepCopyObject().(T)
	owned.SetOwnerReferences([]metav1.OwnerReference{owner})
	annotate(owned, keys.AppliedHash, normalized.Hash(owned))
	return owned
}

func annotate(object client.Object, key, value string) {
	annotations := map[string]string{}
	maps.Copy(annotations, object.GetAnnotations())
	annotations[key] = value
	object.SetAnnotations(annotations)
}

func sameHash(live, desired client.Object) bool {
	return live.GetAnnotations()[keys.AppliedHash] == desired.GetAnnotations()[keys.AppliedHash]
}

// satisfies reports whether a live object has all that is desired. Since the hash is among
// that, a field that we no longer declare counts too. What others added does not.
func satisfies(live, desired client.Object) bool {
	if !sameHash(live, desired) {
		return false
	}
	have, haveErr := runtime.DefaultUnstructuredConverter.ToUnstructured(live)
	want, wantErr := runtime.DefaultUnstructuredConverter.ToUnstructured(desired)
	for _, key := range []string{"apiVersion", "kind", "status"} {
		delete(want, key)
	}
	return haveErr == nil && wantErr == nil && contains(have, want)
}

// contains compares generic JSON, in which quantities are canonical and unset fields absent.
func contains(have, want any) bool {
	switch want := want.(type) {
	case nil:
		return true
	case map[string]any:
		fields, _ := have.(map[string]any)
		for key, value := range want {
			if !contains(fields[key], value) {
				return false
			}
		}
		return true
	case []any:
		items, _ := have.([]any)
		for _, wanted := range want {
			if !slices.ContainsFunc(items, func(item any) bool { return contains(item, wanted) }) {
				return false
			}
		}
		return true
	}
	return reflect.DeepEqual(have, want)
}

// changes is a part of a merge patch, in which nil removes a key.
type changes map[string]*string

type metadataPatch struct {
	// ResourceVersion or UID makes the patch fail if the object is not the one that was seen.
	ResourceVersion string  `json:"resourceVersion,omitempty"`
	UID             string  `json:"uid,omitempty"`
	Labels          changes `json:"labels,omitempty"`
	Annotations     changes `json:"annotations,omitempty"`
}

type mergePatch[S any] struct {
	Metadata metadataPatch `json:"metadata"`
	Spec     *S            `json:"spec,omitempty"`
	Data     changes       `json:"data,omitempty"`
}

type metadataOnly = mergePatch[struct{}]

func (p mergePatch[S]) encode() []byte {
	encoded, _ := json.Marshal(p) // It has only plain types.
	return encoded
}

func asSeen(live client.Object) metadataPatch {
	return metadataPatch{ResourceVersion: live.GetResourceVersion()}
}
