package adopt_test

import (
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/adopt"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
	"github.com/gatehouse-operator/gatehouse/test/support/altinityfixture"
	"github.com/gatehouse-operator/gatehouse/test/support/scenario"
)

// left returns the objects of the Altinity operator's one host, with what the webhook has made of them.
func left(found normalized.FoundHost) *scenario.Scenario {
	installation := altinityfixture.New(altinityfixture.Options{Engine: engine.ClickHouse, Replicas: 1})
	s := scenario.New(installation.Manifest)
	for _, object := range installation.Objects {
		if kube.HasLabels(object, s.Owner.Labels) {
			object.SetOwnerReferences([]metav1.OwnerReference{s.Owner.OwnerReference})
			s.Live.Add(object)
		}
	}
	s.Start("0-0")
	s.Form.Adoption = &normalized.Adoption{
		EditedAt: metav1.NewTime(s.Now.Add(time.Second)),
		Hosts:    map[string]normalized.FoundHost{s.Name("0-0"): found},
	}
	return s
}

func adoptAll(s *scenario.Scenario) (rounds [][]kube.Step) {
	for {
		effects, underWay := adopt.Steps(s.Inputs)
		steps := slices.Concat(effects.Prerequisites, effects.Workloads)
		if !underWay || len(steps) == 0 {
			return rounds
		}
		s.Apply(steps)
		rounds = append(rounds, steps)
	}
}

func TestWhatAnAdoptedHostIsTakenFor(t *testing.T) {
	for name, c := range map[string]struct {
		found    normalized.FoundHost
		outdated bool
		phase    state.Phase
	}{
		"it means what the form says": {found: normalized.FoundHost{Current: true}},
		"it does not":                 {outdated: true},
		"its server has not read the last edit": {
			found: normalized.FoundHost{Current: true, NeedsStart: true}, outdated: true,
		},
		"it has not been given its tables": {
			found: normalized.FoundHost{Current: true, LacksSchema: true}, phase: state.Joining,
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, s := NewWithT(t), left(c.found)
			g.Expect(slices.Concat(adoptAll(s)...)).To(HaveEach(HaveField("Action", kube.Patch)))
			g.Expect(s.StatefulSet("0-0").Spec.UpdateStrategy.Type).To(Equal(appsv1.OnDeleteStatefulSetStrategyType))
			host := s.Decide().Host(s.Name("0-0"))
			g.Expect(host.Outdated).To(Equal(c.outdated))
			g.Expect(host.Stage.Phase).To(Equal(c.phase))
		})
	}
}

func TestTheCommonConfigMapIsAdoptedLast(t *testing.T) {
	g, s := NewWithT(t), left(normalized.FoundHost{Current: true})
	common := ContainElement(HaveField("Object.GetName()", s.Form.Common.ConfigMap))
	g.Expect(adoptAll(s)).To(HaveExactElements(Not(common), common))
}

func TestAStatefulSetThatHasChangedSinceItWasJudgedIsLeftAlone(t *testing.T) {
	g, s := NewWithT(t), left(normalized.FoundHost{Current: true})
	s.StatefulSet("0-0").Generation++
	adoptAll(s)
	unadopted := adopt.Unadopted(s.Form.Engine, s.Owner, s.Live)
	g.Expect(unadopted).To(ConsistOf(s.StatefulSet("0-0"), s.Common()))
	g.Expect(adopt.AreJudged(s.Form, unadopted)).To(BeFalse())
	g.Expect(s.Plan().Hosts).To(BeEmpty())
}
