package plan

import (
	"reflect"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/keys"
)

// Memo spares hashing and comparing objects that have not changed. It changes no result.
type Memo struct {
	owned   map[Key]ownedObject
	settled map[Key]satisfied
}

type ownedObject struct {
	rendered, owned client.Object
	variant         string
}

// satisfied is a live object that is known to satisfy a desired one.
type satisfied struct {
	uid, resourceVersion, hash string
}

// NewMemo returns an empty memo, for one owner.
func NewMemo() *Memo {
	return &Memo{owned: map[Key]ownedObject{}, settled: map[Key]satisfied{}}
}

func versionOf(live, desired client.Object) satisfied {
	return satisfied{string(live.GetUID()), live.GetResourceVersion(), desired.GetAnnotations()[keys.AppliedHash]}
}

// ForgetObjects frees most of the memo. What it knows of live objects stays.
func (m *Memo) ForgetObjects() {
	clear(m.owned)
}

// Applied records what the API server made of a step.
func (m *Memo) Applied(step Step, seen client.Object) {
	if step.Action == Create || step.Action == Apply {
		m.settled[KeyOf(seen)] = versionOf(seen, step.Object)
	}
}

func (m *Memo) satisfies(live, desired client.Object) bool {
	key, seen := KeyOf(live), versionOf(live, desired)
	if m.settled[key] == seen {
		return true
	}
	if !satisfies(live, desired) {
		return false
	}
	m.settled[key] = seen
	return true
}

// remembered returns what build made of a rendered object for a variant, as a copy whose
// own fields, but nothing that they refer to, may be changed.
func remembered[T client.Object](m *Memo, rendered T, variant string, build func() T) T {
	key := KeyOf(rendered)
	entry := m.owned[key]
	if entry.rendered != client.Object(rendered) || entry.variant != variant {
		entry = ownedObject{rendered, build(), variant}
		m.owned[key] = entry
	}
	shallow := reflect.New(reflect.TypeOf(entry.owned).Elem())
	shallow.Elem().Set(reflect.ValueOf(entry.owned).Elem())
	return shallow.Interface().(T)
}

// owned returns a rendered object with its owner and its hash.
func owned[T client.Object](p *planner, rendered T) T {
	return remembered(p.Memo, rendered, "", func() T { return own(rendered, p.Owner) })
}
