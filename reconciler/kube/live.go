// Package kube holds a resource's live objects, the steps that change them, the comparison that finds
// drift, and the requests that carry steps out. Only Run, DryRunPod and SecretHasVersion do any I/O.
package kube

import (
	"hash/maphash"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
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

// HasLabels reports whether an object has all of some labels.
func HasLabels(object client.Object, wanted map[string]string) bool {
	return labels.SelectorFromValidatedSet(wanted).Matches(labels.Set(object.GetLabels()))
}

// IsTerminating reports whether an object is being deleted.
func IsTerminating(object client.Object) bool {
	return object.GetDeletionTimestamp() != nil
}

var versionSeed = maphash.MakeSeed()

// Version changes with any of the objects. It means nothing to another process.
func (l Live) Version() (sum uint64) {
	type version struct {
		key             Key
		uid             types.UID
		resourceVersion string
	}
	for key, object := range l {
		sum += maphash.Comparable(versionSeed, version{key, object.GetUID(), object.GetResourceVersion()})
	}
	return sum
}
