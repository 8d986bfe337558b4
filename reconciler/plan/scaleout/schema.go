package scaleout

import (
	"slices"
	"time"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/reconciler/clickhouse"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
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
	for _, step := range []clickhouse.CopyStep{clickhouse.BeforeRows, clickhouse.AfterRows} {
		changedAt, wait := s.copySchema(host, stage, step, since)
		if wait == nil {
			wait = s.awaitRows(host, changedAt, since)
		}
		if wait != nil {
			return wait
		}
	}
	return nil
}

// awaitRows is for a host whose tables were last changed at a moment.
func (s starter) awaitRows(host *topology.Host, changedAt, since time.Time) *topology.Wait {
	switch report := s.health.CheckNew(host); {
	case report.Wait != nil && report.Wait.Reason == topology.ForReplication:
		return report.Wait
	case report.Wait != nil:
		return report.Wait.From(since)
	case host.Cluster.HostLifecycle.AwaitNew && !host.IsCutOff() && !s.health.CheckFetched(host, changedAt):
		return &topology.Wait{Reason: topology.ForReplication}
	}
	return nil
}

// mayHaveMissedDDL is for a host that is about to be listed.
func (s starter) mayHaveMissedDDL(host *topology.Host) bool {
	return !host.Listed && !host.InService && host.Reachable && len(s.models(host, s.All())) > 0
}

// listedWithin bounds the wait for a peer that does not load its files.
const listedWithin = time.Minute

// compareOnceListed finds what was changed between a host's last copy and the moment from which ON CLUSTER reaches it.
func (s starter) compareOnceListed(host *topology.Host, stage state.Stage, since time.Time) *topology.Wait {
	unaware := s.AwaitsReload()
	switch {
	case !host.Listed, unaware && !s.Alarm.Due(stage.Began().Add(listedWithin)):
		return &topology.Wait{Reason: topology.ForListing}
	case !host.Reachable:
		return nil
	}
	changedAt, wait := s.copySchema(host, stage, clickhouse.AfterRows, since)
	if wait != nil {
		return wait
	}
	return s.awaitRows(host, changedAt, since)
}

// models returns those of some hosts that another may take its schema from.
func (s starter) models(host *topology.Host, others []*topology.Host) []*topology.Host {
	return slices.DeleteFunc(s.withSchema(host, others), func(other *topology.Host) bool {
		return other.Stage.IsJoining() || s.decided.Stage(other).IsJoining()
	})
}

// copySchema takes it from the host's own shard, or else from the others. It returns when it last changed a table.
func (s starter) copySchema(
	host *topology.Host, stage state.Stage, step clickhouse.CopyStep, since time.Time,
) (time.Time, *topology.Wait) {
	copying, wait := s.copying(host, stage)
	if wait != nil || len(copying.Sources) == 0 {
		return stage.Began(), wait.From(since)
	}
	copying.Step = step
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
	return copied.ChangedAt, nil
}

// copying has no sources if there is nothing to copy from.
func (s starter) copying(host *topology.Host, stage state.Stage) (probe.Copying, *topology.Wait) {
	policy, candidates := host.Cluster.HostLifecycle, s.models(host, host.Shard.All())
	copying := probe.Copying{
		Part: policy.ReplicaSchema, Began: stage.Began(), DropLost: dataloss.DropsLostReplicas(host),
	}
	switch {
	case stage.JoinBegan != 0:
		copying.Began, copying.Reached = time.Unix(stage.JoinBegan, 0), stage.Began()
	case host.Listed:
		copying.Reached = kube.ReadinessChangedAt(host.Pod)
	}
	fromOtherShards := len(candidates) == 0
	if fromOtherShards {
		copying.Part, candidates = policy.ShardSchema, s.models(host, s.All())
	}
	sources := s.decided.Sources(candidates)
	if len(sources) == 0 && len(candidates) > 0 {
		return copying, &topology.Wait{Reason: topology.ForSchemaSource, Host: candidates[0].Name}
	}
	copying.Sources = probe.TargetsOf(sources)
	if fromOtherShards && copying.Part != normalized.NoSchema {
		witnesses, silent := s.oneOfEachShard(candidates)
		if silent != nil {
			return copying, &topology.Wait{Reason: topology.ForSchemaSource, Host: silent.Name}
		}
		copying.OtherShards = probe.TargetsOf(witnesses)
	}
	return copying, nil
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
