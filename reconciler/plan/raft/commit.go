package raft

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/health"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// leaderTriesFor is how long a leader may go on with a change after the file has ceased to ask for it.
const leaderTriesFor = 30 * time.Second

// changeMembers returns what a change of the members waits for, or nil if there is none.
func (e *ensemble) changeMembers() *topology.Wait {
	wanted := e.wantsChange()
	allPresent := !slices.ContainsFunc(e.next.Members, func(member state.Member) bool { return !e.hasRole(member) })
	if !wanted && (e.Leader == nil || (e.TaskCompleted && allPresent)) {
		return nil
	}
	if wanted {
		e.Alarm.Set(min(topology.Backoff(e.Now.Sub(e.TaskStart)), pollAtLeastEvery))
	}
	committed, wait := e.readCommitted()
	switch {
	case wait != nil && wanted:
		return e.withoutQuorum(wait)
	case wait != nil:
		return nil
	}
	e.follow(committed)
	if wait := e.awaitCommit(committed); wait != nil {
		return wait
	}
	return e.beginChange()
}

func (e *ensemble) wantsChange() bool {
	inFlight := func(member state.Member) bool { return member.Change != state.MemberSettled }
	return slices.ContainsFunc(e.next.Members, inFlight) || e.hasSurplus() || e.nextJoiner() != nil
}

// readCommitted returns the ids that the leader has committed, if a majority of them stands behind it.
func (e *ensemble) readCommitted() ([]int, *topology.Wait) {
	var committed []int
	if e.Leader != nil {
		answer := e.Ask.ReadMembers(e.Leader)
		if wait := answer.Await(topology.Wait{Reason: topology.ForMemberList}); wait != nil {
			return nil, wait
		}
		committed, _ = answer.Value()
	}
	present := 0
	for _, member := range e.next.Members {
		if e.hasRole(member) && (e.Leader == nil || slices.Contains(committed, member.ID)) {
			present++
		}
	}
	if e.Leader == nil || present <= len(committed)/2 {
		count := fmt.Sprintf("%d of %d", present, len(e.next.Members))
		return nil, &topology.Wait{Reason: topology.ForQuorumToChange, Detail: count}
	}
	return committed, nil
}

// withoutQuorum changes nothing, but for one thing: a member cannot start unless the file lists
// it, and the others may need it back to commit its removal.
func (e *ensemble) withoutQuorum(wait *topology.Wait) *topology.Wait {
	if e.Leader != nil {
		return wait
	}
	since, surelyLeaderless := e.TaskStart, !e.awaitsAnswers()
	for i, member := range e.next.Members {
		host := e.hostOf(member)
		if host.HasEndpoint && kube.ReadinessChangedAt(host.Pod).After(since) {
			since = kube.ReadinessChangedAt(host.Pod)
		}
		if surelyLeaderless && !member.IsListed() && host.StatefulSet != nil && !host.HasEndpoint {
			e.next.Members[i].Change = state.MemberSettled
		}
	}
	if e.Alarm.Due(since.Add(3 * health.ElectionTakes)) {
		return wait.Overdue(status.NoQuorum)
	}
	return wait
}

// follow brings the membership in line with what has been committed.
func (e *ensemble) follow(committed []int) {
	var kept []state.Member
	for _, member := range e.next.Members {
		isCommitted := slices.Contains(committed, member.ID)
		if !isCommitted && e.hasLeft(member) {
			continue
		}
		host := e.hostOf(member)
		e.setChange(&member, nextChange(member.Change, isCommitted, !host.IsRemoved()))
		e.uncommitted[member.Name] = !isCommitted
		// A server that has been removed takes no part until it is restarted.
		if member.Change == state.MemberJoining && host.Pod != nil && host.Pod.CreationTimestamp.Unix() < member.Since {
			e.rejoining[host] = true
		}
		kept = append(kept, member)
	}
	e.next.Members = kept
}

// hasLeft is for a member that the leader does not have.
func (e *ensemble) hasLeft(member state.Member) bool {
	if member.Change == state.MemberWithdrawn {
		return e.Alarm.Due(time.Unix(member.Since, 0).Add(leaderTriesFor))
	}
	return member.Change == state.MemberLeaving
}

func nextChange(last state.MemberChange, isCommitted, isWanted bool) state.MemberChange {
	switch {
	case !isCommitted && isWanted:
		return state.MemberJoining
	case !isCommitted:
		return state.MemberWithdrawn
	case last == state.MemberJoining:
		return state.MemberSettled
	case last == state.MemberWithdrawn:
		return state.MemberLeaving
	}
	return last
}

func (e *ensemble) setChange(member *state.Member, change state.MemberChange) {
	if member.Change == change {
		return
	}
	e.next.ChangedAt = e.Now.Unix()
	member.Change, member.Since = change, e.Now.Unix()
	if change == state.MemberSettled {
		member.Since = 0
	}
}

// awaitCommit returns the change that is under way, or nil. A leader tries only for a while after
// the file has changed, so the file is changed again until it has succeeded.
func (e *ensemble) awaitCommit(committed []int) *topology.Wait {
	var wait *topology.Wait
	for _, id := range committed {
		if !e.hasID(id) {
			wait = &topology.Wait{Reason: topology.ForUnknownMember, Detail: strconv.Itoa(id)}
		}
	}
	canSucceed := true
	for _, member := range e.next.Members {
		switch member.Change {
		case state.MemberJoining:
			wait = &topology.Wait{Reason: topology.ForAddition, Host: member.Name}
			canSucceed = e.hostOf(member).HasEndpoint
		case state.MemberLeaving:
			wait = &topology.Wait{Reason: topology.ForMemberRemoval, Host: member.Name}
		case state.MemberWithdrawn:
			wait = &topology.Wait{Reason: topology.ForWithdrawal, Host: member.Name}
			canSucceed = false
		}
	}
	retryAt := time.Unix(e.next.ChangedAt, 0).Add(max(health.ElectionTakes, e.Now.Sub(e.TaskStart)/4))
	if wait != nil && canSucceed && e.Alarm.Due(retryAt) {
		e.next.Attempt++
		e.next.ChangedAt = e.Now.Unix()
	}
	return wait
}

func (e *ensemble) hasID(id int) bool {
	return slices.ContainsFunc(e.next.Members, func(member state.Member) bool { return member.ID == id })
}
