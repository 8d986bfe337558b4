// Package report turns what a reconcile observed into a resource's status. It is pure.
package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gatehouse-operator/gatehouse/api/altinity"
	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
)

const (
	// Scripts poll for InProgress and then for Completed, so the first must be there to be seen.
	shortestTask = time.Second
	// These bound the size of a status.
	history, listed, longestMessage = 10, 20, 900

	progressing = "Progressing"
)

// Reporter builds the next status of one resource.
type Reporter struct {
	status.Status

	// RecheckIn is when the status will change although nothing else does, or zero.
	RecheckIn time.Duration

	resource *stored.Resource
	now      time.Time
}

// New starts from a resource's present status.
func New(resource *stored.Resource, now time.Time) *Reporter {
	return &Reporter{Status: *resource.Status.Status.DeepCopy(), resource: resource, now: now}
}

// Refused reports a resource on which no work can be done.
func (r *Reporter) Refused(form *normalized.Form, problem topology.Problem) {
	if form != nil {
		r.Warnings = form.Warnings
	}
	if form != nil || altinity.Release(&r.Status) == "" {
		r.begin(form)
		r.abort(problem)
	} else {
		// Admission tells by the other operator's phase whether that had finished.
		r.ObservedGeneration = r.resource.Generation
	}
	r.set(status.Ready, false, problem.Reason, problem.Message)
	r.set(status.Reconciling, false, problem.Reason, "")
	r.set(status.Stalled, true, problem.Reason, problem.Message)
	r.setStatus(status.Degraded, metav1.ConditionUnknown, problem.Reason, "")
}

// Suspended reports a resource that is left alone.
func (r *Reporter) Suspended(form *normalized.Form) {
	r.ObservedGeneration, r.Warnings = r.resource.Generation, form.Warnings
	if r.Phase == status.InProgress {
		r.Phase = status.Aborted
	}
	const reason, message = "Suspended", "spec.suspend is set, so hosts are neither changed nor watched"
	r.setStatus(status.Ready, metav1.ConditionUnknown, reason, message)
	r.set(status.Reconciling, false, reason, message)
	r.set(status.Stalled, false, reason, "")
	r.setStatus(status.Degraded, metav1.ConditionUnknown, reason, "")
}

// Terminating reports a resource that is being deleted.
func (r *Reporter) Terminating(obstacle error) {
	r.Phase, r.ObservedGeneration = status.Terminating, r.resource.Generation
	r.set(status.Ready, false, string(status.Terminating), "")
	if obstacle != nil {
		r.set(status.Stalled, true, status.DeletionFailed, obstacle.Error())
	}
}

// InUse reports a Keeper whose deletion waits for the installations that use it. Some of those may be staying.
func (r *Reporter) InUse(staying []string) {
	r.Terminating(nil)
	if len(staying) > 0 {
		r.set(status.Stalled, true, status.KeeperInUse, "the Keeper runs on for as long as these installations "+
			"use it: "+strings.Join(first(staying), ", ")+"; delete them, or give them another Keeper")
	}
}

// Task returns when work on the present spec began, and whether it has been completed.
func (r *Reporter) Task(form *normalized.Form) (start time.Time, completed bool) {
	r.begin(form)
	return r.TaskStartedAt.Time, r.Phase == status.Completed
}

// Progress reports a plan.
func (r *Reporter) Progress(form *normalized.Form, observed plan.Plan) {
	r.begin(form)
	r.describe(form)
	r.Warnings = slices.Concat(observed.Warnings, r.Warnings)
	r.count(observed)
	if form.Engine == engine.Keeper {
		r.listMembers(form)
	}
	awaited := r.awaited(observed)
	problem, fatal := r.worstProblem(form, observed)
	switch {
	case fatal:
		r.abort(problem)
	case awaited == "" && problem.Reason == "":
		r.complete()
	case r.Phase == status.Aborted && problem.Reason == "":
		r.Phase, r.Error = status.InProgress, ""
		r.TaskIDsCompleted = slices.DeleteFunc(r.TaskIDsCompleted, func(id string) bool { return id == r.TaskID })
	}
	if r.Phase == status.InProgress && awaited == "" {
		awaited = "finishing"
	}

	r.set(status.Stalled, problem.Reason != "", cmp.Or(problem.Reason, "NotStalled"), problem.Message)
	working := problem.Reason == "" && awaited != ""
	r.set(status.Reconciling, working, cmp.Or(problem.Reason, pick(working, progressing, "Reconciled")), awaited)
	cause, symptoms := r.diagnose(observed.Hosts)
	switch {
	case problem.Reason != "":
		r.set(status.Ready, false, problem.Reason, problem.Message)
	case working:
		r.set(status.Ready, false, progressing, awaited)
	case form.Stop:
		r.set(status.Ready, false, "Stopped", "spec.stop is set")
	case cause != "" && cause.FailsQueries():
		r.set(status.Ready, false, string(cause), symptoms)
	default:
		r.set(status.Ready, true, "HostsReady", "")
	}
}

func pick(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

// begin opens a task if the spec has changed since the last one.
func (r *Reporter) begin(form *normalized.Form) {
	if r.ObservedGeneration == r.resource.Generation && r.TaskStartedAt != nil {
		return
	}
	r.TaskID = fmt.Sprintf("auto-%.8s-%d", r.resource.UID, r.resource.Generation)
	if form != nil && form.TaskID != "" {
		r.TaskID = form.TaskID
	}
	r.Phase, r.Error, r.ObservedGeneration = status.InProgress, "", r.resource.Generation
	r.TaskStartedAt = &metav1.MicroTime{Time: r.now.Truncate(time.Microsecond)}
	r.TaskIDsStarted = push(r.TaskIDsStarted, r.TaskID)
}

func (r *Reporter) complete() {
	early := shortestTask - r.now.Sub(r.TaskStartedAt.Time)
	if early > 0 && early <= shortestTask && r.Phase == status.InProgress {
		r.recheck(early)
		return
	}
	r.Phase, r.Error, r.TaskIDsCompleted = status.Completed, "", push(r.TaskIDsCompleted, r.TaskID)
	r.Errors, r.Legacy = nil, status.Legacy{}
}

// abort leaves a completed task completed: what fails afterwards shows in the conditions.
func (r *Reporter) abort(problem topology.Problem) {
	if r.Phase == status.Completed {
		return
	}
	prefix := "[" + problem.Reason + "] "
	if strings.HasPrefix(r.Error, prefix) {
		// The same problem in other figures is no new error.
		r.Errors = slices.DeleteFunc(r.Errors, func(earlier string) bool { return earlier == r.Error })
	}
	r.Error = bounded(prefix + problem.Message)
	r.Phase, r.Errors, r.TaskIDsCompleted = status.Aborted, push(r.Errors, r.Error), push(r.TaskIDsCompleted, r.TaskID)
}

func push(list []string, item string) []string {
	list = slices.DeleteFunc(list, func(earlier string) bool { return earlier == item })
	return append([]string{item}, list[:min(len(list), history-1)]...)
}

// worstProblem returns what stalls the resource, and whether it aborts the task.
func (r *Reporter) worstProblem(form *normalized.Form, observed plan.Plan) (problem topology.Problem, fatal bool) {
	if len(observed.Problems) > 0 {
		problem = topology.Problem{Reason: observed.Problems[0].Reason, Message: Message(observed.Problems[0])}
		if more := len(observed.Problems) - 1; more > 0 {
			problem.Message = fmt.Sprintf("%s (and %d more)", bounded(problem.Message), more)
		}
		return problem, true
	}
	patience := topology.Seconds(form.Policy.ReadySeconds)
	for _, host := range observed.Hosts {
		since := r.waitingSince(host)
		if since.IsZero() {
			continue
		}
		failing := host.IsFailing()
		message := host.Name + " waits for " + Words(host.Wait)
		left := patience - min(r.now.Sub(since), r.now.Sub(r.TaskStartedAt.Time))
		if left <= 0 {
			return topology.Problem{Reason: pick(failing, status.PodFailing, status.TimedOut), Message: message}, true
		}
		r.recheck(left)
		if failing && problem.Reason == "" {
			problem = topology.Problem{Reason: status.PodFailing, Message: message}
		}
	}
	return problem, false
}

// waitingSince returns the zero time unless a host waits for something that should not take long.
func (r *Reporter) waitingSince(host plan.HostState) time.Time {
	switch {
	case host.Wait == nil:
		return time.Time{}
	case host.LacksPod():
		return r.missingSince(host.Name).Time
	}
	return host.Wait.Since
}

func (r *Reporter) recheck(in time.Duration) {
	r.RecheckIn = min(cmp.Or(r.RecheckIn, in), in)
}

// awaited names one thing that is awaited, with hosts that are down before those that they hold up.
func (r *Reporter) awaited(observed plan.Plan) string {
	var parts []string
	if len(r.HostsWaiting) > 0 {
		first, waiting := r.HostsWaiting[0], r.Hosts-r.HostsCompleted
		parts = append(parts,
			fmt.Sprintf("%d of %d hosts to go; %s waits for %s", waiting, r.Hosts, first.Name, first.For))
	}
	if len(observed.Waits) > 0 {
		parts = append(parts, "waiting for "+Words(observed.Waits[0]))
	}
	return strings.Join(parts, "; also ")
}

func (r *Reporter) set(kind string, holds bool, reason, message string) {
	r.setStatus(kind, metav1.ConditionStatus(pick(holds, "True", "False")), reason, message)
}

func (r *Reporter) setStatus(kind string, value metav1.ConditionStatus, reason, message string) {
	meta.SetStatusCondition(&r.Conditions, metav1.Condition{
		Type: kind, Status: value, Reason: reason, Message: bounded(message),
		ObservedGeneration: r.resource.Generation, LastTransitionTime: metav1.NewTime(r.now.Truncate(time.Second)),
	})
}

func bounded(message string) string {
	if len(message) > longestMessage {
		return strings.ToValidUTF8(message[:longestMessage], "") + "..."
	}
	return message
}
