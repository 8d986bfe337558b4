// Package raft changes a Keeper's members, one at a time and each after the last has been committed. The
// leader follows the Raft file, so a change is made by storing a membership, and confirmed by asking the leader:
//
//	(no member) → Joining → settled → Leaving → (no member)
//	              Joining → Withdrawn → (no member), or Leaving if the leader added it after all
package raft

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/gatehouse-operator/gatehouse/reconciler/keeper"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/health"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/lifecycle"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/probe"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// pollAtLeastEvery is for a change under way, of which no event tells.
const pollAtLeastEvery = 2 * time.Second

// Result is all that follows from an ensemble's membership.
type Result struct {
	topology.Effects
	// Membership is to be stored.
	Membership *state.Membership
	Ensemble   lifecycle.Ensemble
	// Removals are by the name of the host.
	Removals map[string]lifecycle.Removal
	Quorum   Quorum
}

// Quorum is what a Keeper's members last said. It has none for ClickHouse, or while they are stopped.
type Quorum struct {
	Members, Present int
	Led              bool
}

// Exists reports whether a majority stands behind a leader.
func (q Quorum) Exists() bool {
	return q.Led && q.Present > q.Members/2
}

// ensemble is a membership while it is being worked out.
type ensemble struct {
	probe.Round
	health health.Checker
	guards []Guard
	next   *state.Membership
	// uncommitted are the members that the leader is known not to have.
	uncommitted map[string]bool
	// rejoining are those of them whose servers must be restarted.
	rejoining map[*topology.Host]bool
}

// Decide returns the next membership, and what it means for the hosts.
func Decide(round probe.Round, guards []Guard) Result {
	e := &ensemble{
		Round:       round,
		health:      health.Checker{Round: round},
		guards:      guards,
		next:        lastMembership(round.Snapshot),
		uncommitted: map[string]bool{},
		rejoining:   map[*topology.Host]bool{},
	}
	result := Result{Membership: e.next}
	var change *topology.Wait
	if !round.Form.Stop {
		result.Quorum = e.countVotes()
		change = e.changeMembers()
	}
	result.Await(change)
	result.Ensemble, result.Removals = e.standing(change), e.removals()
	return result
}

// lastMembership returns a copy of the stored one.
func lastMembership(snapshot *topology.Snapshot) *state.Membership {
	membership := &state.Membership{Members: slices.Clone(snapshot.Members)}
	if stored := snapshot.Membership; stored != nil {
		membership.Attempt, membership.ChangedAt = stored.Attempt, stored.ChangedAt
	}
	// Keeper never changes a member's address, but a member without peers has no use for its own.
	only, first := &membership.Members[0], snapshot.Hosts[0].Position
	if wanted := state.MemberAt(snapshot.Form, first); len(membership.Members) == 1 && only.Name == wanted.Name {
		service, _, _ := strings.Cut(only.Hostname(), ".")
		if service != first.Host.Service.Name || only.Port != wanted.Port {
			only.Address, only.Port = wanted.Address, wanted.Port
		}
	}
	return membership
}

// hostOf returns an empty, removed host for a member that neither the form nor the cluster has.
func (e *ensemble) hostOf(member state.Member) *topology.Host {
	if host := e.Host(member.Name); host != nil {
		return host
	}
	return &topology.Host{Name: member.Name}
}

func (e *ensemble) hasRole(member state.Member) bool {
	return e.hostOf(member).Role != keeper.NoRole
}

func (e *ensemble) countVotes() Quorum {
	quorum := Quorum{Led: e.Leader != nil}
	for _, member := range e.next.Members {
		if member.Change != state.MemberJoining && member.Change != state.MemberWithdrawn {
			quorum.Members++
		}
		if e.hasRole(member) {
			quorum.Present++
		}
	}
	return quorum
}

// awaitsAnswers reports whether some member that runs has yet to say what its role is.
func (e *ensemble) awaitsAnswers() bool {
	return !e.Form.Stop && slices.ContainsFunc(e.Members, func(member state.Member) bool {
		host := e.hostOf(member)
		return host.HasEndpoint && e.Ask.Inspect(host).IsPending()
	})
}

// standing says what the next membership means for the hosts.
func (e *ensemble) standing(change *topology.Wait) lifecycle.Ensemble {
	standing := lifecycle.Ensemble{
		Size:      len(e.next.Members),
		Change:    change,
		Pending:   change.IsPending() || e.awaitsAnswers(),
		NonVoters: map[*topology.Host]bool{},
		Rejoining: e.rejoining,
		Holds:     map[*topology.Host]*topology.Wait{},
	}
	for _, host := range e.All() {
		member := e.next.Member(host.Name)
		standing.NonVoters[host] = member == nil || e.uncommitted[host.Name]
		switch {
		case host.IsRemoved(), member != nil:
		case !e.Form.Stop:
			ahead := cmp.Or(change, &topology.Wait{Reason: topology.ForQuorum})
			standing.Holds[host] = &topology.Wait{
				Guard: topology.GuardMembership, Reason: topology.ForTurnToJoin, Cause: ahead,
			}
		case host.StatefulSet == nil:
			standing.Holds[host] = &topology.Wait{Reason: topology.ForEnsembleStart}
		}
	}
	return standing
}

// removals keeps a removed host running for as long as it is a member.
func (e *ensemble) removals() map[string]lifecycle.Removal {
	removals := map[string]lifecycle.Removal{}
	for _, host := range e.Removed {
		switch isMember := e.next.Member(host.Name) != nil; {
		case isMember && e.Form.Stop:
			removals[host.Name] = lifecycle.Removal{Phase: lifecycle.Paused, Listed: true, Needed: true}
		case isMember:
			removals[host.Name] = lifecycle.Removal{Phase: lifecycle.Queued, Listed: true, Needed: true}
		case e.KeepsStatefulSets() && host.StatefulSet != nil:
			removals[host.Name] = lifecycle.Removal{Phase: lifecycle.Abandoned}
		default:
			removals[host.Name] = lifecycle.Removal{Phase: lifecycle.Stopping}
		}
	}
	return removals
}
