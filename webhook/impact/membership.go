package impact

import (
	"slices"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
)

func emptyJoiners(change comparison, findings *finding.List) {
	existed := map[[2]string]bool{}
	for _, position := range change.before {
		existed[[2]string{position.Cluster.Name}] = true
		existed[[2]string{position.Cluster.Name, position.Shard.Name}] = true
	}
	var joiners []string
	for _, position := range change.New.Hosts() {
		schema := position.Cluster.HostLifecycle.ShardSchema
		if existed[[2]string{position.Cluster.Name, position.Shard.Name}] {
			schema = position.Cluster.HostLifecycle.ReplicaSchema
		}
		if change.before[position.Host.StatefulSet].Host == nil && existed[[2]string{position.Cluster.Name}] &&
			schema == normalized.NoSchema {
			joiners = append(joiners, position.Host.StatefulSet)
		}
	}
	preview(findings, finding.Membership, "copies no tables, as schemaPolicy says, to", "new host", joiners)
}

// splitEnsemble refuses the changes to a Keeper that cannot be rolled.
func splitEnsemble(change comparison, findings *finding.List) {
	before, after := change.Old.Hosts(), change.New.Hosts()
	if change.New.Engine != engine.Keeper || len(before) < 2 || len(after) == 0 {
		return
	}
	if before[0].Host.Secure != after[0].Host.Secure && !change.Old.Stop && !change.New.Stop {
		findings.Add(finding.SplitEnsemble, finding.Spec,
			"members with and without TLS cannot form a quorum, so this cannot be rolled out").
			Fix("make the change together with spec.stop, and lift that once the pods have gone")
	}
	moved := slices.IndexFunc(before, func(old normalized.Position) bool {
		now := change.after[old.Host.StatefulSet].Host
		return now != nil &&
			(now.Service.Name != old.Host.Service.Name || now.Ports[engine.Raft] != old.Host.Ports[engine.Raft])
	})
	if moved >= 0 {
		findings.Add(finding.SplitEnsemble, finding.Spec,
			"this changes the Service or the Raft port of %s, but Keeper never changes a member's address",
			before[moved].Host.StatefulSet).
			Fix("add members at the new addresses, and then remove the old ones")
	}
}
