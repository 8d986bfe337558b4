package normalize

import (
	"cmp"
	"math"
	"slices"
	"strings"

	chv1 "github.com/gatehouse-operator/gatehouse/api/clickhouse/v1"
	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/api/manifest"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/webhook/operatorconfig"
)

const (
	defaultExcludeSeconds = 3
	defaultLagSeconds     = 10
)

func (n *normalizer) policy() {
	written, policy := n.Spec.Reconcile, &n.form.Policy
	failure := operatorconfig.OverlayStatefulSet(n.Defaults.StatefulSet, written.StatefulSet)
	policy.ReadySeconds, policy.RevisionHistoryLimit = int32(failure.Update.Timeout), n.Defaults.RevisionHistoryLimit
	policy.OnUpdateFailure = normalized.FailureAction(failure.Update.OnFailure)
	policy.OnDataLoss = normalized.FailureAction(failure.Recreate.OnDataLoss)
	policy.OnCreateFailure = normalized.FailureAction(failure.Create.OnFailure)
	if policy.OnCreateFailure != normalized.Ignore {
		// An error never deletes anything.
		policy.OnCreateFailure = normalized.Abort
	}
	cleanup := written.Cleanup.UnknownObjects
	for kind, chosen := range map[string]manifest.ReclaimPolicy{
		"ConfigMap":          cleanup.ConfigMap,
		normalized.ClaimKind: cleanup.PVC,
		"Service":            cleanup.Service,
		"StatefulSet":        cleanup.StatefulSet,
	} {
		if chosen == manifest.Retain {
			policy.Keep = append(policy.Keep, kind)
		}
	}
	slices.Sort(policy.Keep)
	if n.form.Engine == engine.Keeper {
		policy.RecoverFrom = strings.TrimSpace(n.Spec.Annotations[keys.RecoverFrom])
	} else {
		policy.RestoreReplicas = n.Spec.Annotations[keys.RestoreReplicas]
	}

	before := n.Previous
	n.form.Restart = normalized.Restart{Requested: n.Spec.Restart.Value != "", Count: before.Restart.Count}
	if n.form.Restart.Requested && len(before.Clusters) > 0 &&
		(!before.Restart.Requested || before.TaskID != n.form.TaskID) {
		n.form.Restart.Count++
	}
}

func (n *normalizer) parallelShards(g grid) int {
	limits := operatorconfig.Overlay(operatorconfig.Overlay(n.Defaults.Concurrency, n.Spec.Reconcile.Runtime),
		g.Reconcile.Runtime)
	share := int(math.Round(float64(g.shards) * float64(limits.ShardsMaxConcurrencyPercent) / 100))
	return max(1, min(int(limits.ShardsThreadsNumber), share))
}

func (n *normalizer) rollout(g grid) normalized.HostLifecycle {
	if n.form.Engine == engine.Keeper {
		return normalized.HostLifecycle{}
	}
	var byPolicy chv1.HostPolicy
	byPolicy.Wait.Queries = map[manifest.WaitPolicy]manifest.Bool{
		"wait": manifest.True, "nowait": manifest.False,
	}[n.Spec.Reconcile.Policy]
	host := n.Defaults.Host
	if n.form.Throwaway {
		host.Hooks = chv1.Hooks{}
	}
	for _, layer := range []chv1.HostPolicy{byPolicy, n.Spec.Reconcile.Host, g.Reconcile.Host} {
		host = operatorconfig.OverlayHost(host, layer)
	}
	wait, drop := host.Wait, host.Drop.Replicas
	rollout := normalized.HostLifecycle{
		AwaitAll:        wait.Replicas.All.Or(true),
		AwaitNew:        wait.Replicas.New.Or(true) || wait.Replicas.All.Or(false),
		MaxLagSeconds:   int32(*cmp.Or(wait.Replicas.Delay, new(manifest.Int(defaultLagSeconds)))),
		IgnoreReadiness: !wait.Probes.Readiness.Or(true),
		DropRemoved:     drop.OnDelete.Or(true), DropLost: drop.OnLostVolume.Or(true),
		ReplicaSchema: cmp.Or(normalized.Schema(g.Schema.Replica), normalized.WholeSchema),
		ShardSchema:   cmp.Or(normalized.Schema(g.Schema.Shard), normalized.WholeSchema),
		HostHooks:     hooks(host.Hooks), ClusterHooks: hooks(n.Spec.Reconcile.Cluster.Hooks.Then(g.Reconcile.Hooks)),
	}
	if wait.Exclude.Or(true) {
		rollout.ExcludeSeconds = cmp.Or(int32(wait.ExcludeSeconds), defaultExcludeSeconds)
	}
	if wait.Queries.Or(true) {
		rollout.DrainSeconds = cmp.Or(int32(wait.QueriesSeconds), n.form.Policy.ReadySeconds)
	}
	return rollout
}

func hooks(written chv1.Hooks) normalized.Hooks {
	convert := func(list []chv1.Hook) []normalized.Hook {
		var converted []normalized.Hook
		for _, hook := range list {
			if len(hook.SQL.Queries) == 0 || len(hook.Events) == 0 {
				continue
			}
			own := normalized.Hook{
				Queries:       hook.SQL.Queries,
				Target:        normalized.HookTarget(hook.Target),
				IgnoreFailure: hook.FailurePolicy == "Ignore",
			}
			for _, event := range hook.Events {
				own.Events = append(own.Events, normalized.Event(event))
			}
			converted = append(converted, own)
		}
		return converted
	}
	return normalized.Hooks{Pre: convert(written.Pre), Post: convert(written.Post)}
}

// assignPDBs gives each shard a budget of its own where that lets a node be drained
// sooner. A pod that two budgets select cannot be evicted, so it is one or the other.
func assignPDBs(g grid, cluster *normalized.Cluster) {
	replicated := slices.ContainsFunc(cluster.Shards, func(shard normalized.Shard) bool { return len(shard.Hosts) > 1 })
	switch {
	case !g.PDBManaged.Or(true):
	case g.PDBMaxUnavailable != nil:
		cluster.PDB = &normalized.PDB{MaxUnavailable: int32(*g.PDBMaxUnavailable)}
	case len(cluster.Shards) == 1 || !replicated:
		cluster.PDB = &normalized.PDB{MaxUnavailable: 1}
	default:
		for i := range cluster.Shards {
			cluster.Shards[i].PDB = &normalized.PDB{MaxUnavailable: 1}
		}
	}
}
