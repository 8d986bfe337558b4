package raft_test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/reconciler/keeper"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/probe"
	"github.com/gatehouse-operator/gatehouse/reconciler/report"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
	"github.com/gatehouse-operator/gatehouse/test/support/fixture"
	"github.com/gatehouse-operator/gatehouse/test/support/scenario"
)

const (
	withoutClaims = "spec.defaults.templates.dataVolumeClaimTemplate="
	fromFirst     = "annotations.gatehouse~dev/recover-from=chk-demo-main-0-0"
)

func loseDisks(s *scenario.Scenario, hosts ...string) {
	for _, host := range hosts {
		if claim := s.Claim(host); claim != nil {
			s.Delete(claim)
		}
		s.StartUnready(host)
		s.Server(host).Role = keeper.NoRole
	}
}

// mayStart settles, and reports whether nothing then keeps a host's pod from being scheduled.
func mayStart(s *scenario.Scenario, host string) bool {
	s.Settle()
	spec := &s.Pod(host).Spec
	return !kube.IsGated(spec) && (len(kube.ClaimsIn(spec)) == 0 || s.Claim(host) != nil)
}

func stall(s *scenario.Scenario) string {
	problems := s.Settle().Problems
	if len(problems) == 0 {
		return ""
	}
	return problems[0].Reason + ": " + s.Short(report.Message(problems[0]))
}

func lossesTold(steps ...kube.Step) (messages []string) {
	for _, step := range steps {
		if step.Loss {
			messages = append(messages, step.Message)
		}
	}
	return messages
}

func TestAMemberWithoutDataStartsOnlyWhereItCannotOutvote(t *testing.T) {
	leaderless := func(s *scenario.Scenario) { s.Server("0-0").Role = keeper.NoRole }
	for name, c := range map[string]struct {
		members int
		lost    []string
		others  func(*scenario.Scenario)
		starts  bool
		stall   string
	}{
		"one of three": {members: 3, lost: []string{"0-2"}, starts: true},
		"two of five":  {members: 5, lost: []string{"0-1", "0-2"}, starts: true},
		"one of two":   {members: 2, lost: []string{"0-1"}, others: leaderless, starts: true},
		"all":          {members: 3, lost: []string{"0-0", "0-1", "0-2"}, starts: true},
		"not while another is behind": {
			members: 3, lost: []string{"0-2"},
			others: func(s *scenario.Scenario) { s.Server("0-0").Log = &keeper.Log{Committed: 9000} },
		},
		"not while another is down": {
			members: 3, lost: []string{"0-2"},
			others: func(s *scenario.Scenario) { stop(s, "0-1"); leaderless(s) },
		},
		"not two of three": {
			members: 3, lost: []string{"0-1", "0-2"}, others: leaderless,
			stall: "NoQuorum: only 1 of 3 members still have their data",
		},
	} {
		for _, storage := range [][]string{nil, {withoutClaims}} {
			t.Run(fmt.Sprint(name, storage), func(t *testing.T) {
				g, s := NewWithT(t), scenario.Keeper(c.members, storage...)
				g.Expect(s.StatefulSet("0-0").Spec.VolumeClaimTemplates).To(BeEmpty(), "it would replace a claim")
				loseDisks(s, c.lost...)
				if c.others != nil {
					c.others(s)
				}
				for _, host := range c.lost {
					g.Expect(mayStart(s, host)).To(Equal(c.starts))
				}
				g.Expect(stall(s)).To(HavePrefix(c.stall))
			})
		}
	}
}

func TestAPodFromACacheThatLagsDoesNotPassForALostClaim(t *testing.T) {
	s := scenario.Keeper(3)
	loseDisks(s, "0-2")
	s.Delete(s.Claim("0-1"))
	s.Server("0-0").Role, s.Server("0-1").Failing = keeper.NoRole, []probe.Kind{probe.Inspect}
	NewWithT(t).Expect(mayStart(s, "0-1")).To(BeFalse())
}

func TestALossOfDataIsTold(t *testing.T) {
	g, s := NewWithT(t), scenario.Keeper(3)
	loseDisks(s, "0-2")
	g.Expect(lossesTold(s.Plan().Prerequisites...)).To(ConsistOf(HavePrefix(s.Name("0-2") + " has no claim with data")))
	loseDisks(s, "0-0", "0-1")
	g.Expect(lossesTold(s.Plan().Prerequisites...)).To(ConsistOf(HavePrefix("No member has any data left")))
}

func TestAnEnsembleIsRecoveredFromItsSurvivorAtTheUsersWord(t *testing.T) {
	g, s := NewWithT(t), scenario.Keeper(3)
	loseDisks(s, "0-1", "0-2")
	s.Server("0-0").Role = keeper.NoRole
	s.Later(time.Hour)
	g.Expect(stall(s)).To(ContainSubstring("gatehouse.dev/recover-from=0-0"))
	g.Expect(stall(s.Edit("annotations.gatehouse~dev/recover-from=chk-demo-main-0-1"))).
		To(ContainSubstring("names 0-1, which is no member that has data"))
	g.Expect(s.SentOf(probe.ForceRecovery)).To(BeEmpty())

	g.Expect(members(s.Edit(fromFirst))).To(Equal("0-0"))
	g.Expect(raftFile(s)).To(ContainSubstring("force_recovery"))
	g.Expect(s.Restarts()).To(ConsistOf("0-0"), "it reads that at its start")
	s.Later(time.Hour)
	g.Expect(s.SentOf(probe.ForceRecovery)).To(BeEmpty())
	g.Expect(mayStart(s, "0-1")).To(BeFalse())
	s.Start("0-0")

	s.Committed, s.Server("0-0").Role = s.Committed[:1], keeper.Leader
	g.Expect(members(s)).To(Equal("0-0 0-1Starting"))
	g.Expect(mayStart(s, "0-1")).To(BeTrue())
	g.Expect(mayStart(s, "0-2")).To(BeFalse())
}

func TestASurvivorWithoutAClaimIsToldOnceAndOnlyWhenItHasItsFile(t *testing.T) {
	g, s := NewWithT(t), scenario.Keeper(3, withoutClaims)
	loseDisks(s, "0-1", "0-2")
	s.Server("0-0").Role = keeper.NoRole
	s.Later(time.Minute)
	g.Expect(s.Edit(fromFirst).Restarts()).To(BeEmpty())
	s.Later(90 * time.Second)
	g.Expect(s.SentOf(probe.ForceRecovery)).To(BeEmpty())
	s.Later(time.Minute)
	s.Later(time.Minute)
	g.Expect(s.SentOf(probe.ForceRecovery)).To(Equal([]string{"0-0"}))
}

func TestNoMemberStartsEmptyByItselfOnItsWayToAClaim(t *testing.T) {
	g, s := NewWithT(t), scenario.Keeper(3, withoutClaims)
	g.Expect(s.Edit("spec.defaults.templates.dataVolumeClaimTemplate=data").Restarts()).To(HaveLen(1))
	g.Expect(kube.All[*corev1.PersistentVolumeClaim](s.Live)).To(BeEmpty())
	loseDisks(s, "0-1")
	g.Expect(mayStart(s, "0-1")).To(BeTrue())
	s.StartUnready("0-2")
	s.Server("0-2").Role, s.Server("0-0").Role = keeper.NoRole, keeper.NoRole
	g.Expect(mayStart(s, "0-2")).To(BeFalse())
}

func TestAFollowerHasDataOnlyOnceItHasCommittedSome(t *testing.T) {
	g, s := NewWithT(t), scenario.Keeper(3)
	loseDisks(s, "0-2")
	s.Settle()
	s.Start("0-2")
	s.Server("0-2").Role, s.Server("0-2").Log = keeper.Follower, &keeper.Log{}
	s.Later(time.Minute)
	g.Expect(state.DiskOf(s.Claim("0-2")).Content).To(Equal(state.NoLog))
	s.Server("0-2").Log = nil
	s.Later(time.Minute)
	g.Expect(state.DiskOf(s.Claim("0-2")).Content).To(Equal(state.SomeLog))
}

func TestAKeeperThatIsMadeAgainStoppedStartsLater(t *testing.T) {
	s := madeAgain(scenario.Keeper(3), 1)
	s.Edit("spec.stop=yes").Settle()
	NewWithT(t).Expect(stall(s.Edit("spec.stop=no"))).To(BeEmpty())
}

func TestAnEnsembleThatShrinksBeforeItsFirstQuorumDoesWithoutLostFounders(t *testing.T) {
	g, s := NewWithT(t), scenario.New(fixture.New(engine.Keeper, "layout.replicasCount=2"))
	s.Settle()
	s.StartWaiting("0-0")
	s.Edit("layout.replicasCount=1").Later(time.Minute)
	g.Expect(s.Membership().Members).To(HaveLen(2), "the other may yet start")
	s.Delete(s.Claim("0-1"))
	s.Later(time.Minute)
	g.Expect(s.Membership()).To(And(HaveField("Members", HaveLen(1)), HaveField("Forced", true)))
}

func TestAnOnlyMemberThatWillNotLeadCanBeRecoveredFrom(t *testing.T) {
	s := scenario.New(fixture.New(engine.Keeper))
	s.Settle()
	s.StartWaiting("0-0")
	s.Later(time.Minute)
	NewWithT(t).Expect(s.Later(10 * time.Minute).Problems).
		To(ContainElement(HaveField("Message", ContainSubstring(keys.RecoverFrom+"="+s.Name("0-0")))))
}

func TestARequestActsOnNoLaterLoss(t *testing.T) {
	g, s := NewWithT(t), scenario.Keeper(3)
	g.Expect(members(s.Edit(fromFirst))).To(Equal("0-0 0-1 0-2"))
	loseDisks(s, "0-1", "0-2")
	s.Server("0-0").Role = keeper.NoRole
	s.Later(time.Hour)
	g.Expect(stall(s)).To(ContainSubstring("remove the annotation that you set before, and then"))
	g.Expect(members(s)).To(Equal("0-0 0-1 0-2"))
}

func TestAnotherSurvivorIsStoppedAndDoesNotJoinWithItsOldData(t *testing.T) {
	g, s := NewWithT(t), scenario.Keeper(5)
	loseDisks(s, "0-2", "0-3", "0-4")
	s.Server("0-0").Role, s.Server("0-1").Role = keeper.NoRole, keeper.NoRole
	s.Later(time.Minute)
	g.Expect(s.Edit(fromFirst).Restarts()).To(ConsistOf("0-0"), "the recovery may yet fail")

	s.Committed, s.Server("0-0").Role = s.Committed[:1], keeper.Leader
	g.Expect(s.Restarts()).To(ContainElement("0-1"))
	stop(s, "0-1")
	for _, host := range []string{"0-2", "0-3", "0-4"} {
		s.Later(time.Second)
		join(s, host)
	}
	g.Expect(stall(s)).To(HavePrefix("ClaimProblem: the claim data-0-1-0 has data from before the ensemble was"))
	loseDisks(s, "0-1")
	g.Expect(members(s)).To(HaveSuffix("0-1Starting"))
}

func TestMembersThatAreOnlyAwayAreNotGivenUpAtOnce(t *testing.T) {
	g, s := NewWithT(t), scenario.Keeper(3)
	stop(s, "0-1", "0-2")
	s.Server("0-0").Role = keeper.NoRole
	g.Expect(stall(s)).To(BeEmpty())
	g.Expect(s.Later(time.Hour).Problems).To(ConsistOf(HaveField("Reason", status.NoQuorum)))
	g.Expect(members(s.Edit(fromFirst))).To(Equal("0-0 0-1 0-2"))
	s.Later(time.Minute)
	g.Expect(members(s)).To(Equal("0-0"))
}

// madeAgain deletes a Keeper, and returns another with its claims.
func madeAgain(s *scenario.Scenario, count int) *scenario.Scenario {
	s.Apply(plan.Deletion{Form: s.Form, Owner: s.Owner, Live: s.Live}.Steps()[0])
	claims := kube.All[*corev1.PersistentVolumeClaim](s.Live)
	clear(s.Live)
	for _, claim := range claims {
		s.Live.Add(claim)
	}
	s.Owner.UID = "next"
	return s.Edit(fmt.Sprint("layout.replicasCount=", count))
}

func TestAKeeperThatIsMadeAgainStartsFromItsClaims(t *testing.T) {
	for _, c := range []struct {
		from, to int
		members  string
		forced   bool
	}{
		{1, 3, "0-0", false}, {3, 3, "0-0 0-1 0-2", false}, {3, 5, "0-0 0-1 0-2", false},
		{5, 3, "0-0 0-1 0-2 0-3 0-4", false}, {3, 1, "0-0", true}, {5, 1, "0-0", true},
	} {
		t.Run(fmt.Sprint(c.from, " as ", c.to), func(t *testing.T) {
			g, s := NewWithT(t), madeAgain(scenario.Keeper(c.from), c.to)
			g.Expect(members(s)).To(Equal(c.members))
			g.Expect(s.Membership().Forced).To(Equal(c.forced))
			g.Expect(stall(s)).To(BeEmpty())
		})
	}
}

func TestAClaimThatMayBeBehindIsNotStartedFromAlone(t *testing.T) {
	s := scenario.Keeper(3)
	stop(s, "0-0")
	NewWithT(t).Expect(stall(madeAgain(s, 1))).To(ContainSubstring("has no quorum without 0-1, 0-2"))
}

func TestAClaimRemembersItsMembersID(t *testing.T) {
	s := scenario.Keeper(1)
	membership := s.Membership()
	membership.Members[0].ID, s.Committed[0].ID = 7, 7
	s.Common().Annotations[state.MembershipKey] = membership.Encode()
	s.Settle()
	NewWithT(t).Expect(raftFile(madeAgain(s, 3))).To(ContainSubstring("<id>7</id>"))
}

func TestClaimsOfUnknownOriginFoundTheEnsemble(t *testing.T) {
	s := madeAgain(scenario.Keeper(1), 3)
	delete(s.Claim("0-0").Annotations, state.DiskKey)
	NewWithT(t).Expect(members(s)).To(Equal("0-0"))
}
