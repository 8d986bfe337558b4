package rollout

import (
	"cmp"
	"slices"
	"time"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/lifecycle"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// tally counts what is down and what is being tried, as hosts are let through.
type tally struct {
	// proven holds the revisions that some host is healthy with.
	proven map[string]bool
	// trying is, for each revision, a host that is on its way there or has failed to get there.
	trying map[string]string
	// canary is such a host with a revision that is not proven.
	canary string
	// down is one host that is out of use, for each shard that has one.
	down map[*topology.Shard]string
	// shardsDown is by cluster.
	shardsDown map[string]int
	// lastProgress is when the task began, or a host last came up with the change. A timeout counts from then.
	lastProgress time.Time
	// failedNewHost is one that the user has said to stop for.
	failedNewHost string
}

func revisionOf(host *topology.Host) string {
	return host.Position.Host.Revision
}

func (t *tally) addDown(host *topology.Host) {
	if t.down[host.Shard] == "" {
		t.down[host.Shard] = host.Name
		t.shardsDown[host.Shard.Cluster]++
	}
}

func (t *tally) addTrying(host *topology.Host) {
	revision := revisionOf(host)
	t.trying[revision] = cmp.Or(t.trying[revision], host.Name)
	if !t.proven[revision] {
		t.canary = cmp.Or(t.canary, host.Name)
	}
}

func (r *Rollout) newTally() tally {
	t := tally{
		proven:     map[string]bool{},
		trying:     map[string]string{},
		down:       map[*topology.Shard]string{},
		shardsDown: map[string]int{},

		lastProgress: r.TaskStart,
	}
	for _, host := range r.Hosts {
		stage := r.decided.Stage(host)
		if host.Up && !r.decided.IsOutdated(host) && (stage.Phase == state.Serving || stage.LacksSchema()) {
			t.proven[revisionOf(host)] = true
			if cameUp := kube.ReadinessChangedAt(host.Pod); cameUp.After(t.lastProgress) {
				t.lastProgress = cameUp
			}
		}
	}
	for _, host := range r.Removed {
		if r.mayBeNeededAgain(host) {
			t.addDown(host)
		}
	}
	return t
}

// mayBeNeededAgain reports whether a removed host is on its way out of use, and would have to come back if a
// sibling went down. That does not hold up a sibling whose restart may be what mends it.
func (r *Rollout) mayBeNeededAgain(host *topology.Host) bool {
	removal := r.decided.Removals[host.Name]
	leaving := !removal.Listed && removal.Phase != lifecycle.Stopping
	if !host.Up || !leaving || (removal.Drain == state.NotDraining && !host.InService) {
		return false
	}
	return len(host.Shard.Hosts) > 0 && !slices.ContainsFunc(host.Shard.Hosts, r.isKnownDegraded)
}

// holdsOthersBack is for a host that is not in the queue.
func (r *Rollout) holdsOthersBack(host *topology.Host) bool {
	switch {
	case r.decided.Restarts[host].IsUnderWay():
		return true
	case host.Up && r.decided.Stage(host).Phase == state.Serving:
		return false
	case r.decided.Ensemble.NonVoters[host] && host.StatefulSet == nil:
		return false
	}
	return !r.isFailureIgnored(host)
}

func (r *Rollout) addUnfit(host *topology.Host) {
	stage := r.decided.Stage(host)
	switch {
	case stage.Phase == state.Joining && !host.Up && r.Form.Policy.OnCreateFailure == normalized.Abort:
		r.tally.failedNewHost = host.Name
	case !stage.IsJoining() && !r.decided.Ensemble.NonVoters[host]:
		r.tally.addDown(host)
	}
	if !host.Up || !stage.LacksSchema() {
		r.tally.addTrying(host)
	}
}

// isFailureIgnored reports whether the user has said to go on without a host that has failed.
func (r *Rollout) isFailureIgnored(host *topology.Host) bool {
	stage, action := r.decided.Stage(host), r.Form.Policy.OnUpdateFailure
	if stage.Phase == state.Joining {
		action = r.Form.Policy.OnCreateFailure
	}
	if action != normalized.Ignore || r.decided.IsOutdated(host) || stage.Phase == state.Unreadable {
		return false
	}
	return r.Alarm.TimedOut(downSince(host, stage))
}

func downSince(host *topology.Host, stage state.Stage) time.Time {
	switch {
	case stage.Phase != state.Serving:
		return stage.Began()
	case host.Pod != nil:
		return kube.ReadinessChangedAt(host.Pod)
	case host.StatefulSet != nil:
		return host.StatefulSet.CreationTimestamp.Time
	}
	return time.Time{}
}
