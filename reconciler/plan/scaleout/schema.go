package scaleout

import (
	"slices"
	"time"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/dataloss"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/probe"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// schemaFailsFor is how long a copy may keep failing before that is a problem.
const schemaFailsFor = 30 * time.Second

// withSchema returns those of some hosts that may have the schema of another host's cluster.
func (s starter) withSchema(host *topology.Host, others []*topology.Host) []*topology.Host {
	return slices.DeleteFunc(others, func(other *topology.Host) bool {
		exists := other.StatefulSet != nil || other.Pod != nil
		return other == host || other.Shard.Cluster != host.Shard.Cluster || !exists ||
			s.decided.Stage(other).LacksSchema()
	})
}

// copySchemaAndCatchUp is for a host that has been up since a moment. While it makes progress, it has no timeout.
func (s starter) copySchemaAndCatchUp(host *topology.Host, stage state.Stage, since time.Time) *topology.Wait {
	switch {
	case stage.Phase == state.Rebuilding && s.Form.Policy.OnDataLoss == normalized.Abort:
		wait := &topology.Wait{Reason: topology.ForRebuildConsent, Since: since}
		return wait.Stalls(status.DataLost,
			"%s has lost its data; set reconcile.statefulSet.recreate.onDataLoss to recreate to have it rebuilt",
			host.Name)
	case !host.Reachable && s.Form.Pods[host.Position.Host.Pod].OwnConfiguration:
		// The reconciler has no user on such a server, so its schema is left to its owner.
		return nil
	case !host.Reachable:
		return &topology.Wait{Reason: topology.ForSchemaTarget, Since: since}
	}

	if wait := s.awaitAnyCopy(host); wait != nil {
		return wait
	}
	completeSince, wait := s.copySchema(host, stage, since)
	if wait != nil {
		return wait
	}
	switch report := s.health.CheckNew(host); {
	case report.Wait != nil && report.Wait.Reason == topology.ForReplication:
		return report.Wait
	case report.Wait != nil:
		return report.Wait.From(since)
	case host.Cluster.HostLifecycle.AwaitNew && !host.IsCutOff() && !s.health.CheckFetched(host, completeSince):
		return &topology.Wait{Reason: topology.ForReplication}
	}
	return nil
}

// copySchema takes it from the host's own shard, or else from the others. It returns since when the host has all of it.
func (s starter) copySchema(host *topology.Host, stage state.Stage, since time.Time) (time.Time, *topology.Wait) {
	part, candidates := host.Cluster.HostLifecycle.ReplicaSchema, s.withSchema(host, host.Shard.All())
	fromOtherShards := len(candidates) == 0
	if fromOtherShards {
		part, candidates = host.Cluster.HostLifecycle.ShardSchema, s.withSchema(host, s.All())
	}
	if part == normalized.NoSchema || len(candidates) == 0 {
		return stage.Began(), nil
	}
	sources := s.decided.Sources(candidates)
	if len(sources) == 0 {
		return time.Time{}, &topology.Wait{Reason: topology.ForSchemaSource, Host: candidates[0].Name, Since: since}
	}

	copying := probe.Copying{Part: part, Sources: probe.TargetsOf(sources), DropLost: dataloss.DropsLostReplicas(host)}
	if fromOtherShards {
		witnesses, silent := s.oneOfEachShard(candidates)
		if silent != nil {
			return time.Time{}, &topology.Wait{Reason: topology.ForSchemaSource, Host: silent.Name, Since: since}
		}
		copying.OtherShards = probe.TargetsOf(witnesses)
	}

	// This goes on to the end, for the tables that are created while it catches up.
	answer := s.Ask.CopySchema(host, copying)
	if answer.Err != nil {
		wait := answer.Await(topology.Wait{Reason: topology.ForSchema, Since: since})
		if s.Alarm.Due(since.Add(schemaFailsFor)) {
			wait = wait.Stalls(status.SchemaFailed, "%s cannot be given its schema: %s", host.Name, answer.Err)
		}
		return time.Time{}, wait
	}
	copied, known := answer.Value()
	if !known || copied.Changed {
		return time.Time{}, &topology.Wait{Reason: topology.ForSchema}
	}
	return copied.CompleteSince, nil
}

// oneOfEachShard returns a source from each shard among some hosts, or else a host of a shard that has none.
func (s starter) oneOfEachShard(hosts []*topology.Host) (sources []*topology.Host, silent *topology.Host) {
	seen := map[*topology.Shard]bool{}
	for _, host := range hosts {
		if seen[host.Shard] || len(host.Shard.Hosts) == 0 {
			continue
		}
		seen[host.Shard] = true
		own := s.decided.Sources(host.Shard.All())
		if len(own) == 0 {
			return nil, host
		}
		sources = append(sources, own[0])
	}
	return sources, nil
}
