package raft

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/reconciler/keeper"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/health"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// recoverMajority makes one member the only one, if the others cannot give it a quorum and that loses nothing, or
// if the user asks for it. It returns a wait if the ensemble needs such a request.
func (e *ensemble) recoverMajority() *topology.Wait {
	request := e.Form.Policy.RecoverFrom
	// A request that finds nothing to do must not act on some later loss.
	if request == "" || e.next.Founded == 0 || e.countVotes().Exists() {
		e.next.Answered = request
	}
	if founder := e.strandedFounder(); founder != nil {
		e.force(founder)
	}
	if e.next.Founded == 0 || e.countVotes().Exists() || e.awaitsAnswers() {
		return nil
	}
	if survivor := e.wholeSurvivor(); survivor != nil {
		e.force(survivor)
	}
	if request != e.next.Answered {
		return e.recoverFrom(request)
	}
	if e.next.Forced {
		return nil
	}
	return e.diagnoseQuorum()
}

// isAbsent reports whether a member can never run, since neither the form nor a StatefulSet says how.
func isAbsent(host *topology.Host) bool {
	return host.IsRemoved() && host.StatefulSet == nil
}

// wholeSurvivor is for a Keeper that was made again with too few of its members. It returns one that has all
// that the others have, or nil.
func (e *ensemble) wholeSurvivor() *topology.Host {
	present := slices.DeleteFunc(e.voters(), isAbsent)
	if e.isMajority(len(present)) {
		return nil
	}
	for _, host := range present {
		if pvc := e.KeeperClaim(host); pvc != nil && state.DiskOf(pvc).Content == state.WholeLog {
			return host
		}
	}
	return nil
}

// strandedFounder is for an ensemble that has never had a quorum, and cannot get one since members that the form no
// longer has are without claims. It returns a member to go on from, or nil.
func (e *ensemble) strandedFounder() *topology.Host {
	able := slices.DeleteFunc(e.voters(), func(host *topology.Host) bool {
		return host.IsRemoved() && e.dataOf(host) == lost
	})
	index := slices.IndexFunc(able, func(host *topology.Host) bool { return !host.IsRemoved() && host.HasEndpoint })
	if e.next.Founded != 0 || e.isMajority(len(able)) || index < 0 || e.awaitsAnswers() || !e.isLeaderlessForGood() {
		return nil
	}
	return able[index]
}

// hasLostMajority reports whether no wait can bring a quorum back.
func (e *ensemble) hasLostMajority() bool {
	able := slices.DeleteFunc(e.voters(), func(host *topology.Host) bool {
		return isAbsent(host) || e.dataOf(host) == lost && !e.mayStartEmpty()
	})
	return !e.isMajority(len(able))
}

func (e *ensemble) survivors() []*topology.Host {
	return slices.DeleteFunc(e.holders(), isAbsent)
}

func (e *ensemble) recoverFrom(request string) *topology.Wait {
	wait := &topology.Wait{Reason: topology.ForRecovery, Host: request}
	survivor := e.Host(request)
	if !slices.Contains(e.survivors(), survivor) {
		return wait.Stalls(status.NoQuorum, "%s names %s, which is no member that has data; %s",
			keys.RecoverFrom, request, e.howToRecover())
	}
	// Members that are only slow get the time for an election.
	if !e.hasLostMajority() && (!survivor.HasEndpoint || !e.isLeaderlessForGood()) {
		return wait
	}
	e.force(survivor)
	e.next.Founded, e.next.Answered = max(e.Now.Unix(), e.next.Founded+1), request
	return nil
}

func (e *ensemble) force(survivor *topology.Host) {
	member := *e.next.Member(survivor.Name)
	member.Change, member.Since = state.MemberSettled, 0
	e.next.Members, e.next.Forced, e.next.ChangedAt = []state.Member{member}, true, e.Now.Unix()
}

// leaderlessSince is when the readiness of a member that runs last changed, or else when the task began.
func (e *ensemble) leaderlessSince() time.Time {
	since := e.TaskStart
	for _, member := range e.next.Members {
		if host := e.hostOf(member); host.HasEndpoint && kube.ReadinessChangedAt(host.Pod).After(since) {
			since = kube.ReadinessChangedAt(host.Pod)
		}
	}
	return since
}

func (e *ensemble) isLeaderlessForGood() bool {
	return e.Alarm.Due(e.leaderlessSince().Add(3 * health.ElectionTakes))
}

func (e *ensemble) diagnoseQuorum() *topology.Wait {
	wait := &topology.Wait{Reason: topology.ForQuorum}
	absent := slices.DeleteFunc(e.holders(), func(host *topology.Host) bool { return !isAbsent(host) })
	waitsInVain := func(host *topology.Host) bool { return e.Ask.LastInspection(host).IsKnown() && host.HasEndpoint }
	switch hopeless := e.hasLostMajority(); {
	case hopeless && len(absent) > 0:
		return wait.Stalls(status.NoQuorum, "the claims are those of an ensemble of %d, which has no quorum "+
			"without %s; give the spec those members again, or else %s",
			len(e.voters()), names(absent), e.howToRecover())
	case hopeless:
		return wait.Stalls(status.NoQuorum, "only %d of %d members still have their data, and the others are "+
			"kept from starting, since they would outvote them; bring their volumes back, or else %s",
			len(e.survivors()), len(e.voters()), e.howToRecover())
	case slices.ContainsFunc(e.survivors(), waitsInVain) && e.Alarm.TimedOut(e.leaderlessSince()):
		return wait.Stalls(status.NoQuorum, "too few members run, or reach each other; if the others are "+
			"gone for good, %s", e.howToRecover())
	}
	return nil
}

func (e *ensemble) howToRecover() string {
	survivors := e.survivors()
	if len(survivors) == 0 {
		return "delete the claims to start empty"
	}
	advice := fmt.Sprintf("annotate the resource with %s=%s to go on from that member alone, which may lack the "+
		"last writes", keys.RecoverFrom, survivors[0].Name)
	if e.next.Answered == survivors[0].Name {
		advice = "remove the annotation that you set before, and then " + advice
	}
	if len(survivors) > 1 {
		advice += " (or name " + names(survivors[1:]) + ")"
	}
	return advice
}

func names(hosts []*topology.Host) string {
	var list []string
	for _, host := range hosts {
		list = append(list, host.Name)
	}
	return strings.Join(list, ", ")
}

// awaitForced returns nil unless the only member has yet to commit its file's list.
func (e *ensemble) awaitForced() *topology.Wait {
	if !e.next.Forced {
		return nil
	}
	member := e.next.Members[0]
	host, wait := e.hostOf(member), topology.Wait{Reason: topology.ForRecovery, Host: member.Name}
	if host == e.Leader {
		answer := e.Ask.ReadMembers(host)
		if committed, _ := answer.Value(); slices.Equal(committed, []keeper.Peer{peerOf(member)}) {
			e.next.Forced, e.next.ChangedAt = false, e.Now.Unix()
			return nil
		}
		wait.Pending = answer.IsPending()
	}
	if host.HasEndpoint && !wait.Pending && e.Ensemble.Forced && host.Pod.CreationTimestamp.Unix() <= e.next.ChangedAt {
		wait.Err = e.enterRecovery(host)
	}
	if e.Alarm.TimedOut(time.Unix(e.next.ChangedAt, 0)) {
		return wait.Overdue(status.NoQuorum)
	}
	return &wait
}

// fileLoadsWithin is twice the time after which a kubelet refreshes a pod's files unasked.
const fileLoadsWithin = 2 * time.Minute

// enterRecovery is for a member that started without force_recovery in its file. A new start is the sure way.
// With rcvr, a member that leads or has the old file serves nobody until its next start, whatever is sent later.
func (e *ensemble) enterRecovery(host *topology.Host) error {
	if e.outlastsPod(host) {
		e.recovering = host
		return nil
	}
	if host.Role == keeper.NoRole && e.Alarm.Due(time.Unix(e.next.ChangedAt, 0).Add(fileLoadsWithin)) {
		return e.Ask.ForceRecovery(host, e.next.ChangedAt).Err
	}
	return nil
}

// predatesRecovery is for a host that is no member. Its server could still serve from a quorum of the old ensemble.
func (e *ensemble) predatesRecovery(host *topology.Host) bool {
	return !host.IsRemoved() && !e.next.Forced && host.HasLivePod() && e.dataOf(host) == kept &&
		host.Pod.CreationTimestamp.Unix() < e.next.Founded
}
