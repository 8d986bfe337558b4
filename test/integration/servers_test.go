package integration_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/test/support/harness"
)

const (
	secondPod = "chi-demo-main-0-1-0"
	newImage  = "container.image=clickhouse/server:26.3"
)

func tell(s *harness.Space, pod, mark, value string) {
	GinkgoHelper()
	harness.Patch[*corev1.Pod](s, pod, "annotations."+mark+"='"+value+"'")
}

func awaited(s *harness.Space) func() string {
	return func() string { return fmt.Sprint(s.Status().HostsWaiting) }
}

func serves(s *harness.Space, pod string) bool {
	return harness.Get[*corev1.Pod](s, pod).Labels[s.Engine.Label(engine.LabelReady)] == engine.Ready
}

var _ = Describe("What a server says", func() {
	var s *harness.Space
	BeforeEach(func() { s = cluster.NewSpace(engine.ClickHouse) })

	It("holds its restart while it has queries, out of the Services, and only until the limit", func() {
		s.Converge("layout.replicasCount=2")
		Eventually(withRole(s, keys.Replica)).Should(HaveLen(1))
		busy, before := withRole(s, keys.Replica)()[0], s.Pods()
		tell(s, busy, harness.QueriesMark, "1")
		s.Apply(newImage)
		Eventually(awaited(s)).Should(ContainSubstring("drain: its queries to end"))
		Expect(serves(s, busy)).To(BeFalse())
		Consistently(s.Pods).Should(Equal(before))

		s.Converge("spec.reconcile.host.wait.queriesSeconds=1")
		Expect(survivors(s, before)()).To(BeZero())
	})

	It("puts it back into the Services if the change is withdrawn during its drain", func() {
		s.Converge("layout.replicasCount=2")
		before := s.Pods()
		tell(s, firstPod, harness.QueriesMark, "1")
		tell(s, secondPod, harness.QueriesMark, "1")
		s.Apply(newImage)
		Eventually(awaited(s)).Should(ContainSubstring("drain: its queries to end"))
		s.Converge("container.image=clickhouse/server:25.8")
		Expect([]bool{serves(s, firstPod), serves(s, secondPod)}).To(HaveEach(BeTrue()))
		Expect(s.Pods()).To(Equal(before))
	})

	It("has the host that lags restarted first", func() {
		s.Converge("layout.replicasCount=2")
		Eventually(withRole(s, keys.Primary)).Should(HaveLen(1))
		lagging, mark := withRole(s, keys.Primary)()[0], len(s.Writes())
		tell(s, lagging, harness.LagMark, "600")
		s.Converge(newImage)
		Expect(deletions(s.Writes()[mark:], "pods")).To(HaveExactElements(lagging, Not(Equal(lagging))))
	})

	It("keeps the last healthy replica, and names the guard", func() {
		s.Converge("layout.replicas=[{}, {templates: {podTemplate: other}}]",
			"spec.templates.podTemplates.1={name: other, spec: {containers: [{name: clickhouse, image: "+
				"'clickhouse/server:25.8'}]}}")
		before := s.Pods()
		tell(s, secondPod, harness.LagMark, "600")
		s.Apply(newImage)
		Eventually(awaited(s)).Should(
			ContainSubstring("last replica: chi-demo-main-0-1 to be healthy; it waits for replication to catch up"))
		Consistently(s.Pods).Should(Equal(before))
		tell(s, secondPod, harness.LagMark, "0")
		s.AwaitCompleted()
		Expect(survivors(s, before)()).To(Equal(1))
	})

	It("shows in status when it refuses a reload", func() {
		s.Converge()
		before := s.Pods()
		s.Apply("profiles.default/log_comment=" + harness.RefusedWord)
		s.AwaitStalled(status.ConfigurationRefused, "Unknown setting '"+harness.RefusedWord+"'")
		Expect(s.Status().Phase).NotTo(Equal(status.Completed))
		s.Converge("profiles=")
		Expect(s.Pods()).To(Equal(before))
	})

	It("lets hooks run around a restart, and a failed one stop it", func() {
		hooks := func(pre string) string {
			return "spec.reconcile.host.hooks={pre: [{events: [HostUpdate], sql: {queries: [" + pre +
				"]}}], post: [{events: [HostUpdate], sql: {queries: [after]}}]}"
		}
		s.Converge()
		before := s.Pods()
		s.Apply(newImage, hooks(harness.RefusedWord))
		s.AwaitStalled(status.HookFailed, "pre hook 1")
		Expect(s.Pods()).To(Equal(before))
		s.Converge(hooks("before"))
		Expect(cluster.Node.Hooks(s.Name)).To(Equal([]string{firstPod + ": before", firstPod + ": after"}))
	})

	It("has every order and change of phase logged, without the statements", func() {
		log := gbytes.NewBuffer()
		GinkgoWriter.TeeTo(log)
		DeferCleanup(GinkgoWriter.ClearTeeWriters)
		hook := func(query string) string {
			return "spec.reconcile.host.hooks.pre=[{events: [HostUpdate], sql: {queries: [\"" + query + "\"]}}]"
		}
		s.Converge()
		s.Apply(newImage, hook(harness.RefusedWord+" IDENTIFIED BY 'hunter22'"))
		s.AwaitStalled(status.HookFailed, "pre hook 1")
		s.Converge(hook("SELECT 'hunter22'"))
		Expect(log).To(gbytes.Say(`"An order failed".*"order":"run-hook","pod":"` + firstPod + `".*Unknown setting`))
		Expect(log).To(gbytes.Say(`"An order was carried out".*"order":"run-hook"`))
		Expect(log).To(gbytes.Say(`"of":"stage","from":"Serving","to":"Starting"`))
		Expect(log).To(gbytes.Say(`"of":"stage","from":"Starting","to":"Serving"`))
		Expect(string(log.Contents())).NotTo(ContainSubstring("hunter22"))
	})

	It("lets a cluster's hooks run once for each edit", func() {
		s.Converge("layout.shardsCount=2",
			"cluster.reconcile.hooks.post=[{events: [Any], target: AllHosts, sql: {queries: [done]}}]")
		Expect(cluster.Node.Hooks(s.Name)).To(HaveLen(2))
		cluster.StartReconciler()
		s.Converge("spec.taskID=again")
		Expect(cluster.Node.Hooks(s.Name)).To(HaveLen(4))
	})
})

var _ = Describe("A change that fails", func() {
	var s *harness.Space
	BeforeEach(func() { s = cluster.NewSpace(engine.ClickHouse) })

	It("is rolled back on its canary, where onFailure says so", func() {
		s.Converge("layout.replicasCount=2")
		before := s.Pods()
		s.Apply("container.image="+harness.BrokenImage,
			"spec.reconcile.statefulSet.update={onFailure: rollback, timeout: 2}")
		s.AwaitStalled(status.RolledBack, "its last pod template back")
		Eventually(s.Status).Should(HaveField("HostsReady", 2))
		Consistently(survivors(s, before)).Should(Equal(1))
		s.Converge(newImage, "spec.reconcile=")
		Expect(survivors(s, before)()).To(BeZero())
	})

	It("goes on to the other shards, where onFailure says so", func() {
		s.Converge("layout.shardsCount=2")
		before := s.Pods()
		s.Apply("container.image="+harness.BrokenImage,
			"spec.reconcile.statefulSet.update={onFailure: ignore, timeout: 1}")
		Eventually(survivors(s, before)).Should(BeZero())
	})
})

var _ = It("restarts once for each request in spec.restart", func() {
	s := cluster.NewSpace(engine.ClickHouse)
	s.Converge()
	before := s.Pods()
	s.Converge("spec.restart=RollingUpdate")
	Expect(survivors(s, before)()).To(BeZero())
	before = s.Pods()
	s.Converge("users.app/password=x")
	Expect(s.Pods()).To(Equal(before))
	s.Converge("spec.taskID=again")
	Expect(survivors(s, before)()).To(BeZero())
})

var _ = It("gives each replicated shard a disruption budget of its own", func() {
	s := cluster.NewSpace(engine.ClickHouse)
	s.Converge("layout={shardsCount: 2, replicasCount: 2}")
	Expect(s.List(&policyv1.PodDisruptionBudgetList{})).To(ConsistOf(
		HaveField("Spec.Selector.MatchLabels", HaveKeyWithValue(s.Engine.Label(engine.LabelShard), "0")),
		HaveField("Spec.Selector.MatchLabels", HaveKeyWithValue(s.Engine.Label(engine.LabelShard), "1"))))
})
