package rollout

import (
	"cmp"
	"slices"

	"github.com/gatehouse-operator/gatehouse/reconciler/plan/health"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/traffic"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// Guard is a rule for the restart of a host.
type Guard struct {
	Name topology.Guard
	// Check is asked before a host that is in use is drained. It returns what the host must wait for, or nil.
	Check func(*Rollout, *topology.Host) *topology.Wait
}

// ClickHouseGuards has those that ask servers last, so that only the hosts that could be next are asked.
func ClickHouseGuards() []Guard {
	return []Guard{
		{Name: topology.GuardPreparation, Check: preparation},
		{Name: topology.GuardBackup, Check: backup},
		{Name: topology.GuardShardAvailability, Check: shardAvailability},
		{Name: topology.GuardCanary, Check: canary},
		{Name: topology.GuardConcurrency, Check: concurrency},
		{Name: topology.GuardLastReplica, Check: lastReplica},
		{Name: topology.GuardAdmission, Check: admission},
		{Name: topology.GuardDataLoss, Check: previewFlush},
		{Name: topology.GuardDataLoss, Check: previewLoss},
	}
}

// KeeperGuards is in such an order too.
func KeeperGuards() []Guard {
	return []Guard{
		{Name: topology.GuardMembership, Check: membership},
		{Name: topology.GuardShardAvailability, Check: shardAvailability},
		{Name: topology.GuardCanary, Check: canary},
		{Name: topology.GuardQuorum, Check: quorum},
		{Name: topology.GuardAdmission, Check: admission},
		{Name: topology.GuardDataLoss, Check: previewLoss},
	}
}

// admission deletes no pod whose successor the API server would refuse.
func admission(r *Rollout, host *topology.Host) *topology.Wait {
	if host.StatefulSet == nil {
		// Its StatefulSet is made first, and the pod is judged then.
		return &topology.Wait{Reason: topology.ForStatefulSet, Pending: true}
	}
	return health.AwaitAdmission(r.Ask, host)
}

// previewLoss keeps a host in use that the gate would not let go.
func previewLoss(r *Rollout, host *topology.Host) *topology.Wait {
	return r.gate.Preview(host)
}

// previewFlush keeps a host in use that could not store the rows which it has in memory.
func previewFlush(r *Rollout, host *topology.Host) *topology.Wait {
	return traffic.AwaitFlushable(r.Round, host)
}

// membership restarts no member of an ensemble while the size of its quorum may be changing.
func membership(r *Rollout, _ *topology.Host) *topology.Wait {
	return r.decided.Ensemble.Change
}

// preparation waits for a cluster's hooks and its root in Keeper, and after a new host has failed.
func preparation(r *Rollout, host *topology.Host) *topology.Wait {
	return cmp.Or(r.decided.Preparation(host), awaitHost(topology.ForNewHost, r.tally.failedNewHost))
}

// backup spares a host that is taking one, for a while.
func backup(r *Rollout, host *topology.Host) *topology.Wait {
	return r.AwaitBackup(host, r.Alarm)
}

// shardAvailability takes one host of a shard or an ensemble at a time.
func shardAvailability(r *Rollout, host *topology.Host) *topology.Wait {
	return awaitHost(topology.ForHostReady, r.tally.down[host.Shard])
}

// canary lets one host try a revision before any other does. Only one revision is tried at a time, since hosts
// that differ may still share a bad change.
func canary(r *Rollout, host *topology.Host) *topology.Wait {
	if r.tally.proven[revisionOf(host)] {
		return nil
	}
	return awaitHost(topology.ForCanary, cmp.Or(r.tally.trying[revisionOf(host)], r.tally.canary))
}

// concurrency bounds the shards of a cluster that have a host down.
func concurrency(r *Rollout, host *topology.Host) *topology.Wait {
	if r.tally.shardsDown[host.Shard.Cluster] < host.Cluster.ParallelShards {
		return nil
	}
	return &topology.Wait{Reason: topology.ForOtherShards}
}

// awaitHost returns nil if there is no such host.
func awaitHost(reason topology.Reason, host string) *topology.Wait {
	if host == "" {
		return nil
	}
	return &topology.Wait{Reason: reason, Host: host}
}

// lastReplica wants a healthy sibling to stand in. Only a host that is itself known to be
// degraded may do with less, since the restart may be what mends it.
func lastReplica(r *Rollout, host *topology.Host) *topology.Wait {
	siblings := r.decided.Siblings(host)
	if len(siblings) == 0 || r.IsRestoring() {
		return nil
	}
	own := r.health.Check(host)
	standIns := make([]health.Report, len(siblings))
	for i, other := range siblings {
		standIns[i] = r.checkStandIn(other)
		if standIns[i].Wait == nil {
			return nil
		}
	}
	pending := own.Wait.IsPending()
	for i, other := range siblings {
		if own.Level == health.Degraded && standIns[i].Level != health.Unknown && other.Drain == state.NotDraining {
			return nil
		}
		pending = pending || standIns[i].Wait.IsPending()
	}
	// No sibling can get its schema from a host that is unwell. One that has merely not been asked yet may be well.
	mayHaveSchema := func(other *topology.Host) bool {
		return !r.decided.Stage(other).LacksSchema() && !r.decided.Stage(other).IsJoining()
	}
	if own.Level != health.Healthy && !own.Wait.IsPending() && !slices.ContainsFunc(siblings, mayHaveSchema) {
		return nil
	}
	return r.awaitRecovery(topology.Wait{
		Reason: topology.ForHostHealthy, Host: siblings[0].Name, Cause: standIns[0].Wait, Pending: pending,
	})
}

// checkStandIn has a wait too for a healthy host that cannot take over yet.
func (r *Rollout) checkStandIn(host *topology.Host) health.Report {
	if !r.decided.Stage(host).HasSchema() {
		return health.Report{Wait: &topology.Wait{Reason: topology.ForSchemaAndRows}}
	}
	report := r.health.Check(host)
	if report.Wait == nil && (!r.decided.IsInUse(host) || !traffic.IsAddressKnown(r.Round, host)) {
		report.Wait = &topology.Wait{Reason: topology.ForDiscovery}
	}
	return report
}

// quorum asks every other member. With one or two, a restart cannot but interrupt the ensemble.
func quorum(r *Rollout, member *topology.Host) *topology.Wait {
	others, size := r.decided.Siblings(member), r.decided.Ensemble.Size
	var first *topology.Wait
	healthy, allIgnored, pending := 0, true, false
	for _, other := range others {
		fault := r.health.Check(other).Wait
		if fault == nil {
			healthy++
			continue
		}
		first = cmp.Or(first, &topology.Wait{Reason: topology.ForHostHealthy, Host: other.Name, Cause: fault})
		allIgnored = allIgnored && r.isFailureIgnored(other)
		pending = pending || fault.IsPending()
	}
	if healthy == size-1 || (allIgnored && healthy > size/2) {
		return nil
	}
	wait := *cmp.Or(first, &topology.Wait{Reason: topology.ForMissingMember})
	wait.Pending = pending
	return r.awaitRecovery(wait)
}

// awaitRecovery polls, since no event tells when a server is well again.
func (r *Rollout) awaitRecovery(wait topology.Wait) *topology.Wait {
	r.Alarm.Poll(r.TaskStart)
	if wait.Cause != nil && wait.Cause.Reason == topology.ForDiscovery {
		// It is well, however long that took, and this ends by itself.
		return &wait
	}
	return wait.From(r.tally.lastProgress)
}
