package integration_test

import (
	"context"
	"fmt"
	"maps"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/altinity"
	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/test/support/altinityfixture"
	"github.com/gatehouse-operator/gatehouse/test/support/harness"
)

func leftBy(s *harness.Space, edits ...string) *altinityfixture.Installation {
	i := altinityfixture.New(altinityfixture.Options{Engine: s.Engine, Namespace: s.Name, Replicas: 3})
	i.Manifest = i.Manifest.With(edits...)
	return i
}

// switchOver has an installation run with no Gatehouse, calls a function, and then starts Gatehouse.
func switchOver(s *harness.Space, i *altinityfixture.Installation, before func()) {
	GinkgoHelper()
	cluster.WithoutReconciler(func() {
		cluster.WithoutWebhook(func() {
			Expect(i.Create(context.Background(), s.API)).To(Succeed())
			Eventually(s.List).WithArguments(&corev1.PodList{}).
				Should(And(HaveLen(i.Replicas), HaveEach(Satisfy(kube.IsReady))))
			before()
		})
	})
	s.Written = i.Manifest.With("metadata.finalizers=")
}

func addresses(s *harness.Space) map[string]string {
	described := map[string]string{}
	for _, object := range s.List(&corev1.ServiceList{}) {
		service := object.(*corev1.Service)
		described[service.Name] = fmt.Sprint(service.UID, service.Spec.ClusterIP, service.Spec.Ports[0].NodePort)
	}
	return described
}

var _ = Describe("A takeover from the Altinity operator", forBothKinds(func(s *harness.Space) {
	var pods, claims, services any
	remember := func() { pods, claims, services = s.Pods(), s.Claims(), addresses(s) }
	expectUnchanged := func() {
		GinkgoHelper()
		Expect([]any{s.Pods(), s.Claims(), addresses(s)}).To(Equal([]any{pods, claims, services}))
	}

	It("restarts nothing, despite mistakes, and leaves no field of the other's", func() {
		switchOver(s, leftBy(s, "layout.replicaCount=5", "claim.reclaimPolicy=", "claim.spec.reclaimPolicy=Retain"),
			remember)
		s.AwaitCompleted()
		expectUnchanged()
		Expect(s.Status()).To(
			And(HaveField("Warnings", ContainElement(ContainSubstring("replicaCount"))), HaveField("Legacy", BeZero())))
		for _, list := range []client.ObjectList{
			&appsv1.StatefulSetList{}, &corev1.ServiceList{}, &corev1.ConfigMapList{},
		} {
			Expect(s.List(list)).To(HaveEach(And(
				HaveField("Labels", Not(HaveKey(s.Engine.Label(altinity.LabelVersion)))),
				HaveField("ManagedFields", Not(ContainElement(HaveField("Manager", altinity.FieldManager)))))))
		}
		Expect(harness.Get[*corev1.ConfigMap](s, "chi-storage-demo")).To(BeNil())
		Expect(s.List(&corev1.PersistentVolumeClaimList{})).
			To(HaveEach(HaveField("Labels", HaveKeyWithValue(s.Engine.Label(engine.LabelReclaimPolicy), "Retain"))))

		By("writing nothing more, also after a restart")
		mark := len(s.Writes())
		cluster.StartReconciler()
		Consistently(s.Writes).Should(HaveLen(mark))

		By("dropping the users' ConfigMap with the last pod that mounts it")
		before := s.Pods()
		s.Converge(newImage)
		Expect(survivors(s, before)()).To(BeZero())
		Eventually(harness.Poll[*corev1.ConfigMap](s, "chi-demo-common-usersd")).Should(BeNil())
		s.Delete()
		Expect(s.Claims()).To(Equal(claims))
	})

	It("finishes a rollout, and spares the host that has had its turn", func() {
		i := leftBy(s, newImage)
		i.Status.Phase = status.InProgress
		altinityfixture.Get[*appsv1.StatefulSet](i,
			"main-0-0").Spec.Template.Spec.Containers[0].Image = "clickhouse/server:26.3"
		var done *corev1.Pod
		switchOver(s, i, func() {
			harness.Patch[*corev1.Pod](s, firstPod, "metadata.labels={"+s.Engine.Label(engine.LabelReady)+": 'no'}")
			done = harness.Get[*corev1.Pod](s, firstPod)
		})
		Eventually(s.Status).Should(HaveField("OperatorVersion", "gatehouse-test"))
		s.AwaitCompleted()
		Expect(s.List(&corev1.PodList{})).
			To(HaveEach(HaveField("Spec.Containers", ConsistOf(HaveField("Image", "clickhouse/server:26.3")))))
		Expect(s.Pods()).To(HaveKeyWithValue(done.Name, done.UID))
		Expect(serves(s, firstPod)).To(BeTrue())
	})

	It("waits while the other runs", func() {
		switchOver(s, leftBy(s), func() {
			remember()
			s.Must("", "run", "rival", "--image=altinity/clickhouse-operator:0.25.6",
				"--labels=app=clickhouse-operator")
		})
		s.AwaitStalled("AltinityRunning", s.Name+"/rival")
		Expect(s.Writes()).To(HaveEach(HaveSuffix("/status")))
		Expect(s.Status().Phase).To(Equal(status.Completed))
		s.Must("", "delete", "pod", "rival")
		s.AwaitCompleted()
		expectUnchanged()

		By("standing back if it writes again from somewhere out of sight")
		common := harness.Get[*corev1.ConfigMap](s, "chi-demo-common-configd")
		common.Data["theirs.xml"] = "<yandex/>"
		Expect(s.API.Update(context.Background(), common, client.FieldOwner(altinity.FieldManager))).To(Succeed())
		s.AwaitStalled("AltinityRunning", "has written the ConfigMap chi-demo-common-configd")
		Expect(harness.Get[*corev1.ConfigMap](s, common.Name).Data).To(HaveKey("theirs.xml"))
	})

	It("touches nothing that it would change, until that is accepted", func() {
		switchOver(s, leftBy(s, newImage), remember)
		s.AwaitStalled("NotAdopted", "would restart, for the pod's containers")
		Expect(s.Writes()).To(HaveEach(ContainSubstring("installations/demo")))
		expectUnchanged()
		before := s.Pods()
		s.Converge("annotations.gatehouse~dev/adopt=anyway")
		Expect(survivors(s, before)()).To(BeZero())
	})
}))

var _ = It("keeps an adopted ClickHouse's secrets, and the users that its pods mount current", func() {
	s := cluster.NewSpace(engine.ClickHouse)
	i := leftBy(s)
	i.Objects = i.Objects[1:]
	var pods any
	switchOver(s, i, func() { pods = s.Pods() })
	s.AwaitStalled("SecretUnreadable", "nothing was touched")
	s.Must("", "create", "secret", "generic", "passwords", "--from-literal=reader="+altinityfixture.ReaderPassword)
	s.AwaitCompleted()
	Expect(harness.Get[*corev1.Secret](s, "demo-main-auto-secret").Data).
		To(HaveKeyWithValue("secret", BeEquivalentTo("OfTheCluster")))

	s.Converge("users.etl/password=x")
	mounted := harness.Get[*corev1.ConfigMap](s, "chi-demo-common-usersd").Data
	Expect(mounted["chop-generated-users.xml"]).To(And(Equal(s.UsersFile()), ContainSubstring("<etl>")))
	Expect(maps.Keys(mounted)).To(HaveEach(HaveSuffix(".xml")), "the credentials stay in the Secret")
	Expect(s.Pods()).To(Equal(pods))
})

var _ = It("keeps the Services that the Altinity operator made for a Keeper's clients", func() {
	s := cluster.NewSpace(engine.Keeper)
	i := leftBy(s)
	forClients := altinityfixture.Get[*corev1.Service](i, "main-0-0").DeepCopy()
	forClients.Name, forClients.Labels[s.Engine.Label(engine.LabelService)] = forClients.Name+"-client", "host-client"
	i.Objects = append(i.Objects, forClients)
	switchOver(s, i, func() {})
	s.AwaitCompleted()
	s.Converge("spec.taskID=later")
	Expect(harness.Get[*corev1.Service](s, forClients.Name)).
		To(And(HaveField("UID", forClients.UID), HaveField("Spec.Ports", ConsistOf(HaveField("Name", "zk")))))
})
