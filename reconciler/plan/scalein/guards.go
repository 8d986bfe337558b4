package scalein

import (
	"slices"
	"time"

	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// Guard is a rule for a removal. It has one of two checks, which returns what to wait for, or nil.
type Guard struct {
	Name topology.Guard
	// BeforeDrain is asked before a host is taken out of use.
	BeforeDrain func(*Remover, *topology.Host) *topology.Wait
	// BeforeLoss is asked before it is stopped, and again before Keeper forgets it.
	BeforeLoss func(*Remover, Leaver) *topology.Wait
}

// Guards returns them in the order in which they are asked.
func Guards() []Guard {
	return []Guard{
		{Name: topology.GuardLastReplica, BeforeDrain: survivorServes},
		{Name: topology.GuardHandOver, BeforeLoss: survivorsHaveRows},
		{Name: topology.GuardHandOver, BeforeLoss: survivorsHaveTables},
	}
}

// Leaver is a host that takes no more rows.
type Leaver struct {
	state.Removal
	shard *topology.Shard
	// host is nil once its workload has gone.
	host *topology.Host
}

func leaverOf(host *topology.Host, record *topology.Record) Leaver {
	leaver := Leaver{Removal: record.Removal, shard: host.Shard, host: host}
	if host.Pod == nil || host.Up {
		return leaver
	}
	// It may have been back in use since the record was made. A pod's times are in whole seconds.
	if lastUp := kube.ReadinessChangedAt(host.Pod).Add(time.Second); lastUp.After(leaver.LastWrite) {
		leaver.LastWrite = lastUp
	}
	return leaver
}

// owesRows reports whether a host's shard lives on, and the user has not agreed to lose its data.
func (r *Remover) owesRows(host string, shard *topology.Shard) bool {
	return len(shard.Hosts) > 0 && !r.Consents(host)
}

func (r *Remover) awaitReplication(leaver Leaver) *topology.Wait {
	for _, guard := range r.guards {
		if guard.BeforeLoss == nil || !r.owesRows(leaver.Host, leaver.shard) {
			continue
		}
		if wait := guard.BeforeLoss(r, leaver); wait != nil {
			return wait
		}
	}
	return nil
}

// survivorServes wants a host that stays to be in use. Once the removed one has left the Services,
// only a survivor's real absence brings it back.
func survivorServes(r *Remover, host *topology.Host) *topology.Wait {
	inUse := host.Listed || host.InService
	standsIn := func(other *topology.Host) bool {
		return r.decided.IsInUse(other) && (!inUse || r.health.Check(other).Wait == nil)
	}
	if len(host.Shard.Hosts) == 0 || slices.ContainsFunc(host.Shard.Hosts, standsIn) {
		return nil
	}
	return &topology.Wait{Reason: topology.ForSurvivor}
}

func (r *Remover) survivors(shard *topology.Shard) []*topology.Host {
	return slices.DeleteFunc(slices.Clone(shard.Hosts), func(host *topology.Host) bool {
		return !host.Up || !r.decided.Stage(host).HasSchema()
	})
}

// survivorsHaveRows waits until the hosts that stay have fetched all that was written up to the leaver's last write.
func survivorsHaveRows(r *Remover, leaver Leaver) *topology.Wait {
	survivors := r.survivors(leaver.shard)
	if len(survivors) == 0 {
		return &topology.Wait{Reason: topology.ForSurvivor}
	}
	for _, host := range survivors {
		wait := &topology.Wait{Guard: topology.GuardHandOver, Host: host.Name, Detail: leaver.Host}
		switch {
		case !host.Reachable:
			wait.Reason = topology.ForSurvivorEndpoint
		case !r.health.CheckFetched(host, leaver.LastWrite):
			wait.Reason = topology.ForLastRows
		default:
			continue
		}
		return wait
	}
	return nil
}

// survivorsHaveTables waits until each replicated table of the leaver is on a host that stays.
// One that lacks a table has nothing to fetch for it, so no queue would tell.
func survivorsHaveTables(r *Remover, leaver Leaver) *topology.Wait {
	if leaver.host == nil {
		// This was settled before it was stopped, and the user may have dropped a table since.
		return nil
	}
	owed, wait := r.tablesOnlyOn(leaver)
	if wait != nil || len(owed) == 0 {
		return wait
	}
	wait = &topology.Wait{Guard: topology.GuardHandOver, Reason: topology.ForTableOnSurvivor, Detail: owed[0].Path}
	if !r.Alarm.TimedOut(leaver.LastWrite) {
		return wait
	}
	return wait.Stalls(status.RemovalFailed,
		"only %s has the table at %s in Keeper; create it on a host that stays, or drop it", leaver.Host, owed[0].Path)
}

func (r *Remover) tablesOnlyOn(leaver Leaver) (owed []state.Replica, wait *topology.Wait) {
	owed = leaver.Replicas
	if leaver.host.CanBeAsked() {
		// The user may have dropped a table since the record was made.
		owed, wait = r.listReplicas(leaver.host)
	}
	for _, host := range r.survivors(leaver.shard) {
		if wait != nil || len(owed) == 0 {
			break
		}
		var held []state.Replica
		held, wait = r.listReplicas(host)
		owed = withoutPaths(owed, held)
	}
	return owed, wait
}

func (r *Remover) listReplicas(host *topology.Host) ([]state.Replica, *topology.Wait) {
	answer := r.Ask.ListReplicas(host)
	replicas, _ := answer.Value()
	wait := topology.Wait{Guard: topology.GuardHandOver, Reason: topology.ForTableList, Host: host.Name}
	return replicas, answer.Await(wait)
}

func withoutPaths(replicas, others []state.Replica) []state.Replica {
	paths := make(map[string]bool, len(others))
	for _, other := range others {
		paths[other.Path] = true
	}
	return slices.DeleteFunc(slices.Clone(replicas), func(replica state.Replica) bool { return paths[replica.Path] })
}
