package plan_test

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan"
	"github.com/gatehouse-operator/gatehouse/test/support/scenario"
)

func TestWhichDisruptionsAFreshViewConfirms(t *testing.T) {
	for name, c := range map[string]struct {
		fresh     func(*scenario.Scenario)
		confirmed int
	}{
		"it is the same":            {func(*scenario.Scenario) {}, 1},
		"the sibling has gone down": {func(s *scenario.Scenario) { s.Pod("0-0").Status.Conditions = nil }, 0},
		"the pod is a new one":      {func(s *scenario.Scenario) { s.Pod("0-1").UID = "later" }, 0},
		"a prerequisite is missing": {func(s *scenario.Scenario) { s.Delete(s.Common()) }, 0},
	} {
		t.Run(name, func(t *testing.T) {
			g, s := NewWithT(t), scenario.ClickHouse("layout.replicasCount=2").Edit(scenario.NewImage)
			planned := s.Settle().Disruptions
			g.Expect(planned).To(HaveLen(1))
			s.Live.Add(s.Pod("0-1").DeepCopy())
			c.fresh(s)
			fresh := s.Plan()
			g.Expect(fresh.Confirm(planned)).To(HaveLen(c.confirmed))
		})
	}
}

func TestWhenADeletionLeavesEverythingAlone(t *testing.T) {
	for name, c := range map[string]struct {
		change   func(*plan.Deletion)
		destroys bool
	}{
		"not an ordinary one":      {func(*plan.Deletion) {}, true},
		"it was asked to orphan":   {func(d *plan.Deletion) { d.Orphan = true }, false},
		"the CRD is being deleted": {func(d *plan.Deletion) { d.Uninstall = true }, false},
		"the resource has no form": {func(d *plan.Deletion) { d.Form = nil }, false},
		"a child has lost its reference": {func(d *plan.Deletion) {
			kube.All[*corev1.Service](d.Live)[0].OwnerReferences = nil
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			g, s := NewWithT(t), scenario.ClickHouse("claim.reclaimPolicy=Delete", scenario.WithKeeper)
			deletion := plan.Deletion{Form: s.Form, Owner: s.Owner, Live: s.Live}
			c.change(&deletion)
			_, drops := deletion.Orders()
			g.Expect(drops).To(scenario.OneIf(c.destroys))
			s.Apply(slices.Concat(deletion.Steps()...))
			g.Expect(s.Claim("0-0") == nil).To(Equal(c.destroys))
			g.Expect(s.StatefulSet("0-0") == nil).To(Equal(c.destroys))
		})
	}
}

func TestAnUninstallTakesOnlyOurOwnerReferenceAway(t *testing.T) {
	g, s := NewWithT(t), scenario.ClickHouse()
	other := metav1.OwnerReference{Kind: "Application", UID: "other"}
	s.Common().OwnerReferences = append(s.Common().OwnerReferences, other)
	s.Apply(plan.Deletion{Form: s.Form, Owner: s.Owner, Live: s.Live, Uninstall: true}.Steps()[0])
	g.Expect(s.Common().OwnerReferences).To(ConsistOf(other))
	g.Expect(s.StatefulSet("0-0").OwnerReferences).To(BeEmpty())
}
