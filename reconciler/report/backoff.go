package report

import (
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/gatehouse-operator/gatehouse/api/status"
)

// Pause returns how long after the last write, which was at a moment, a new status may wait. Only news of a task's
// progress can: it comes with every pod's event, and a write costs more the more hosts there are.
// The longer a task has taken, the less anyone watches it by the second.
func Pause(before, after *status.Status, written time.Time) time.Duration {
	const shortest, longest, perHost = 2 * time.Second, 8 * time.Second, 8 * time.Millisecond
	if after.Phase != status.InProgress || after.TaskStartedAt == nil ||
		!equality.Semantic.DeepEqual(withoutProgress(before), withoutProgress(after)) {
		return 0
	}
	return min(max(written.Sub(after.TaskStartedAt.Time), shortest), longest) + time.Duration(after.Hosts)*perHost
}

func withoutProgress(full *status.Status) *status.Status {
	rest := full.DeepCopy()
	rest.HostsReady, rest.HostsCompleted, rest.HostsDelete, rest.HostsWaiting = 0, 0, 0, nil
	for i := range rest.Conditions {
		if rest.Conditions[i].Reason == progressing {
			rest.Conditions[i].Message = ""
		}
	}
	return rest
}
