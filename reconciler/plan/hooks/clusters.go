package hooks

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/lifecycle"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/probe"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// Progress is how far the hooks of the clusters have come. Its maps are by cluster.
type Progress struct {
	topology.Effects

	// Records are to be stored, for each cluster that has hooks.
	Records map[string]state.HookRecord
	// Holds must end before any host of their cluster is restarted or removed.
	Holds map[string]*topology.Wait
}

// BeforeClusters runs the pre hooks of each cluster, once for each generation.
func BeforeClusters(round probe.Round, decided lifecycle.Decisions) Progress {
	progress := Progress{Records: map[string]state.HookRecord{}, Holds: map[string]*topology.Wait{}}
	for i := range round.Form.Clusters {
		cluster := &round.Form.Clusters[i]
		if cluster.HostLifecycle.ClusterHooks.IsZero() {
			continue
		}
		exists := slices.ContainsFunc(round.HostsOf(cluster), func(host *topology.Host) bool {
			return host.StatefulSet != nil
		})
		record := cmp.Or(storedRecord(round, cluster), state.HookRecord{New: !exists})
		var wait *topology.Wait
		if record.Pre != round.Generation && !record.New {
			wait = runOnCluster(round, decided, cluster, pre, normalized.ClusterReconcile)
		}
		if wait == nil {
			record.Pre = round.Generation
		} else {
			progress.Holds[cluster.Name] = wait
			progress.Await(wait)
		}
		progress.Records[cluster.Name] = record
	}
	return progress
}

// AfterClusters runs the post hooks of each cluster whose hosts all match this generation.
// It takes the records of BeforeClusters, and returns those that follow them.
func AfterClusters(round probe.Round, decided lifecycle.Decisions, records map[string]state.HookRecord) Progress {
	progress := Progress{Records: maps.Clone(records)}
	for i := range round.Form.Clusters {
		cluster := &round.Form.Clusters[i]
		record, hasHooks := records[cluster.Name]
		if !hasHooks || record.Post == round.Generation || round.Form.Stop {
			continue
		}
		if isChanging(round, decided, cluster) {
			progress.Await(&topology.Wait{Reason: topology.ForClusterHooks, Detail: cluster.Name})
			continue
		}
		event := normalized.ClusterReconcile
		if record.New {
			event = normalized.ClusterCreate
		}
		wait := runOnCluster(round, decided, cluster, post, event)
		progress.Await(wait)
		if wait == nil {
			progress.Records[cluster.Name] = state.HookRecord{Pre: round.Generation, Post: round.Generation}
		}
	}
	return progress
}

func storedRecord(round probe.Round, cluster *normalized.Cluster) state.HookRecord {
	if round.Membership == nil {
		return state.HookRecord{}
	}
	return round.Membership.Hooks[cluster.Name]
}

func isChanging(round probe.Round, decided lifecycle.Decisions, cluster *normalized.Cluster) bool {
	// Until the stored record has this generation, neither have the live files.
	if storedRecord(round, cluster).Pre != round.Generation {
		return true
	}
	for _, removal := range decided.Removals {
		if removal.Phase != lifecycle.Abandoned {
			return true
		}
	}
	return slices.ContainsFunc(round.HostsOf(cluster), func(host *topology.Host) bool {
		return !decided.IsSteady(host) || host.Outdated || host.Config != nil
	})
}

func runOnCluster(
	round probe.Round, decided lifecycle.Decisions, cluster *normalized.Cluster, when moment, event normalized.Event,
) *topology.Wait {
	hooks := cluster.HostLifecycle.ClusterHooks.Pre
	if when == post {
		hooks = cluster.HostLifecycle.ClusterHooks.Post
	}
	for i, hook := range hooks {
		if !hook.FiresOn(event) {
			continue
		}
		name, generation := fmt.Sprintf("cluster's %s hook %d", when, i+1), strconv.FormatInt(round.Generation, 10)
		var last *topology.Wait
		var problems []topology.Problem
		for _, host := range targets(hook, round.HostsOf(cluster), decided) {
			wait := run(round.Ask, host, hook, name, generation)
			last, problems = cmp.Or(wait, last), append(problems, wait.AllProblems()...)
		}
		if last != nil {
			return &topology.Wait{Reason: last.Reason, Detail: name, Problems: problems}
		}
	}
	return nil
}

// targets returns those of a cluster's hosts on which a hook runs.
func targets(hook normalized.Hook, hosts []*topology.Host, decided lifecycle.Decisions) []*topology.Host {
	fit := slices.DeleteFunc(hosts, func(host *topology.Host) bool {
		return !host.CanBeAsked() || !decided.Stage(host).HasSchema()
	})
	switch hook.Target {
	case normalized.AllHosts:
		return fit
	case normalized.AllShards:
		return slices.CompactFunc(fit, func(a, b *topology.Host) bool { return a.Shard == b.Shard })
	default:
		return fit[:min(len(fit), 1)]
	}
}
