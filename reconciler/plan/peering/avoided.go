package peering

import (
	"slices"

	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/lifecycle"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/traffic"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

func wasAvoided(host *topology.Host) bool {
	return host.Member != nil && host.Member.Avoided
}

// avoidedHosts returns those that peers should not query, from their drain or their loss until they serve again.
func avoidedHosts(snapshot *topology.Snapshot, decided lifecycle.Decisions, byPriority bool) map[*topology.Host]bool {
	// See normalized.LacksPriorities.
	frozen := !byPriority && slices.ContainsFunc(snapshot.Hosts, func(host *topology.Host) bool {
		return host.Stage.Phase == state.Starting && (!host.Up || host.IsBeingReplaced())
	})
	avoided, changes, rolling := map[*topology.Host]bool{}, false, false
	for _, host := range snapshot.Hosts {
		rolling = rolling || host.Outdated
		phase := decided.Stage(host).Phase
		// A view or a plain table would answer that it has no rows.
		isEmpty := phase == state.Rebuilding && host.Up
		away := decided.Drain(host).IsActive() || isEmpty || wasAvoided(host) && phase != state.Serving ||
			isAboutToDrain(snapshot, decided, host)
		if frozen {
			away = wasAvoided(host)
		}
		if away && canBeAvoided(decided, host) {
			avoided[host], changes = true, changes || !wasAvoided(host)
		}
	}
	if len(snapshot.Hosts) <= traffic.FewHosts || !byPriority || !rolling {
		return avoided
	}

	// Each change reloads every server. So among many there are few, and each also does for the other shards.
	if changes {
		addNextHosts(avoided, snapshot, decided)
		return avoided
	}
	for _, host := range snapshot.Hosts {
		avoided[host] = wasAvoided(host)
	}
	return avoided
}

// addNextHosts adds the host that will be restarted next in each shard that has none yet.
func addNextHosts(avoided map[*topology.Host]bool, snapshot *topology.Snapshot, decided lifecycle.Decisions) {
	isAvoided := func(host *topology.Host) bool { return avoided[host] }
	for _, host := range snapshot.Hosts {
		isNext := host.Outdated && (host.Pod.Labels[keys.Role] != keys.Primary || isLastOutdated(host))
		if isNext && canBeAvoided(decided, host) && !slices.ContainsFunc(host.Shard.Hosts, isAvoided) {
			avoided[host] = true
		}
	}
}

// isAboutToDrain is for a host that waits only for its sibling to be back in the Services.
// One reload then tells of both. Among many hosts, that wait is for DNS, and the sibling is no better yet.
func isAboutToDrain(snapshot *topology.Snapshot, decided lifecycle.Decisions, host *topology.Host) bool {
	wait := decided.Restarts[host].Wait
	return len(snapshot.Hosts) <= traffic.FewHosts && wait != nil && wait.Guard == topology.GuardLastReplica &&
		wait.Cause != nil && wait.Cause.Reason == topology.ForDiscovery
}

func canBeAvoided(decided lifecycle.Decisions, host *topology.Host) bool {
	return host.Cluster.HostLifecycle.ExcludeSeconds > 0 && decided.HasSteadySibling(host)
}

func isLastOutdated(host *topology.Host) bool {
	return !slices.ContainsFunc(host.Shard.Hosts, func(other *topology.Host) bool {
		return other != host && other.Outdated
	})
}
