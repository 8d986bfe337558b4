package scalein

import (
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/hooks"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/lifecycle"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/traffic"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// decommission is for a host that still has its workload, and takes it as far as Stopping. Its record may be nil.
func (r *Remover) decommission(host *topology.Host, record *topology.Record) (lifecycle.Removal, *topology.Wait) {
	switch {
	case r.KeepsStatefulSets():
		return lifecycle.Removal{Phase: lifecycle.Abandoned}, nil
	case host.Hold != nil:
		return untouched(host, lifecycle.Queued), host.Hold
	case record != nil && record.Unreadable != nil:
		return untouched(host, lifecycle.Recording), topology.AwaitReadable(record.Unreadable)
	case r.Form.Stop && r.isNeeded(host):
		return lifecycle.Removal{Phase: lifecycle.Paused, Listed: host.Listed}, nil
	}
	removal, mayOweRows := untouched(host, lifecycle.Draining), !r.Form.Stop && wasInUse(host)
	removal.Listed = false
	if mayOweRows && host.Up {
		if wait := r.awaitRelease(host); wait != nil {
			return r.backInUse(host, record), wait
		}
		var wait *topology.Wait
		removal, wait = r.empty(host, record, removal)
		if wait != nil {
			return removal, wait
		}
	}

	removal.Phase = lifecycle.Recording
	if wait := r.awaitRecord(host, record); wait != nil {
		return removal, wait
	}

	removal.Phase = lifecycle.Replicating
	verdict := r.gate.Judge(host)
	switch wait := r.gate.Hold(host, verdict); {
	case verdict.IsLasting() && mayOweRows:
		return r.backInUse(host, record), wait
	case wait != nil:
		return removal, wait
	}
	if mayOweRows && record != nil {
		if wait := r.awaitReplication(leaverOf(host, record)); wait != nil {
			return removal, wait
		}
	}
	removal.Phase = lifecycle.Stopping
	return removal, nil
}

func untouched(host *topology.Host, phase lifecycle.RemovalPhase) lifecycle.Removal {
	return lifecycle.Removal{Phase: phase, Listed: host.Listed, Drain: host.Drain, Paused: host.Paused}
}

// backInUse has a host serve as it did, whatever has been done to take it out.
func (r *Remover) backInUse(host *topology.Host, record *topology.Record) lifecycle.Removal {
	r.discard(record)
	return lifecycle.Removal{Phase: lifecycle.Queued, Listed: host.Member != nil}
}

// wasInUse is false only for a host that neither clients nor peers have been told of.
func wasInUse(host *topology.Host) bool {
	return !host.Stage.LacksSchema() || host.Member != nil
}

// isNeeded reports whether the hosts that stay may have to fetch from a host, or the gate has to ask it. One that is
// down or stopped may have rows too. One whose data would go with its pod is not stopped before it is removed.
func (r *Remover) isNeeded(host *topology.Host) bool {
	owesRows := host.Cluster.ZooKeeper != nil && r.owesRows(host.Name, host.Shard)
	hasStakes := r.gate.HasStakes(host)
	if hasStakes && r.gate.IsEphemeral(host) {
		return false
	}
	return host.Hold == nil && wasInUse(host) && (owesRows || hasStakes)
}

// awaitRelease returns why a host that serves must go on doing so.
func (r *Remover) awaitRelease(host *topology.Host) *topology.Wait {
	for _, guard := range r.guards {
		if guard.BeforeDrain == nil {
			continue
		}
		if wait := guard.BeforeDrain(r, host); wait != nil {
			return wait
		}
	}
	if !host.Listed {
		return nil
	}
	if wait := r.decided.Preparation(host); wait != nil {
		return wait
	}
	return hooks.RunBefore(r.Ask, host, normalized.HostDelete)
}

// drain waits until nothing sends rows or queries to a host any more. A record shows that it got so far.
func (r *Remover) drain(host *topology.Host, record *topology.Record) (state.Drain, *topology.Wait) {
	switch {
	case record != nil && host.Drain.IsActive():
		return host.Drain, nil
	case record != nil:
		// It has come back since, and may have taken rows.
		r.discard(record)
		return state.NotDraining, &topology.Wait{Reason: topology.ForNewPodDrain}
	case !host.Drain.IsActive():
		return state.DrainFrom(r.Now), &topology.Wait{Reason: topology.ForExclusion}
	}
	if wait := r.awaitExclusion(host); wait != nil {
		return host.Drain, wait
	}
	return host.Drain, traffic.AwaitDrained(r.Round, host)
}

// empty lasts until a host takes no more rows, and has none in memory or on their way to others.
// One that cannot get rid of those goes back into use.
func (r *Remover) empty(
	host *topology.Host, record *topology.Record, removal lifecycle.Removal,
) (lifecycle.Removal, *topology.Wait) {
	var wait *topology.Wait
	removal.Drain, wait = r.drain(host, record)
	if wait == nil {
		removal.Paused, wait = traffic.Quiesce(r.Round, host)
	}
	switch {
	case traffic.IsUnflushable(wait):
		return r.backInUse(host, record), wait
	case wait != nil, r.givesUpSends(host):
		return removal, wait
	}
	verdict := r.gate.JudgeSends(host)
	if verdict.IsLasting() && !r.Consents(host.Name) {
		removal = r.backInUse(host, record)
	}
	return removal, r.gate.Hold(host, verdict)
}

// awaitExclusion lasts until the peers have loaded files that do not name the host.
func (r *Remover) awaitExclusion(host *topology.Host) *topology.Wait {
	unaware := r.AwaitsReload()
	deadline := host.Drain.Began().Add(topology.Seconds(r.Form.Policy.ReadySeconds))
	if (host.Member != nil && host.Member.IsListed()) || (unaware && !r.Alarm.Due(deadline)) {
		return &topology.Wait{Reason: topology.ForExclusion}
	}
	return nil
}

// givesUpSends reports whether the user has agreed to lose a host's data, and its drain has had its time.
func (r *Remover) givesUpSends(host *topology.Host) bool {
	policy := host.Cluster.HostLifecycle
	deadline := host.Drain.Began().Add(topology.Seconds(policy.ExcludeSeconds + policy.DrainSeconds))
	return r.Consents(host.Name) && r.Alarm.Due(deadline)
}

// awaitRecord writes down the host's entries in Keeper. One that cannot have any needs no record.
func (r *Remover) awaitRecord(host *topology.Host, record *topology.Record) *topology.Wait {
	if record != nil {
		return nil
	}
	removal := state.Removal{
		Host:      host.Name,
		Cluster:   host.Shard.Cluster,
		Shard:     host.Shard.Name,
		Replica:   replicaMacro(host),
		LastWrite: r.Now,
		Guess:     true,
	}
	if host.CanBeAsked() {
		answer := r.Ask.ListReplicas(host)
		if answer.IsPending() {
			return answer.Await(topology.Wait{Reason: topology.ForReplicaList})
		}
		// Without a list, its entries are derived from another host's.
		removal.Replicas, _ = answer.Value()
		// After a lost disk, Keeper lists a host for tables of which it knows nothing.
		removal.Guess = len(removal.Replicas) == 0 || host.Stage.LacksSchema()
	}
	if len(removal.Replicas) == 0 && host.Cluster.ZooKeeper == nil {
		return nil
	}
	configMap := kube.Owned(removal.ConfigMap(r.Form), r.Owner)
	r.effects.Prerequisites = append(r.effects.Prerequisites, kube.Step{Action: kube.Create, Object: configMap})
	return &topology.Wait{Reason: topology.ForRecord}
}

// replicaMacro is the name of the host's own Service.
func replicaMacro(host *topology.Host) string {
	if host.StatefulSet != nil {
		return host.StatefulSet.Spec.ServiceName
	}
	return host.Pod.Spec.Subdomain
}
