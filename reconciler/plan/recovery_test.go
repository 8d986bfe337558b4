package plan_test

import (
	"crypto/x509"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan"
	"github.com/gatehouse-operator/gatehouse/test/fixture"
)

func TestANewHostThatCannotBeAskedDoesNotJoin(t *testing.T) {
	g, w := NewWithT(t), running().edit("layout.replicasCount=2")
	w.next()
	w.start("0-1", true)
	w.silence("0-1")
	g.Expect(w.later(time.Minute).Hosts[1].Awaits).To(HavePrefix("its schema"))
	w.start("0-1", true)
	g.Expect(w.later(time.Minute).Hosts[1].Awaits).To(BeEmpty())
}

func TestALostClaimIsNotMadeUpForBeforeTheLossIsRecorded(t *testing.T) {
	g, w := NewWithT(t), running("layout.replicasCount=2")
	claim := plan.Get[*corev1.PersistentVolumeClaim](w.Live, "data-"+prefix+"0-1-0")
	claim.CreationTimestamp, claim.Annotations = metav1.NewTime(w.Now), nil
	w.start("0-1", false)
	g.Expect(w.plan().Support).NotTo(ContainElement(HaveField("Object.GetName()", claim.Name)))
	g.Expect(w.plan().Workloads).To(ContainElement(HaveField("Reason", "DataLost")))
	w.next()
	g.Expect(w.Live[plan.KeyOf(claim)].GetAnnotations()).To(HaveKey(keys.ClaimedBy))
}

func TestAHostWhoseDiskCannotBeCheckedStandsInForNone(t *testing.T) {
	g, w := NewWithT(t), running("layout.replicasCount=2", withKeeper).edit(newImage)
	w.Known = plan.NewKnowledge()
	w.answer = func(task plan.Task, server *plan.Server, result *plan.Result) {
		if task.Pod == prefix+"0-0-0" {
			server.Replicated = 1
		} else if task.Kind == plan.CheckDisk {
			result.Err = "timeout"
		}
	}
	w.pod("0-0").Labels[keys.Role], w.pod("0-1").Labels[keys.Role] = keys.Replica, keys.Primary
	g.Expect(w.restarts()).To(ConsistOf("0-1"), "the one that surely has the data stays")
}

func TestTheRootIsMadeAgainForAServerThatCrashes(t *testing.T) {
	g, w := NewWithT(t), running(withKeeper, "config.zookeeper.root=/demo")
	w.Settled, w.asked = true, nil
	w.start("0-0", false)
	w.next()
	g.Expect(w.tasks(plan.CreateRoot)).To(BeEmpty())
	w.pod("0-0").Status.ContainerStatuses = []corev1.ContainerStatus{{State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}}}
	w.later(time.Minute)
	g.Expect(w.tasks(plan.CreateRoot)).To(HaveLen(1))
}

func TestMembersWithAFailingSidecarKeepTheirQuorum(t *testing.T) {
	g, w := NewWithT(t), runningFrom(fixture.New(engine.Keeper, "layout.replicasCount=3"))
	breakSidecar := func(host string) {
		pod := w.pod(host)
		pod.Status.Conditions = nil
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{
			{Name: pod.Spec.Containers[0].Name, Ready: true, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}, {Name: "sidecar"},
		}
	}
	for _, host := range []string{"0-0", "0-1", "0-2"} {
		breakSidecar(host)
	}
	g.Expect(w.edit(newImage).restarts()).To(ConsistOf("0-1"))
	w.start("0-1", true)
	breakSidecar("0-1")
	g.Expect(w.restarts()).To(BeEmpty(), "the change has not mended it")
	w.start("0-1", true)
	g.Expect(w.restarts()).To(ConsistOf("0-2"))
}

func TestAServerIsRestartedForACertificateOnlyOnce(t *testing.T) {
	g, w := NewWithT(t), running()
	leaf := &x509.Certificate{DNSNames: []string{w.Form.DNSName(prefix + "0-0")}, NotBefore: w.Now.Add(-time.Hour), NotAfter: w.Now.Add(time.Hour)}
	w.Certificates = map[string]plan.Certificate{"own": {Leaf: leaf, Fingerprint: "mounted"}}
	w.edit("spec.tls.secretName=own").next()
	w.start("0-0", true)
	g.Expect(w.next().Hosts[0].Awaits).To(BeEmpty())

	w.Known = plan.NewKnowledge()
	w.answer = func(_ plan.Task, server *plan.Server, _ *plan.Result) { server.Certificate = "another" }
	g.Expect(deleted("Pod", w.later(time.Minute).Disruptions)).To(HaveLen(1))
	w.start("0-0", true)
	next := w.later(time.Minute)
	g.Expect(next.Disruptions).To(BeEmpty())
	g.Expect(next.Problems).To(ConsistOf(HaveField("Reason", status.CertificateProblem)))
}

func TestAShutdownFiresHooksOnlyBeforeIt(t *testing.T) {
	hooks := "[{events: [HostShutdown], sql: {queries: [SELECT 1]}}, {events: [HostUpdate], sql: {queries: [SELECT 2]}}]"
	g, w := NewWithT(t), running("spec.reconcile.host.hooks={pre: "+hooks+", post: "+hooks+"}").edit(newImage)
	w.start(w.restarts()[0], true)
	w.next()
	g.Expect(plan.Get[*appsv1.StatefulSet](w.Live, prefix+"0-0").Annotations[keys.Stage]).To(Equal("{}"))
	g.Expect(w.tasks(plan.RunHook)).To(HaveExactElements(
		HaveField("Detail", HavePrefix("pre hook 1")), HaveField("Detail", HavePrefix("pre hook 2")), HaveField("Detail", HavePrefix("post hook 2"))))
}
