package kube

import (
	"reflect"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/keys"
)

// DriftCache spares hashing and comparing objects that have not changed. It changes no result.
type DriftCache struct {
	owned   map[Key]ownedObject
	settled map[Key]satisfied
	// NoDriftIn identifies all from which a whole comparison last found nothing to do, or is empty.
	NoDriftIn string
}

type ownedObject struct {
	rendered, owned client.Object
	variant         string
}

// satisfied is a live object that is known to satisfy a desired one.
type satisfied struct {
	uid, resourceVersion, hash string
}

// NewDriftCache returns an empty cache, for one owner.
func NewDriftCache() *DriftCache {
	return &DriftCache{owned: map[Key]ownedObject{}, settled: map[Key]satisfied{}}
}

func versionOf(live, desired client.Object) satisfied {
	return satisfied{string(live.GetUID()), live.GetResourceVersion(), desired.GetAnnotations()[keys.AppliedHash]}
}

// DropObjects frees most of the cache. What it knows of live objects stays.
func (c *DriftCache) DropObjects() {
	if len(c.owned) > 0 {
		c.owned = map[Key]ownedObject{}
	}
}

// Applied records what the API server made of a step.
func (c *DriftCache) Applied(step Step, seen client.Object) {
	if step.Action == Create || step.Action == Apply {
		c.settled[KeyOf(seen)] = versionOf(seen, step.Object)
	}
}

// Satisfies reports whether a live object has all that is desired. What others have added does not count.
func (c *DriftCache) Satisfies(live, desired client.Object) bool {
	key, seen := KeyOf(live), versionOf(live, desired)
	if c.settled[key] == seen {
		return true
	}
	if !satisfies(live, desired) {
		return false
	}
	c.settled[key] = seen
	return true
}

// Variant returns what build made of a rendered object for a variant, as a copy whose
// own fields, but nothing that they refer to, may be changed.
func Variant[T client.Object](c *DriftCache, rendered T, variant string, build func() T) T {
	key := KeyOf(rendered)
	entry := c.owned[key]
	if entry.rendered != client.Object(rendered) || entry.variant != variant {
		entry = ownedObject{rendered, build(), variant}
		c.owned[key] = entry
	}
	shallow := reflect.New(reflect.TypeOf(entry.owned).Elem())
	shallow.Elem().Set(reflect.ValueOf(entry.owned).Elem())
	return shallow.Interface().(T)
}
