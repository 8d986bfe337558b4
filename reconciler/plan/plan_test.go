package plan_test

import (
	"maps"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
	"github.com/gatehouse-operator/gatehouse/test/fixture"
)

const (
	prefix   = "chi-demo-main-"
	newImage = "container.image=server:26.3"
)

// world is a cluster in memory, in which every write succeeds.
type world struct {
	plan.Input

	written fixture.Manifest
}

func running(edits ...string) *world {
	w := &world{written: fixture.New(engine.ClickHouse)}
	w.Live, w.Owner = plan.Live{}, metav1.OwnerReference{Kind: "ClickHouseInstallation", Name: "demo", UID: "owner", Controller: new(true)}
	w.edit(edits...).next()
	for _, host := range w.Desired.Hosts {
		w.start(host.Host.Name, true)
	}
	return w
}

func (w *world) edit(edits ...string) *world {
	w.written = w.written.With(edits...)
	w.Form, w.Generation = w.written.Form(), w.Generation+1
	w.Desired = render.All(w.Form, render.Facts{})
	return w
}

// start gives a host a pod from its live StatefulSet.
func (w *world) start(host string, ready bool) {
	set := plan.Get[*appsv1.StatefulSet](w.Live, prefix+host)
	pod := &corev1.Pod{ObjectMeta: *set.Spec.Template.ObjectMeta.DeepCopy(), Spec: set.Spec.Template.Spec}
	pod.Name, pod.OwnerReferences = set.Name+"-0", []metav1.OwnerReference{{Controller: new(true)}}
	pod.Labels[appsv1.StatefulSetPodNameLabel] = pod.Name
	if ready {
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	}
	w.Live.Add(pod)
}

func (w *world) pod(host string) *corev1.Pod {
	return plan.Get[*corev1.Pod](w.Live, prefix+host+"-0")
}

// next carries out the creations and updates, and returns the plan that follows.
func (w *world) next() plan.Plan {
	first := plan.Next(w.Input)
	for _, step := range slices.Concat(first.Support, first.Workloads) {
		if step.Action != plan.Patch {
			w.Live.Add(step.Object)
		}
	}
	return plan.Next(w.Input)
}

func (w *world) forget(hosts ...string) {
	maps.DeleteFunc(w.Live, func(key plan.Key, _ client.Object) bool {
		return slices.ContainsFunc(hosts, func(host string) bool { return key.Name == prefix+host || key.Name == prefix+host+"-0" })
	})
}

func deleted(kind string, steps []plan.Step) []string {
	var names []string
	for _, step := range steps {
		if key := plan.KeyOf(step.Object); step.Action == plan.Delete && key.Kind == kind {
			names = append(names, key.Name)
		}
	}
	return names
}

func (w *world) restarts() []string {
	var hosts []string
	for _, name := range deleted("Pod", w.next().Disruptions) {
		hosts = append(hosts, name[len(prefix):len(name)-2])
	}
	return hosts
}

func TestARolloutGoesByCanaryThenByShardsInParallel(t *testing.T) {
	w := running("layout={shardsCount: 4, replicasCount: 2}").edit(newImage)
	var waves [][]string
	for wave := w.restarts(); len(wave) > 0; wave = w.restarts() {
		waves = append(waves, wave)
		for _, host := range wave {
			w.start(host, true)
		}
	}
	NewWithT(t).Expect(waves).To(Equal([][]string{{"0-0"}, {"0-1", "1-0"}, {"1-1", "2-0"}, {"2-1", "3-0"}, {"3-1"}}))
}

func TestGuardsSayWhomTheyHold(t *testing.T) {
	g, w := NewWithT(t), running("layout={shardsCount: 2, replicasCount: 2}").edit(newImage)
	w.start(w.restarts()[0], false)
	g.Expect(w.restarts()).To(BeEmpty())
	g.Expect(w.next().Hosts).To(HaveExactElements(
		HaveField("Ready", false), HaveField("Awaits", HavePrefix("shard availability: "+prefix+"0-0")),
		HaveField("Awaits", HavePrefix("canary: "+prefix+"0-0")), HaveField("Awaits", HavePrefix("canary"))))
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
	w.Desired.Hosts[0].StatefulSet.Spec.Template.Spec.Containers[0].ReadinessProbe.PeriodSeconds++
	g.Expect(plan.Next(w.Input).Workloads).To(ContainElement(HaveField("Action", plan.Apply)))
	g.Expect(w.restarts()).To(BeEmpty())
}

func TestAPodIsRemovedIfItsHostGoesWhileItHasNoStatefulSet(t *testing.T) {
	g, w := NewWithT(t), running("layout.replicasCount=2")
	delete(w.Live, plan.Key{Kind: "StatefulSet", Name: prefix + "0-1"})
	w.pod("0-1").OwnerReferences = nil
	g.Expect(plan.Next(w.Input).Disruptions).To(BeEmpty())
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
		w := running("layout.replicasCount=2").edit("layout.replicasCount=1")
		c.change(w)
		NewWithT(t).Expect(deleted("PersistentVolumeClaim", w.next().Disruptions)).To(BeEmpty(), "%s, while in use", name)
		w.forget("0-1")
		NewWithT(t).Expect(slices.Contains(deleted("PersistentVolumeClaim", w.next().Disruptions), victim)).To(Equal(c.deleted), name)
	}
}
