package raft_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/reconciler/keeper"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/probe"
	"github.com/gatehouse-operator/gatehouse/test/support/scenario"
)

// members settles, and returns the stored members with their changes.
func members(s *scenario.Scenario) string {
	s.Settle()
	var list []string
	for _, member := range s.Decide().Membership.Members {
		list = append(list, s.Short(member.Name)+string(member.Change))
	}
	return strings.Join(list, " ")
}

func commit(s *scenario.Scenario, id int) {
	host := fmt.Sprint("0-", id)
	s.Start(host)
	s.Committed, s.Server(host).Role = append(s.Committed, id), keeper.Follower
}

func uncommit(s *scenario.Scenario, id int) {
	s.Committed = slices.DeleteFunc(s.Committed, func(other int) bool { return other == id })
	s.Server(fmt.Sprint("0-", id)).Role = keeper.NoRole
}

func stop(s *scenario.Scenario, hosts ...string) {
	for _, host := range hosts {
		s.StartUnready(host)
	}
}

func TestTheFirstChangeThatIsMade(t *testing.T) {
	for name, c := range map[string]struct {
		from, to int
		before   func(*scenario.Scenario)
		members  string
		wait     string
	}{
		"one member joins at a time": {
			from: 3, to: 5, members: "0-0 0-1 0-2 0-3Joining", wait: "the leader to commit the addition of 0-3",
		},
		"one leaves at a time": {
			from: 5, to: 3, members: "0-0 0-1 0-2 0-3 0-4Leaving", wait: "the leader to commit the removal of 0-4",
		},
		"a dead one leaves first": {
			from: 5, to: 3, before: func(s *scenario.Scenario) { stop(s, "0-3") },
			members: "0-0 0-1 0-2 0-3Leaving 0-4", wait: "the leader to commit the removal of 0-3",
		},
		"a leader leaves last": {
			from: 5, to: 3,
			before: func(s *scenario.Scenario) {
				s.Server("0-0").Role, s.Server("0-4").Role = keeper.Follower, keeper.Leader
			},
			members: "0-0 0-1 0-2 0-3Leaving 0-4", wait: "the leader to commit the removal of 0-3",
		},
		"none while a member that stays is down": {
			from: 5, to: 3, before: func(s *scenario.Scenario) { stop(s, "0-1") },
			members: "0-0 0-1 0-2 0-3 0-4", wait: "0-1 to be healthy, before the members change",
		},
		"none while a member does not answer": {
			from: 3, to: 5,
			before:  func(s *scenario.Scenario) { s.Server("0-1").Failing = []probe.Kind{probe.Inspect} },
			members: "0-0 0-1 0-2", wait: "0-1 to be healthy, before the members change",
		},
		"none without a majority": {
			from: 3, to: 5, before: func(s *scenario.Scenario) { stop(s, "0-1", "0-2") },
			members: "0-0 0-1 0-2", wait: "a quorum, without which no member is added or removed (1 of 3 are in one)",
		},
		"none unless the leader lists its members": {
			from: 3, to: 5,
			before:  func(s *scenario.Scenario) { s.Server("0-0").Failing = []probe.Kind{probe.ReadMembers} },
			members: "0-0 0-1 0-2", wait: "the leader to list the members: timeout",
		},
		"none while the leader has a member that we do not": {
			from: 3, to: 5, before: func(s *scenario.Scenario) { s.Committed = append(s.Committed, 9) },
			members: "0-0 0-1 0-2", wait: "the leader to remove the unknown member 9",
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, s := NewWithT(t), scenario.Keeper(c.from)
			if c.before != nil {
				c.before(s)
			}
			s.Edit(fmt.Sprint("layout.replicasCount=", c.to))
			g.Expect(members(s)).To(Equal(c.members))
			g.Expect(s.Words(s.Plan().Waits[0])).To(Equal(c.wait))
		})
	}
}

func TestAHostStartsOnlyInItsTurnToJoin(t *testing.T) {
	g, s := NewWithT(t), scenario.Keeper(3).Edit("layout.replicasCount=5")
	g.Expect(s.Waits()["0-4"]).To(HavePrefix("membership: its turn to join"))
	g.Expect(s.StatefulSet("0-4")).To(BeNil())
	commit(s, 3)
	g.Expect(members(s)).To(Equal("0-0 0-1 0-2 0-3 0-4Joining"))
	commit(s, 4)
	g.Expect(members(s)).To(Equal("0-0 0-1 0-2 0-3 0-4"))
	g.Expect(s.Waits()).To(BeEmpty())
}

func TestAHostStopsOnlyOnceItsRemovalIsCommitted(t *testing.T) {
	g, s := NewWithT(t), scenario.Keeper(5).Edit("layout.replicasCount=3")
	g.Expect(scenario.Deleted("StatefulSet", s.Later(time.Hour).Disruptions)).To(BeEmpty())
	g.Expect(s.Decide().Membership.Attempt).To(Equal(1), "the leader acts only on a change of the file")
	uncommit(s, 4)
	g.Expect(members(s)).To(Equal("0-0 0-1 0-2 0-3Leaving"))
	g.Expect(scenario.Deleted("StatefulSet", s.Plan().Disruptions)).To(ConsistOf(s.Name("0-4")))
}

func TestAJoinerThatIsNoLongerWanted(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(*scenario.Scenario)
		members   string
	}{
		"is kept while the leader may still add it": {func(*scenario.Scenario) {}, "0-0 0-1 0-2 0-3Withdrawn"},
		"goes once the leader has given up": {
			func(s *scenario.Scenario) { s.Later(time.Minute) }, "0-0 0-1 0-2",
		},
		"must leave if it was added after all": {
			func(s *scenario.Scenario) { commit(s, 3) }, "0-0 0-1 0-2 0-3Leaving",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := scenario.Keeper(3)
			s.Edit("layout.replicasCount=5").Settle()
			s.Edit("layout.replicasCount=3").Settle()
			c.meanwhile(s)
			NewWithT(t).Expect(members(s)).To(Equal(c.members))
		})
	}
}

func TestAMemberThatTheLeaderHasLostIsRestartedToJoinAgain(t *testing.T) {
	g, s := NewWithT(t), scenario.Keeper(3)
	s.Later(time.Minute)
	uncommit(s, 2)
	g.Expect(members(s)).To(Equal("0-0 0-1 0-2Joining"))
	g.Expect(s.Restarts()).To(ConsistOf("0-2"))
}

func TestWithoutALeaderALeaverThatIsDownIsListedAgain(t *testing.T) {
	g, s := NewWithT(t), scenario.Keeper(3).Edit("layout.replicasCount=1")
	g.Expect(members(s)).To(Equal("0-0 0-1 0-2Leaving"))
	stop(s, "0-1", "0-2")
	s.Server("0-0").Role = keeper.NoRole
	g.Expect(members(s)).To(Equal("0-0 0-1 0-2"), "it cannot start unless the file lists it")
	g.Expect(s.Later(time.Minute).Problems).To(ConsistOf(HaveField("Reason", status.NoQuorum)))
}

func TestTheStatefulSetsRememberTheMembers(t *testing.T) {
	s := scenario.Keeper(3)
	s.Delete(s.Common())
	s.Edit("layout.replicasCount=5", "spec.stop=true")
	NewWithT(t).Expect(members(s)).To(Equal("0-0 0-1 0-2"))
}
