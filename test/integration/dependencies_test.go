package integration_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/test/support/fixture"
	"github.com/gatehouse-operator/gatehouse/test/support/harness"
)

var _ = Describe("An installation", func() {
	var s *harness.Space
	BeforeEach(func() { s = cluster.NewSpace(engine.ClickHouse) })

	It("waits for its template, shows a refusal, and starts once the template is right", func() {
		s.Apply("spec.useTemplates=[{name: demo}]", "refs.hostTemplate=theirs")
		s.AwaitStalled("TemplateMissing", "demo")
		s.Must(fixture.Empty(stored.TemplateKind, "spec.templates.hostTemplates=[{name: thiers}]").JSON(),
			"apply", "-f", "-")
		s.AwaitStalled("ReadmissionRefused", `did you mean "thiers"?`)
		Expect(s.Pods()).To(BeEmpty())
		s.Must(fixture.Empty(stored.TemplateKind, "spec.templates.hostTemplates=[{name: theirs}]").JSON(),
			"apply", "-f", "-")
		s.AwaitCompleted()
		Expect(s.Status().UsedTemplates).To(ConsistOf(HaveField("Name", "demo")))
	})

	It("is readmitted if it predates the webhook, and held if it cannot work", func() {
		broken := cluster.NewSpace(engine.ClickHouse)
		cluster.WithoutReconciler(func() {
			cluster.WithoutWebhook(func() {
				s.Apply("spec.sotp=yes")
				broken.Apply("claim.spec.resources.requests.storage=10GB")
			})
		})
		s.AwaitCompleted()
		Expect(s.Status().Warnings).To(ConsistOf(ContainSubstring("spec.sotp")))
		broken.AwaitStalled("InvalidSpec", "10GB")
		broken.Converge("claim.spec.resources.requests.storage=10Gi")
	})

	It("follows the Keeper that it refers to, without a restart", func() {
		file := func() string {
			return harness.Get[*corev1.ConfigMap](s,
				"chi-demo-deploy-confd-main-0-0").Data["chop-generated-zookeeper.xml"]
		}
		Expect(s.Apply("config.zookeeper.keeper.name=demo")).To(ContainSubstring(`no Keeper "demo"`))
		s.AwaitStalled("KeeperMissing", "demo")
		Eventually(s.Pods).Should(HaveKey(firstPod))
		pod := s.Pods()[firstPod]
		s.Must(fixture.New(engine.Keeper, "layout.replicasCount=3", "settings.keeper_server/tcp_port=9181").JSON(),
			"apply", "-f", "-")
		Eventually(file).Should(And(ContainSubstring("chk-demo-main-0-2."+s.Name+".svc"), ContainSubstring("9181")))
		s.AwaitCompleted()
		Expect(s.Pods()).To(HaveKeyWithValue(firstPod, pod))
	})
})
