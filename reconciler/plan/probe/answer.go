package probe

import (
	"time"

	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
)

type answerState int

const (
	pending answerState = iota
	failed
	known
)

// Answer is what has come of a request. The zero value is pending.
type Answer[T any] struct {
	state answerState
	value T
	// Err says why it failed.
	Err error
	// At is when it was true, or when it failed.
	At time.Time
}

// Done is the value of an order that has none.
type Done struct{}

// Value reports too whether the answer is known. A value that is not known means nothing.
func (a Answer[T]) Value() (value T, isKnown bool) {
	return a.value, a.state == known
}

// IsPending reports whether the request has yet to be sent.
func (a Answer[T]) IsPending() bool {
	return a.state == pending
}

// IsKnown reports whether it succeeded.
func (a Answer[T]) IsKnown() bool {
	return a.state == known
}

// Await returns nil for a known answer, and otherwise a wait for it.
func (a Answer[T]) Await(wait topology.Wait) *topology.Wait {
	if a.IsKnown() {
		return nil
	}
	wait.Pending, wait.Err = a.IsPending(), a.Err
	return &wait
}
