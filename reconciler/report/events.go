package report

import (
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/gatehouse-operator/gatehouse/api/status"
)

// Event is a change of status that is worth an event.
type Event struct {
	Warning         bool
	Reason, Message string
}

// Events compares two statuses.
func Events(before, after *status.Status) []Event {
	var events []Event
	began := !before.TaskStartedAt.Equal(after.TaskStartedAt)
	if began && after.Phase == status.InProgress {
		events = append(events, Event{false, "ReconcileStarted", "Started the task " + after.TaskID})
	}
	if after.Phase == status.Completed && (began || before.Phase != status.Completed) {
		events = append(events, Event{false, "ReconcileCompleted", "Completed the task " + after.TaskID})
	}
	for _, kind := range []string{status.Stalled, status.Degraded} {
		was, is := meta.FindStatusCondition(before.Conditions, kind), meta.FindStatusCondition(after.Conditions, kind)
		if meta.IsStatusConditionTrue(after.Conditions, kind) &&
			(began && kind == status.Stalled || was == nil || was.Status != is.Status || was.Reason != is.Reason) {
			events = append(events, Event{true, is.Reason, is.Message})
		}
	}
	return events
}
