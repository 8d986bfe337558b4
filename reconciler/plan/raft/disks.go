package raft

import (
	"slices"

	"github.com/gatehouse-operator/gatehouse/reconciler/keeper"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/lifecycle"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// A member without data votes for any other, and so a majority of them would overwrite the one that has it. Such a
// member never starts by itself: only the reconciler makes its claim, or lets a pod without a claim be scheduled.

// data is what a host has of the ensemble's.
type data int

const (
	// kept is a disk on which the member has been in a quorum, or may have been.
	kept data = iota
	// filling is an empty disk on which it has been let start.
	filling
	// lost is none at all.
	lost
)

func (e *ensemble) dataOf(host *topology.Host) data {
	pvc := e.KeeperClaim(host)
	isNew := pvc != nil && state.DiskOf(pvc).Content == state.NoLog
	switch {
	case host.HasLivePod() && kube.IsGated(&host.Pod.Spec):
		return lost
	case (isNew || e.StartsEmpty(host)) && e.followsWithoutLog(host):
		return filling
	case host.Role != keeper.NoRole, host.HasLivePod() && kube.WasEverReady(host.Pod) && !e.lacksClaim(host):
		return kept
	case isNew:
		return filling
	case pvc != nil, e.hasOwnVolume(host):
		return kept
	case e.StartsEmpty(host) && host.HasLivePod():
		return filling
	}
	return lost
}

// followsWithoutLog reports whether a member has found the leader, but has got nothing from it yet.
func (e *ensemble) followsWithoutLog(host *topology.Host) bool {
	if host.Role != keeper.Follower {
		return false
	}
	server, _ := e.Ask.LastInspection(host).Value()
	return server.Keeper.Log != nil && server.Keeper.Log.Committed == 0
}

// lacksClaim reports whether a host's pod names one that has gone. If it ran, it is from a cache that lags.
func (e *ensemble) lacksClaim(host *topology.Host) bool {
	if host.IsRemoved() {
		return false
	}
	name := e.KeeperClaimName(host)
	return e.Live[kube.ClaimKey(name)] == nil && kube.UsesClaim(host.Pod, name)
}

// hasOwnVolume reports whether a host's data is on a volume that its pod template names, which nobody replaces.
func (e *ensemble) hasOwnVolume(host *topology.Host) bool {
	if host.IsRemoved() {
		return host.StatefulSet != nil && !e.StartsEmpty(host) && len(kube.ClaimsOf(host.StatefulSet)) == 0
	}
	return !e.StartsEmpty(host) && e.KeeperClaimName(host) == ""
}

// outlastsPod reports whether the data of a host that runs would still be there after a restart.
func (e *ensemble) outlastsPod(host *topology.Host) bool {
	pvc := e.KeeperClaim(host)
	return e.hasOwnVolume(host) || pvc != nil && kube.UsesClaim(host.Pod, pvc.Name)
}

// voters returns the hosts of the members that may count towards a quorum.
func (e *ensemble) voters() []*topology.Host {
	var hosts []*topology.Host
	for _, member := range e.next.Members {
		if member.MayVote() {
			hosts = append(hosts, e.hostOf(member))
		}
	}
	return hosts
}

func (e *ensemble) votersWith(wanted data) []*topology.Host {
	return slices.DeleteFunc(e.voters(), func(host *topology.Host) bool { return e.dataOf(host) != wanted })
}

func (e *ensemble) isMajority(count int) bool {
	return count > len(e.voters())/2
}

// holders returns the members that have data. If there is none, one that was filling may have got some unseen.
func (e *ensemble) holders() []*topology.Host {
	if withData := e.votersWith(kept); len(withData) > 0 || e.next.Founded == 0 {
		return withData
	}
	return e.votersWith(filling)
}

// noteFounding starts an ensemble anew once no member has anything left to protect.
func (e *ensemble) noteFounding() {
	switch hasData := len(e.holders()) > 0 || e.remembersPeers(); {
	case hasData && e.next.Founded == 0:
		e.next.Founded = e.Now.Unix()
	case !hasData && e.next.Founded != 0:
		founders := state.EveryHost(e.Form).Members
		// The claim of a former member would bring back what the ensemble had long ago.
		isFormer := func(member state.Member) bool { return e.dataOf(e.hostOf(member)) == kept }
		if others := slices.DeleteFunc(slices.Clone(founders), isFormer); len(others) > 0 {
			founders = others
		}
		*e.next = state.Membership{Members: founders, ChangedAt: e.Now.Unix()}
	}
}

// remembersPeers reports whether the only member of an ensemble that was never seen in a quorum runs and does not
// lead. With an empty disk it would, so it has been in a larger one.
func (e *ensemble) remembersPeers() bool {
	only := e.onlyMember()
	return e.next.Founded == 0 && only != nil && only.HasEndpoint && only.Role == keeper.NoRole &&
		e.dataOf(only) == filling && e.Ask.LastInspection(only).IsKnown() && e.isLeaderlessForGood()
}

// mayStartEmpty reports whether every entry that was committed will outlast the votes of the members without data.
func (e *ensemble) mayStartEmpty() bool {
	withData := e.holders()
	if len(withData) == 0 {
		// The new ensemble is stored first.
		return e.Ensemble.Founded == 0
	}
	if e.Form.Stop {
		return false
	}
	// Each entry is on a majority. With an even count, two majorities share two members, so one of those may forget.
	count := len(e.voters())
	if count%2 == 0 && len(withData) == count-1 && !e.isChanging() {
		return true
	}
	upToDate := slices.DeleteFunc(withData, func(host *topology.Host) bool {
		return host.Role == keeper.NoRole || e.health.Check(host).Wait != nil
	})
	return slices.Contains(upToDate, e.Leader) && e.isMajority(len(upToDate))
}

func (e *ensemble) judgeDisk(host *topology.Host) lifecycle.Disk {
	member := e.next.Member(host.Name)
	switch has := e.dataOf(host); {
	case has == kept:
		return lifecycle.DiskKept
	case has == filling, member == nil && host.StatefulSet == nil:
		return lifecycle.DiskEmpty
	case member == nil:
		return lifecycle.DiskWithheld
	case !member.MayVote(), e.uncommitted[host.Name]:
		return lifecycle.DiskEmpty
	case !e.mayStartEmpty():
		return lifecycle.DiskWithheld
	case e.next.Founded == 0, e.StartsEmpty(host):
		return lifecycle.DiskEmpty
	}
	return lifecycle.DiskReplaced
}

// hasOtherHistory reports whether a host's claim is from before the ensemble was founded anew, or recovered.
// Raft would mend its log, but not what it has built from that.
func (e *ensemble) hasOtherHistory(host *topology.Host) bool {
	pvc := e.KeeperClaim(host)
	if pvc == nil {
		return false
	}
	recorded := state.DiskOf(pvc).Ensemble
	return recorded != nil && recorded.Founded != e.next.Founded
}
