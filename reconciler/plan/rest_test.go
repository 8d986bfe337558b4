package plan_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/probe"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
	"github.com/gatehouse-operator/gatehouse/test/support/scenario"
)

func TestWhatIsRememberedOfAResourceAtRestChangesNoPlan(t *testing.T) {
	for name, change := range map[string]func(*scenario.Scenario, *render.Facts){
		"an object is edited by hand": func(s *scenario.Scenario, _ *render.Facts) {
			s.Common().Data, s.Common().ResourceVersion = nil, "2"
		},
		"an object is deleted": func(s *scenario.Scenario, _ *render.Facts) {
			s.Delete(kube.All[*corev1.Service](s.Live)[0])
		},
		"a credential is new": func(_ *scenario.Scenario, facts *render.Facts) { facts.Credentials.Reconciler = "new" },
		"a server has its first table": func(s *scenario.Scenario, _ *render.Facts) {
			s.CreateTable("/events", "0-0", "0-1").Now = s.Now.Add(time.Minute)
		},
		"a server has lost its files": func(s *scenario.Scenario, _ *render.Facts) {
			s.Server("0-0").StaleFiles, s.Answers = true, &probe.Cache{}
			s.Now = s.Now.Add(time.Minute)
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, s := NewWithT(t), scenario.ClickHouse("layout.replicasCount=2")
			renderer, drift, facts := render.New(s.Form), kube.NewDriftCache(), render.Facts{}
			atRest := s.Decide().Build(renderer, facts, drift)
			g.Expect(drift.NoDriftIn).NotTo(BeEmpty())
			g.Expect(s.Decide().Build(nil, facts, drift).Hosts).To(Equal(atRest.Hosts), "nothing is rendered")

			change(s, &facts)
			decision := s.Decide()
			afresh := decision.Build(render.New(s.Form), facts, kube.NewDriftCache())
			g.Expect(afresh.Steps).NotTo(BeZero())
			g.Expect(decision.Build(renderer, facts, drift)).To(Equal(afresh))
		})
	}
}
