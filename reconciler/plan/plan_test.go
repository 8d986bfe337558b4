package plan_test

import (
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
)

const (
	prefix   = "chi-demo-main-"
	newImage = "container.image=server:26.3"
)

func TestARolloutGoesByCanaryThenByShardsInParallel(t *testing.T) {
	w := running("layout={shardsCount: 4, replicasCount: 2}").edit(newImage)
	var waves [][]string
	for wave := w.restarts(); len(wave) > 0; wave = w.restarts() {
		waves = append(waves, wave)
		for _, host := range wave {
			w.start(host, true)
		}
	}
	NewWithT(t).Expect(waves).To(Equal([][]string{{"0-1"}, {"1-1", "2-1"}, {"0-0", "3-1"}, {"1-0", "2-0"}, {"3-0"}}), "each shard's primary goes last")
}

func TestNewHostsJoinTogetherUnlessOneIsSlow(t *testing.T) {
	g, w := NewWithT(t), running("layout.shardsCount=3").edit("layout.replicasCount=2")
	listedAfter := func(ready ...string) int {
		for _, host := range ready {
			w.start(host, true)
		}
		w.next()
		return len(plan.Steer(w.Situation).Roster.Members)
	}
	g.Expect(listedAfter()).To(Equal(3))
	g.Expect(listedAfter("0-1")).To(Equal(3))
	w.Now = w.Now.Add(5 * time.Second)
	g.Expect(listedAfter("1-1")).To(Equal(4))
	g.Expect(listedAfter("2-1")).To(Equal(6))
}

func TestGuardsSayWhomTheyHold(t *testing.T) {
	g, w := NewWithT(t), running("layout={shardsCount: 2, replicasCount: 2}").edit(newImage)
	w.start(w.restarts()[0], false)
	g.Expect(w.restarts()).To(BeEmpty())
	g.Expect(w.next().Hosts).To(HaveExactElements(
		HaveField("Awaits", HavePrefix("shard availability: "+prefix+"0-1")), HaveField("Ready", false),
		HaveField("Awaits", HavePrefix("canary: "+prefix+"0-1")), HaveField("Awaits", HavePrefix("canary"))))
	g.Expect(plan.Get[*appsv1.StatefulSet](w.Live, prefix+"1-0").Spec.Template.Spec.Containers[0].Image).To(HaveSuffix("25.8"), "an eviction must not spread the change")
}

func TestBrokenPodsGoFirstAndSkipTheGuards(t *testing.T) {
	w := running("layout.replicasCount=3")
	w.start("0-1", false)
	w.start("0-2", false)
	NewWithT(t).Expect(w.edit(newImage).restarts()).To(ConsistOf("0-1", "0-2"))
}

func TestATerminatingPodIsNotHealthy(t *testing.T) {
	w := running("layout.replicasCount=2")
	w.pod("0-1").DeletionTimestamp = new(metav1.Now())
	NewWithT(t).Expect(w.edit(newImage).restarts()).To(BeEmpty())
}

func TestAPodWaitsUntilItsStatefulSetHasSeenTheTemplate(t *testing.T) {
	w := running().edit(newImage)
	w.next()
	plan.Get[*appsv1.StatefulSet](w.Live, prefix+"0-0").Generation = 2
	NewWithT(t).Expect(w.restarts()).To(BeEmpty())
}

func TestAChangeInOurOwnRenderingRestartsNothing(t *testing.T) {
	g, w := NewWithT(t), running()
	w.alter = func(desired *render.Objects) {
		desired.Hosts[0].StatefulSet.Spec.Template.Spec.Containers[0].ReadinessProbe.PeriodSeconds++
	}
	g.Expect(w.plan().Workloads).To(ContainElement(HaveField("Action", plan.Apply)))
	g.Expect(w.restarts()).To(BeEmpty())
}

func TestAPodIsRemovedIfItsHostGoesWhileItHasNoStatefulSet(t *testing.T) {
	g, w := NewWithT(t), running("layout.replicasCount=2")
	delete(w.Live, plan.Key{Kind: "StatefulSet", Name: prefix + "0-1"})
	w.pod("0-1").OwnerReferences = nil
	g.Expect(w.plan().Disruptions).To(BeEmpty())
	g.Expect(deleted("Pod", plan.Deletion{Form: w.Form, Owner: w.Owner, Live: w.Live}.Steps()[0])).To(ConsistOf(prefix + "0-1-0"))
	g.Expect(w.edit("layout.replicasCount=1").restarts()).To(ConsistOf("0-1"))
}

func TestWhichLeftoverClaimsAreDeleted(t *testing.T) {
	const victim, label = "data-" + prefix + "0-1-0", "clickhouse.altinity.com/reclaimPolicy"
	claim := func(w *world, name string) *corev1.PersistentVolumeClaim {
		return plan.Get[*corev1.PersistentVolumeClaim](w.Live, name)
	}
	for name, c := range map[string]struct {
		change  func(*world)
		deleted bool
	}{
		"a replica with a healthy sibling":  {func(*world) {}, true},
		"nothing replicates":                {func(w *world) { w.edit("files=") }, false},
		"the sibling is down":               {func(w *world) { w.start("0-0", false) }, false},
		"it was never bound":                {func(w *world) { w.start("0-0", false); claim(w, victim).Status.Phase = corev1.ClaimPending }, true},
		"the sibling's claim was made anew": {func(w *world) { delete(w.Live, plan.KeyOf(claim(w, "data-"+prefix+"0-0-0"))) }, false},
		"the policy label is missing":       {func(w *world) { delete(claim(w, victim).Labels, label) }, false},
		"another resource used it last":     {func(w *world) { claim(w, victim).Annotations[keys.ClaimedBy] = `{"uid": "earlier"}` }, false},
		"the template now says Retain":      {func(w *world) { w.edit("claim.reclaimPolicy=Retain") }, false},
		"cleanup keeps claims":              {func(w *world) { w.edit("spec.reconcile.cleanup.unknownObjects.pvc=Retain") }, false},
		"the sibling loses its own claim":   {func(w *world) { w.edit("claim.name=store", "refs.dataVolumeClaimTemplate=store") }, false},
		"the shard is gone":                 {func(w *world) { w.edit("layout.shards=[{name: b}]") }, false},
		"the shard is gone, with permission": {func(w *world) {
			w.edit("layout.shards=[{name: b}]", "annotations.gatehouse~dev/allow-data-loss="+prefix+"0-1")
		}, true},
	} {
		w := running("layout.replicasCount=2", "files.no_restart~xml=<clickhouse><zookeeper/></clickhouse>").edit("layout.replicasCount=1")
		c.change(w)
		NewWithT(t).Expect(deleted("PersistentVolumeClaim", w.next().Disruptions)).To(BeEmpty(), "%s, while in use", name)
		w.forget("0-1")
		NewWithT(t).Expect(slices.Contains(deleted("PersistentVolumeClaim", w.next().Disruptions), victim)).To(Equal(c.deleted), name)
	}
}
