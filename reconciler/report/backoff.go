package report

import (
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/gatehouse-operator/gatehouse/api/status"
)

// Pause returns how long after the last write a new status may wait. Only news of a task's
// progress can: it comes with every pod's event, and a write costs more the more hosts there are.
func Pause(before, after *status.Status) time.Duration {
	if after.Phase != status.InProgress ||
		!equality.Semantic.DeepEqual(withoutProgress(before), withoutProgress(after)) {
		return 0
	}
	return 2*time.Second + time.Duration(after.Hosts)*8*time.Millisecond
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
