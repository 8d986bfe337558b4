package scalein

import (
	"slices"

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
		return lifecycle.Removal{Phase: lifecycle.Queued, Listed: host.Listed, Drain: host.Drain}, host.Hold
	case r.Form.Stop && r.isNeeded(host):
		return lifecycle.Removal{Phase: lifecycle.Paused, Listed: host.Listed}, nil
	}
	mayOweRows := !r.Form.Stop && mayHaveRows(host)
	if mayOweRows && host.Up {
		if wait := r.awaitRelease(host); wait != nil {
			r.discard(record)
			return lifecycle.Removal{Phase: lifecycle.Queued, Listed: host.Member != nil}, wait
		}
		if drain, wait := r.drain(host, record); wait != nil {
			return lifecycle.Removal{Phase: lifecycle.Draining, Drain: drain}, wait
		}
	}
	if wait := r.awaitRecord(host, record); wait != nil {
		return lifecycle.Removal{Phase: lifecycle.Recording, Drain: host.Drain}, wait
	}
	if mayOweRows && record != nil {
		if wait := r.awaitReplication(leaverOf(host, record)); wait != nil {
			return lifecycle.Removal{Phase: lifecycle.Replicating, Drain: host.Drain}, wait
		}
	}
	return lifecycle.Removal{Phase: lifecycle.Stopping, Drain: host.Drain}, nil
}

// mayHaveRows is false only for a host that neither clients nor peers have been told of.
func mayHaveRows(host *topology.Host) bool {
	return !host.Stage.LacksSchema() || host.Member != nil
}

// isNeeded reports whether the hosts that stay may have to fetch from a host. One that is down or stopped
// may have rows too, which only it can hand over.
func (r *Remover) isNeeded(host *topology.Host) bool {
	return host.Hold == nil && mayHaveRows(host) && host.Cluster.ZooKeeper != nil && r.owesRows(host.Name, host.Shard)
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
	if wait := traffic.AwaitHandOver(r.Round, host); wait != nil {
		return host.Drain, wait
	}
	return host.Drain, r.awaitDistributedSends(host)
}

// awaitExclusion lasts until the peers have loaded files that do not name the host.
func (r *Remover) awaitExclusion(host *topology.Host) *topology.Wait {
	unaware := slices.ContainsFunc(r.Hosts, func(peer *topology.Host) bool { return peer.Config != nil })
	deadline := host.Drain.Began().Add(topology.Seconds(r.Form.Policy.ReadySeconds))
	if (host.Member != nil && host.Member.IsListed()) || (unaware && !r.Alarm.Due(deadline)) {
		return &topology.Wait{Reason: topology.ForExclusion}
	}
	return nil
}

// awaitDistributedSends has no end unless the user has agreed to lose the host's data.
func (r *Remover) awaitDistributedSends(host *topology.Host) *topology.Wait {
	policy := host.Cluster.HostLifecycle
	deadline := host.Drain.Began().Add(topology.Seconds(policy.ExcludeSeconds + policy.DrainSeconds))
	if !host.Reachable || (r.Consents(host.Name) && r.Alarm.Due(deadline)) {
		return nil
	}
	if server, known := r.Ask.Inspect(host).Value(); known && server.ClickHouse.Unsent == 0 {
		return nil
	}
	return &topology.Wait{Reason: topology.ForDistributedSends}
}

// awaitRecord writes down the host's entries in Keeper. One that cannot have any needs no record.
func (r *Remover) awaitRecord(host *topology.Host, record *topology.Record) *topology.Wait {
	switch {
	case record != nil && record.Unreadable != nil:
		return topology.AwaitReadable(record.Unreadable)
	case record != nil:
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
