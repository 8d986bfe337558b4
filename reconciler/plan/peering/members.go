// Package peering decides what the hosts of ClickHouse are told about each other: who is in remote_servers and
// at which address, and how they log in to each other. All share these files, so a change waits for the last pod.
package peering

import (
	"slices"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/lifecycle"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// Members returns the hosts that remote_servers names, and those that it has just ceased to.
func Members(snapshot *topology.Snapshot, decided lifecycle.Decisions, logins state.Peering) []state.Member {
	rolling := slices.ContainsFunc(snapshot.Hosts, func(host *topology.Host) bool {
		return host.Outdated || decided.Stage(host).Phase == state.Starting
	})
	populated := map[string]bool{}
	for _, host := range snapshot.All() {
		if decided.IsListed(host) && len(host.Shard.Hosts) > 0 {
			populated[host.Shard.Cluster] = true
		}
	}
	avoided := avoidedHosts(snapshot, decided, render.Peering(logins).KnowsPriorities(snapshot.Form))
	var members []state.Member
	for _, host := range snapshot.Hosts {
		// The server refuses a cluster without hosts.
		if decided.IsListed(host) || !populated[host.Shard.Cluster] {
			member := memberOf(snapshot.Form, host, rolling)
			member.Avoided = avoided[host]
			members = append(members, member)
		}
	}
	for _, host := range snapshot.Removed {
		if host.Member == nil {
			continue
		}
		member := *host.Member
		member.Change, member.Avoided = state.MemberLeaving, false
		if decided.IsListed(host) {
			member.Change = state.MemberSettled
		}
		members = append(members, member)
	}
	return members
}

// memberOf has peers keep to an address that works, until a rollout has let all of them use the new one.
func memberOf(form *normalized.Form, host *topology.Host, rolling bool) state.Member {
	member, old := state.MemberAt(form, host.Position), host.Member
	if old == nil || !rolling {
		return member
	}
	hasOldPod := host.Pod != nil && host.Pod.Annotations[keys.Revision] != form.PodRevision(host.Position)
	keepsPlainPort := old.Hostname() == member.Hostname() && old.Port == host.Position.Host.Ports[engine.TCP]
	if hasOldPod || keepsPlainPort {
		member.Address, member.Port, member.Secure = old.Address, old.Port, old.Secure
	}
	return member
}
