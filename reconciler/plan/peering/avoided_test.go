package peering_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gatehouse-operator/gatehouse/reconciler/clickhouse"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/probe"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
	"github.com/gatehouse-operator/gatehouse/test/support/scenario"
)

// entriesOf returns the lines of a host in the cluster main.
func entriesOf(s *scenario.Scenario, host string) []string {
	main, _, _ := strings.Cut(s.Common().Data["chop-generated-remote_servers.xml"], "</main>")
	return slices.DeleteFunc(strings.Split(main, "\n"), func(line string) bool {
		return !strings.Contains(strings.ToLower(line), ">"+s.Name(host)+"<")
	})
}

func TestPeersAvoidAHostBeforeItIsRestarted(t *testing.T) {
	avoided := ConsistOf(ContainSubstring("<priority>2</priority>"))
	for name, c := range map[string]struct {
		edits []string
		entry types.GomegaMatcher
	}{
		"by priority": {[]string{"container.image=server:25.8"}, avoided},
		"without priorities, by a name that is far from their own": {
			[]string{"container.image=server:19.17"}, ConsistOf(ContainSubstring(">CHI-DEMO-MAIN-0-1<")),
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			s := scenario.ClickHouse(append(c.edits, "layout.replicasCount=2", scenario.WithDrains)...)
			s.Edit("container.env=[{name: ROLL, value: again}]").Settle()
			g.Expect(entriesOf(s, "0-1")).To(c.entry)
			g.Expect(s.Common().Data).To(ContainElement(MatchRegexp(`(?s)<all-sharded>.*0-1.*</all-sharded>`)))

			s.Server("0-0").StaleFiles, s.Answers = true, &probe.Cache{}
			g.Expect(s.Later(20 * time.Second).Disruptions).To(BeEmpty())
			g.Expect(s.SentOf(probe.StopListening)).To(BeEmpty())
			s.Server("0-0").StaleFiles = false
			g.Expect(scenario.Deleted("Pod", s.Later(15*time.Second).Disruptions)).To(HaveLen(1))

			s.Start("0-1")
			s.Settle()
			g.Expect(entriesOf(s, "0-1")).To(ConsistOf(Not(ContainSubstring("priority"))))
		})
	}
}

func TestOneReloadTellsOfAHostsReturnAndOfItsSiblingsTurn(t *testing.T) {
	g, s := NewWithT(t), scenario.ClickHouse("layout.replicasCount=2", scenario.WithDrains)
	s.Edit(scenario.NewImage).Later(time.Minute)
	g.Expect(s.Restarts()).To(ConsistOf("0-1"))
	s.Start("0-1")
	markers := sets.New(state.MarkerOf(s.Common()))
	for range 5 {
		next := s.Plan()
		s.Apply(slices.Concat(next.Prerequisites, next.Workloads, next.Disruptions))
		markers.Insert(state.MarkerOf(s.Common()))
	}
	g.Expect(entriesOf(s, "0-0")).To(ConsistOf(ContainSubstring("priority")))
	g.Expect(markers).To(HaveLen(2))
}

func TestAPortIsNotClosedUnderAnInsert(t *testing.T) {
	g, s := NewWithT(t), scenario.ClickHouse("layout.replicasCount=2", scenario.WithDrains)
	s.Server("0-1").Status = clickhouse.Status{Queries: 2, Inserts: 1, OldestQuery: time.Hour}
	s.Edit(scenario.NewImage).Later(time.Minute)
	g.Expect(s.SentOf(probe.StopListening)).To(BeEmpty())
	s.Server("0-1").Status.Inserts = 0
	s.Settle()
	g.Expect(s.SentOf(probe.StopListening)).To(ConsistOf("0-1"))
}

func TestARollOfManyHostsReloadsThemOnlyAFewTimes(t *testing.T) {
	g, s := NewWithT(t), scenario.ClickHouse("layout={shardsCount: 20, replicasCount: 2}", scenario.WithDrains)
	s.Edit(scenario.NewImage)
	markers, restarts := sets.New[string](), 0
	for range 40 {
		s.Later(30 * time.Second)
		markers.Insert(state.MarkerOf(s.Common()))
		for _, host := range s.Restarts() {
			g.Expect(entriesOf(s, host)).To(ConsistOf(ContainSubstring("priority")), host)
			s.Start(host)
			restarts++
		}
	}
	g.Expect(restarts).To(Equal(40))
	g.Expect(len(markers)).To(BeNumerically("<=", 5))
	g.Expect(s.Common().Data).NotTo(ContainElement(ContainSubstring("priority>")))
}

func TestPeersAvoidAHostThatIsBeingRebuilt(t *testing.T) {
	s := scenario.ClickHouse("layout.replicasCount=2", scenario.WithDrains, scenario.WithKeeper).
		CreateTable("/events", "0-0", "0-1")
	*s.Server("0-1") = scenario.Server{Listed: true, Status: clickhouse.Status{Fetches: 1, Lag: time.Hour}}
	s.Start("0-1")
	s.Settle()
	NewWithT(t).Expect(entriesOf(s, "0-1")).To(ConsistOf(ContainSubstring("<priority>2</priority>")))
}
