package scalein_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/reconciler/clickhouse"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/lifecycle"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/probe"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
	"github.com/gatehouse-operator/gatehouse/test/support/scenario"
)

const consent = "annotations.gatehouse~dev/allow-data-loss=chi-demo-main-0-1"

// scaledIn has just lost the host 0-1 from its form.
func scaledIn() *scenario.Scenario {
	s := scenario.ClickHouse("layout.replicasCount=2", scenario.WithKeeper)
	return s.CreateTable("/events", "0-0", "0-1").Edit("layout.replicasCount=1")
}

func phaseOf(s *scenario.Scenario) lifecycle.RemovalPhase {
	return s.Plan().Phases[s.Name("0-1")].Removal
}

func TestARemovalGoesThroughItsPhases(t *testing.T) {
	g, s := NewWithT(t), scaledIn()
	s.Server("0-0").Status.Lag = time.Hour
	g.Expect(phaseOf(s)).To(Equal(lifecycle.Queued))

	s.Server("0-0").Status = clickhouse.Status{Fetches: 1, Lag: 5 * time.Second}
	s.Server("0-1").Local = []clickhouse.LocalData{{Kind: clickhouse.Unsent, Table: "shop.all"}}
	s.Later(time.Minute)
	g.Expect(phaseOf(s)).To(Equal(lifecycle.Draining))
	g.Expect(s.Common().Data).NotTo(ContainElement(ContainSubstring(s.Name("0-1"))))

	s.Server("0-1").Local = nil
	g.Expect(phaseOf(s)).To(Equal(lifecycle.Recording))
	s.Settle()
	g.Expect(phaseOf(s)).To(Equal(lifecycle.Replicating))

	s.Server("0-0").Status = clickhouse.Status{}
	g.Expect(phaseOf(s)).To(Equal(lifecycle.Stopping))
	g.Expect(scenario.Deleted("StatefulSet", s.Settle().Disruptions)).To(ConsistOf(s.Name("0-1")))

	s.DeleteWorkload("0-1")
	s.Server("0-0").Failing = []probe.Kind{probe.DropReplicas}
	s.Settle()
	g.Expect(phaseOf(s)).To(Equal(lifecycle.Dropping))

	s.Server("0-0").Failing = nil
	last := s.Later(time.Minute)
	g.Expect(phaseOf(s)).To(Equal(lifecycle.Finished))
	g.Expect(s.SentOf(probe.DropReplicas)).To(HaveEach("0-0: 0-1"))
	g.Expect(scenario.Deleted(normalized.ClaimKind, last.Disruptions)).To(BeEmpty(), "while there is a record")

	s.Apply(last.Disruptions)
	g.Expect(scenario.Deleted(normalized.ClaimKind, s.Settle().Disruptions)).To(ConsistOf(s.Claim("0-1").Name))
}

func TestAHostWhoseClaimIsKeptStillHandsOverItsRows(t *testing.T) {
	for name, c := range map[string]struct {
		change      func(*scenario.Scenario)
		wait, stall string
	}{
		"the survivor cannot be asked": {
			func(s *scenario.Scenario) { s.Unreachable("0-0") },
			"hand-over: 0-0, which cannot be asked, to show that it has the last rows of 0-1", status.RemovalFailed,
		},
		"it does not say what it has yet to send": {
			func(s *scenario.Scenario) { s.Server("0-1").Failing = []probe.Kind{probe.ListHoldings} },
			"data check: 0-1 to list its data: timeout", status.DataAtRisk,
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, s := NewWithT(t), scaledIn().Edit("claim.reclaimPolicy=Retain")
			c.change(s)
			s.Later(time.Hour)
			held := s.Later(time.Hour)
			g.Expect(scenario.Deleted("StatefulSet", held.Disruptions)).To(BeEmpty())
			g.Expect(s.Words(held.Waits[0])).To(Equal(c.wait + ", before 0-1 is removed"))
			g.Expect(held.Problems).To(ConsistOf(HaveField("Reason", c.stall)))
			g.Expect(scenario.Deleted("StatefulSet", s.Edit(consent).Later(time.Hour).Disruptions)).To(HaveLen(1))
		})
	}
}

func TestAHeldRemovalNamesTheLagOfTheSurvivor(t *testing.T) {
	s := scaledIn()
	s.Server("0-0").Status.Lag = 119 * time.Second
	NewWithT(t).Expect(s.Words(s.Settle().Waits[0])).
		To(Equal("0-0 to catch up with its shard, which is over 110 seconds ahead, before 0-1 is removed"))
}

func TestWhereARemovalRests(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*scenario.Scenario)
		phase  lifecycle.RemovalPhase
		stall  string
	}{
		"the resource is stopped": {
			change: func(s *scenario.Scenario) { s.Edit("spec.stop=true") }, phase: lifecycle.Paused,
		},
		"StatefulSets are kept": {
			change: func(s *scenario.Scenario) { s.Edit("spec.reconcile.cleanup.unknownObjects.statefulSet=Retain") },
			phase:  lifecycle.Abandoned,
		},
		"its stage cannot be read": {
			change: func(s *scenario.Scenario) {
				s.StatefulSet("0-1").Annotations[state.StageKey] = `{"kind": "Resting"}`
			},
			phase: lifecycle.Queued,
			stall: status.StateUnreadable,
		},
		"its record cannot be read": {
			change: spoilRecord,
			phase:  lifecycle.Recording,
			stall:  status.StateUnreadable,
		},
		"its record cannot be read, and its pod has gone": {
			change: func(s *scenario.Scenario) {
				spoilRecord(s)
				s.DeleteWorkload("0-1")
			},
			phase: lifecycle.Dropping,
			stall: status.StateUnreadable,
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, s := NewWithT(t), scaledIn()
			c.change(s)
			rest := s.Later(time.Hour)
			g.Expect(phaseOf(s)).To(Equal(c.phase))
			g.Expect(scenario.Deleted("StatefulSet", rest.Disruptions)).To(BeEmpty())
			g.Expect(scenario.Deleted(normalized.ClaimKind, rest.Disruptions)).To(BeEmpty())
			g.Expect(s.SentOf(probe.DropReplicas)).To(BeEmpty())
			if c.stall != "" {
				g.Expect(rest.Problems).To(ConsistOf(HaveField("Reason", c.stall)))
			}
		})
	}
}

func spoilRecord(s *scenario.Scenario) {
	s.Later(time.Minute)
	kube.Get[*corev1.ConfigMap](s.Live, s.Name("0-1")+"-departure").Data["departure.json"] = "{"
}

func TestARemovalCanBeReversed(t *testing.T) {
	g, s := NewWithT(t), scaledIn()
	s.Later(time.Minute)
	back := s.Edit("layout.replicasCount=2").Later(time.Minute)
	g.Expect(scenario.Deleted("ConfigMap", back.Disruptions)).To(ConsistOf(s.Name("0-1") + "-departure"))
	g.Expect(s.Waits()).To(BeEmpty())
	g.Expect(s.SentOf(probe.StartListening)).To(ConsistOf("0-1"))
}

func TestAHostOfARemovedClusterLeavesUnderItsOwnPolicy(t *testing.T) {
	cluster := func(name, zooKeeper string) string {
		hook := "{events: [HostDelete], sql: {queries: [SELECT '" + name + "']}}"
		return "{name: " + name + ", zookeeper: " + zooKeeper + ", reconcile: {host: {hooks: {pre: [" + hook + "]}}}}"
	}
	const own = "{nodes: [{host: zk}], root: /a}"
	for name, c := range map[string]struct {
		zooKeeper string
		drops     []string
	}{
		"the other cluster has the same Keeper": {own, []string{"chi-demo-first-0-0: 0-0"}},
		"it has another":                        {"{nodes: [{host: other}], root: /a}", nil},
		"it has another root":                   {"{nodes: [{host: zk}], root: /b}", nil},
	} {
		t.Run(name, func(t *testing.T) {
			first := cluster("first", c.zooKeeper)
			g, s := NewWithT(t), scenario.ClickHouse("config.clusters=["+first+", "+cluster("main", own)+"]")
			s.CreateTable("/events", "0-0")
			s.Edit("config.clusters=["+first+"]", "annotations.gatehouse~dev/allow-data-loss=chi-demo-main-0-0")
			// A reconciler that has just started knows only what is stored.
			s.Answers = &probe.Cache{}
			s.Later(time.Minute)
			g.Expect(s.SentOf(probe.RunHook)).To(ConsistOf("0-0: SELECT 'main'"))
			s.DeleteWorkload("0-0")
			s.Apply(s.Later(time.Minute).Disruptions)
			g.Expect(s.SentOf(probe.DropReplicas)).To(Equal(c.drops))
			g.Expect(s.Decide().Policies).To(HaveLen(1), "its policy goes with its last record")
		})
	}
}

func TestARemovedShardIsDroppedThroughItsOwnCluster(t *testing.T) {
	clusters := func(shards string) string {
		return "config.clusters=[{name: first, zookeeper: {nodes: [{host: other}]}}, " +
			"{name: main, layout: {shardsCount: " + shards + "}}]"
	}
	s := scenario.ClickHouse(clusters("2"), scenario.WithKeeper).CreateTable("/events", "0-0", "1-0")
	s.Edit(clusters("1"), "annotations.gatehouse~dev/allow-data-loss=chi-demo-main-1-0").Later(time.Minute)
	s.DeleteWorkload("1-0")
	s.Later(time.Minute)
	NewWithT(t).Expect(s.SentOf(probe.DropReplicas)).To(ConsistOf("0-0: 1-0"))
}
