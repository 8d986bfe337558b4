package traffic_test

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/reconciler/clickhouse"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/probe"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
	"github.com/gatehouse-operator/gatehouse/test/support/scenario"
)

// routes settles, and returns the role of each pod that the shared Services select.
func routes(s *scenario.Scenario) map[string]string {
	s.Settle()
	roles := map[string]string{}
	for _, pod := range kube.All[*corev1.Pod](s.Live) {
		if kube.IsReady(pod) && pod.Labels[s.Form.Engine.Label(engine.LabelReady)] == engine.Ready {
			roles[s.Short(kube.HostOf(pod))] = pod.Labels[keys.Role]
		}
	}
	return roles
}

func TestWhoServesAndWhoIsPrimary(t *testing.T) {
	type roles = map[string]string
	lagAfterRestart := func(s *scenario.Scenario) {
		s.Edit(scenario.NewImage).Settle()
		s.Start(strings.TrimSuffix(s.Short(scenario.Deleted("Pod", s.Later(time.Minute).Disruptions)[0]), "-0"))
		s.Server("0-1").Status.Lag = time.Hour
	}
	for name, c := range map[string]struct {
		change func(*scenario.Scenario)
		roles  roles
	}{
		"all, at rest": {func(*scenario.Scenario) {}, roles{"0-0": keys.Primary, "0-1": keys.Replica}},
		"a primary that comes back does not take its role again": {func(s *scenario.Scenario) {
			s.StartUnready("0-0")
			s.Settle()
			s.Start("0-0")
		}, roles{"0-0": keys.Replica, "0-1": keys.Primary}},
		"not a host that is drained": {
			func(s *scenario.Scenario) { s.Edit(scenario.NewImage) }, roles{"0-0": keys.Primary},
		},
		"not one that lags after its restart": {lagAfterRestart, roles{"0-0": keys.Primary}},
		"one that lags, rather than none": {func(s *scenario.Scenario) {
			lagAfterRestart(s)
			s.StartUnready("0-0")
		}, roles{"0-1": keys.Primary}},
	} {
		t.Run(name, func(t *testing.T) {
			s := scenario.ClickHouse("layout.replicasCount=2", scenario.WithDrains)
			c.change(s)
			NewWithT(t).Expect(routes(s)).To(Equal(c.roles))
		})
	}
}

func TestWhatADrainWaitsFor(t *testing.T) {
	long := clickhouse.Status{Queries: 1, OldestQuery: 24 * time.Hour}
	for name, c := range map[string]struct {
		status clickhouse.Status
		after  time.Duration
		wait   string
	}{
		"clients, at first":      {wait: "drain: clients to stop using it"},
		"nothing, if it is idle": {after: time.Minute, wait: "its restart"},
		"a query from before":    {long, time.Minute, "drain: its queries to end"},
		"not for ever":           {long, time.Hour, "its restart"},
		"not for those that keep coming": {
			clickhouse.Status{Queries: 1, OldestQuery: time.Second}, time.Minute, "its restart",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := scenario.ClickHouse("layout.replicasCount=2", scenario.WithDrains)
			s.Server("0-1").Status = c.status
			s.Edit(scenario.NewImage).Later(c.after)
			NewWithT(t).Expect(s.Waits()["0-1"]).To(HavePrefix(c.wait))
		})
	}
}

func TestADrainThatIsCalledOffIsUndone(t *testing.T) {
	g, s := NewWithT(t), scenario.ClickHouse("layout.replicasCount=2", scenario.WithDrains)
	s.Server("0-1").Status = clickhouse.Status{Queries: 1, OldestQuery: time.Hour}
	s.Edit(scenario.NewImage).Later(time.Minute)
	g.Expect(s.SentOf(probe.StopListening)).To(ConsistOf("0-1"))
	g.Expect(routes(s.Edit("container.image=clickhouse/server:25.8"))).To(HaveLen(2))
	g.Expect(s.SentOf(probe.StartListening)).To(ConsistOf("0-1"))
	g.Expect(s.Pod("0-1").Annotations).NotTo(HaveKey(state.DrainKey))
}
