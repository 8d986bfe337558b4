package topology

import (
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
)

// Wait is something that must happen before a host, or the resource, can go on. A nil *Wait means
// that nothing must. Package report words it. It does not change once it has been returned.
type Wait struct {
	Reason Reason
	// Guard is the rule that holds the host back, if one does.
	Guard Guard
	// Host is the other host that the wait is about, and Detail names any other thing, as each Reason says.
	Host, Detail string
	// Since is from when the wait counts towards the resource's timeout. It is zero for one that may take any time.
	Since time.Time

	// Err is why the last try failed.
	Err error
	// Cause is what the awaited thing itself waits for.
	Cause *Wait
	// Pending says that the wait rests on a question which has yet to be answered.
	Pending bool
	// Problems are there if it will not end without help.
	Problems []Problem
}

// Guard names a rule that holds back a restart, a removal or a change of members.
type Guard string

// The guards, as status names them.
const (
	GuardMembership        Guard = "membership"
	GuardPreparation       Guard = "preparation"
	GuardShardAvailability Guard = "shard availability"
	GuardCanary            Guard = "canary"
	GuardConcurrency       Guard = "concurrency"
	GuardLastReplica       Guard = "last replica"
	GuardQuorum            Guard = "quorum"
	GuardHandOver          Guard = "hand-over"
	GuardDataLoss          Guard = "data check"
	GuardAdmission         Guard = "pod admission"
	GuardBackup            Guard = "backup"
	GuardDrain             Guard = "drain"
)

// Problem is something that will not pass without help.
type Problem struct {
	// Reason is one of those in the package status.
	Reason string
	// Message is empty if the problem is a Wait that has gone on for too long.
	Message string
	Wait    *Wait
}

// Problemf returns a problem with a message.
func Problemf(reason, format string, args ...any) Problem {
	return Problem{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Stalls returns the wait with a problem.
func (w *Wait) Stalls(reason, format string, args ...any) *Wait {
	stalled := *w
	stalled.Problems = append(slices.Clone(w.Problems), Problemf(reason, format, args...))
	return &stalled
}

// Overdue returns the wait as one that is a problem in itself.
func (w *Wait) Overdue(reason string) *Wait {
	overdue := *w
	overdue.Problems = append(slices.Clone(w.Problems), Problem{Reason: reason, Wait: w})
	return &overdue
}

// From returns the wait, which may be nil, as one that counts towards the timeout from a moment on.
func (w *Wait) From(since time.Time) *Wait {
	if w == nil {
		return nil
	}
	timed := *w
	timed.Since = since
	return &timed
}

// By returns the wait, which may be nil, as that of a guard.
func (w *Wait) By(guard Guard) *Wait {
	if w == nil {
		return nil
	}
	guarded := *w
	guarded.Guard = guard
	return &guarded
}

// IsPending reports whether there is a wait, and it or its cause is for an answer.
func (w *Wait) IsPending() bool {
	return w != nil && (w.Pending || w.Cause.IsPending())
}

// AllProblems returns those of the wait, which may be nil, and of its causes.
func (w *Wait) AllProblems() []Problem {
	if w == nil {
		return nil
	}
	return slices.Concat(w.Problems, w.Cause.AllProblems())
}

// NameClash is the problem of an object that has a wanted name, and is another's.
func NameClash(object client.Object) Problem {
	return Problemf(status.NameClash,
		"the %s exists and does not belong to this resource; rename or delete one of them", kube.KeyOf(object))
}

// nameTaken is the wait of a host whose StatefulSet would clash with another's.
func nameTaken(set *appsv1.StatefulSet) *Wait {
	return &Wait{Reason: ForName, Problems: []Problem{NameClash(set)}}
}

// AwaitReadable is the wait for stored state that cannot be read.
func AwaitReadable(fault error) *Wait {
	return (&Wait{Reason: ForReadableState}).Stalls(status.StateUnreadable,
		"%s; mend it, or remove it to have it worked out from what is live", fault)
}

// Effects are what a decision adds to the plan, besides its own result.
type Effects struct {
	kube.Steps

	// Waits are those of the resource, and not of one of the form's hosts.
	Waits    []*Wait
	Problems []Problem
}

// Await adds a wait, which may be nil, with its problems.
func (e *Effects) Await(wait *Wait) {
	if wait != nil {
		e.Waits = append(e.Waits, wait)
		e.Problems = append(e.Problems, wait.AllProblems()...)
	}
}

// Append adds other effects after these.
func (e *Effects) Append(more Effects) {
	e.Steps.Append(more.Steps)
	e.Waits = append(e.Waits, more.Waits...)
	e.Problems = append(e.Problems, more.Problems...)
}

// Stall adds a problem.
func (e *Effects) Stall(reason, format string, args ...any) {
	e.Problems = append(e.Problems, Problemf(reason, format, args...))
}

// Join returns some effects in their order.
func Join(all ...Effects) (joined Effects) {
	for _, effects := range all {
		joined.Append(effects)
	}
	return joined
}
