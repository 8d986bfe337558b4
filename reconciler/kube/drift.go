package kube

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/keys"
)

// FieldManager is the name under which the reconciler applies objects.
const FieldManager = "gatehouse"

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
	if haveErr != nil || wantErr != nil {
		return false
	}
	if contains(have, want, nil) {
		return true
	}
	// A value that differs while we still own it was changed by the API server or a webhook as we
	// wrote it, and would be again. Whoever else changes a value takes it over.
	var owned fieldSet
	return json.Unmarshal(appliedFields(live), &owned) == nil && len(owned) > 0 && contains(have, want, owned)
}

// fieldSet is a tree of managed fields. A field that is owned whole has an empty one.
type fieldSet map[string]fieldSet

// HasAppliedFields reports whether we own any field of an object.
func HasAppliedFields(live client.Object) bool {
	return appliedFields(live) != nil
}

// HasApplied reports whether we own a field of an object's spec.
func HasApplied(live client.Object, field string) bool {
	var owned fieldSet
	return json.Unmarshal(appliedFields(live), &owned) == nil && owned["f:spec"]["f:"+field] != nil
}

func appliedFields(live client.Object) []byte {
	for _, entry := range live.GetManagedFields() {
		if entry.Manager == FieldManager && entry.Operation == metav1.ManagedFieldsOperationApply &&
			entry.FieldsV1 != nil {
			return entry.FieldsV1.GetRawBytes()
		}
	}
	return nil
}

// item returns the fields of the list item that has the keys of the wanted one.
func (s fieldSet) item(wanted any) fieldSet {
	fields, _ := wanted.(map[string]any)
	for name, owned := range s {
		var key map[string]any
		if text, keyed := strings.CutPrefix(name, "k:"); !keyed || kjson.Unmarshal([]byte(text), &key) != nil {
			continue
		}
		// A key such as a port's protocol may have been defaulted.
		maps.DeleteFunc(key, func(name string, _ any) bool { return fields[name] == nil })
		if contains(fields, key, nil) {
			return owned
		}
	}
	return nil
}

// contains compares generic JSON, in which quantities are canonical and unset fields absent.
func contains(have, want any, owned fieldSet) bool {
	if want == nil || owned != nil && len(owned) == 0 {
		return true
	}
	switch want := want.(type) {
	case map[string]any:
		fields, _ := have.(map[string]any)
		for key, value := range want {
			if !contains(fields[key], value, owned["f:"+key]) {
				return false
			}
		}
		return true
	case []any:
		items, _ := have.([]any)
		for _, wanted := range want {
			ownedItem := owned.item(wanted)
			if !slices.ContainsFunc(items, func(item any) bool { return contains(item, wanted, ownedItem) }) {
				return false
			}
		}
		return true
	}
	return reflect.DeepEqual(have, want)
}
