package probe_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/gatehouse-operator/gatehouse/reconciler/plan/probe"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
	"github.com/gatehouse-operator/gatehouse/test/support/scenario"
)

func TestTheZeroAnswerIsPendingAndNeverKnown(t *testing.T) {
	g := NewWithT(t)
	var answer probe.Answer[probe.Done]
	g.Expect(answer.IsKnown()).To(BeFalse())
	g.Expect(answer.Await(topology.Wait{Reason: topology.ForAnswer}).IsPending()).To(BeTrue())
}

func TestWhenARequestIsSentAgain(t *testing.T) {
	question := func(round probe.Round) { round.Ask.ListReplicas(round.Hosts[0]) }
	order := func(round probe.Round) { round.Ask.StopListening(round.Hosts[0]) }
	nothing := func(*scenario.Scenario) {}
	for name, c := range map[string]struct {
		request   func(probe.Round)
		fails     bool
		meanwhile func(*scenario.Scenario)
		again     bool
	}{
		"a question, in every reconcile":    {request: question, meanwhile: nothing, again: true},
		"not an order that has been obeyed": {request: order, meanwhile: nothing},
		"that order, to a new server": {
			request: order, meanwhile: func(s *scenario.Scenario) { s.Start("0-0") }, again: true,
		},
		"not one that has only just failed": {request: order, fails: true, meanwhile: nothing},
		"one that failed a while ago": {
			request: order, fails: true,
			meanwhile: func(s *scenario.Scenario) { s.Now = s.Now.Add(time.Second) }, again: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, s := NewWithT(t), scenario.ClickHouse()
			if c.fails {
				s.Server("0-0").Failing = []probe.Kind{probe.StopListening}
			}
			round := s.Decide().Round
			c.request(round)
			c.request(round)
			g.Expect(round.Ask.Requests()).To(HaveLen(1))
			s.Send(round.Ask.Requests())

			c.meanwhile(s)
			round = s.Decide().Round
			c.request(round)
			g.Expect(round.Ask.Requests()).To(scenario.OneIf(c.again))
		})
	}
}

func TestNoOrderIsSentWhileItMayRestOnAGuess(t *testing.T) {
	round := scenario.ClickHouse().Decide().Round
	round.Ask.StopListening(round.Hosts[0])
	round.Ask.Inspect(round.Hosts[0])
	NewWithT(t).Expect(round.Ask.Requests()).To(ConsistOf(HaveField("Kind", probe.Inspect)))
}
