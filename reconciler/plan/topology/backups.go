package topology

import (
	"strings"
	"time"

	"github.com/gatehouse-operator/gatehouse/api/status"
)

// backupHoldsFor is how long a running backup keeps a host from being restarted or removed. It counts from the
// last edit, or from the start of a later backup, since not every restart comes with an edit.
const backupHoldsFor = time.Hour

// Backup is one that runs.
type Backup struct {
	Name  string
	Began time.Time
}

// AwaitBackup returns nil unless a host is taking one that can still be waited for.
func (in *Inputs) AwaitBackup(host *Host, alarm *Alarm) *Wait {
	backup, runs := in.BackingUp[host.Name]
	if !runs || alarm.Due(in.TaskStart.Add(backupHoldsFor)) && alarm.Due(backup.Began.Add(backupHoldsFor)) {
		return nil
	}
	return &Wait{Reason: ForBackup, Detail: backup.Name}
}

// IsRestoring reports whether the hosts have yet to be filled from a backup, and so must not serve.
func (in *Inputs) IsRestoring() bool {
	return in.Form.Restore != nil && (in.Restore == nil || !in.Restore.IsComplete())
}

// AwaitRestore returns nil unless a restore has more to do.
func (in *Inputs) AwaitRestore() *Wait {
	restore := in.Restore
	if restore == nil || in.Form.Stop || restore.IsComplete() &&
		(len(restore.Withheld) == 0 || !in.Form.Restore.ResumeStreams) {
		return nil
	}
	wait := &Wait{Reason: ForRestore, Detail: strings.TrimSuffix(string(restore.Phase)+": "+restore.Message, ": ")}
	switch {
	case restore.Phase == status.RestoreAborted && restore.Generation == in.Generation:
		return wait.Stalls(status.BackupNotRestored,
			"%s; a new spec.taskID tries again, and removing spec.restoreFrom "+
				"serves what there is", restore.Message)
	case restore.Phase != status.RestoreAborted && restore.NeedsHelp:
		return wait.Stalls(status.BackupNotRestored, "%s", restore.Message)
	}
	return wait
}
