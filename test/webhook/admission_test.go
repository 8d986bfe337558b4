package webhook_test

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/test/support/fixture"
	"github.com/gatehouse-operator/gatehouse/test/support/harness"
)

var _ = DescribeTableSubtree("Admission", func(e engine.Engine) {
	var s *harness.Space
	var kind string
	BeforeEach(func() { s, kind = cluster.NewSpace(e), e.Traits().Short })

	It("stores the spec as written, beside its form", func() {
		Expect(s.Apply("cluster.pdbManaged=true", "layout.replicasCount='1'", "claim.reclaimPolicy=retain")).
			To(BeEmpty())
		Expect(s.Resource().Written()).To(Equal(s.Written.Resource().Written()))
		Expect(fixture.FormOf(s.Resource()).Hosts()).To(HaveLen(1))
	})

	It("admits a resource with no spec, or with null sections", func() {
		s.Must(fixture.Empty(e.Traits().Kind.Kind).JSON(), "create", "-f", "-")
		Expect(fixture.FormOf(s.Resource()).Hosts()).To(HaveLen(1))
		s.Must("", "patch", kind, "demo", "--type=json", "-p",
			`[{"op": "add", "path": "/spec/configuration", "value": {"settings": null, "clusters": null}}]`)
		Expect(s.Resource().Form()).Error().NotTo(HaveOccurred())
	})

	It("refuses with every fault and its way out", func() {
		result := s.Try("refs.podTemplate=pods", "container.resource={limits: {cpu: 1}}",
			"claim.spec.resources.requests.storage=10GB")
		Expect(result.Err).To(HaveOccurred())
		Expect(result.Stderr).To(And(ContainSubstring(`did you mean "pod"?`),
			ContainSubstring(`did you mean "resources"?`), ContainSubstring(`did you mean "10Gi"?`)))
	})

	It("discards a form that a client sends", func() {
		s.Apply()
		before := s.Resource()
		s.Must("", "patch", kind, "demo", "--type=merge", "-p", `{"spec": {"normalized": {"stop": true}}}`)
		Expect(s.Resource().Spec).To(MatchJSON(before.Spec))
		Expect(s.Resource().Generation).To(Equal(before.Generation))
	})

	It("previews an update, and refuses the loss of a last copy without consent", func() {
		s.Apply()
		Expect(s.Must(s.Written.With("container.image=server:26.3").JSON(), "apply", "--dry-run=server", "-f", "-")).
			To(ContainSubstring("restarts 1 host"))
		Expect(s.Try("cluster.name=other").Stderr).To(ContainSubstring(s.Expand("allow-data-loss: chi-demo-main-0-0")))
		Expect(s.Apply("cluster.name=other", s.Expand("annotations.gatehouse~dev/allow-data-loss=chi-demo-main-0-0"))).
			To(HavePrefix("Warning: this deletes the data of 1 claim"))
	})

	It("keeps its warnings within what the API server passes on, losses first", func() {
		s.Replicate()
		s.Apply("layout.replicasCount=3")
		edits := []string{"layout.replicasCount=1"}
		for i := range 80 {
			edits = append(edits, fmt.Sprintf("services.%d.name=idle-%[1]d", i))
		}
		lines := strings.Split(strings.TrimSpace(s.Apply(edits...)), "\n")
		Expect(lines[0]).To(ContainSubstring("deletes the data"))
		Expect(lines[len(lines)-1]).To(MatchRegexp(`\d+ more warnings`))
	})

	It("tolerates the faults of a resource that predates it, through a replace and a restore", func() {
		cluster.WithoutWebhook(func() { s.Apply("cluster.templates.replicaServiceTemplate=gone") })
		Expect(s.Apply("spec.taskID=a1")).To(ContainSubstring(`"gone"`))
		s.Must(s.Written.JSON(), "replace", "-f", "-")
		Expect(s.Resource().Annotations).To(HaveKey(keys.ToleratedFaults))
		backup := s.Run("", "get", kind, "demo", "-o", "json").Stdout
		s.Delete()
		Expect(s.Must(backup, "create", "-f", "-")).To(ContainSubstring(`"gone"`))
	})

	It("fails closed in an outage, but lets finalizers and deletions through", func() {
		s.Apply()
		cluster.StopWebhook()
		Expect(s.Try("spec.taskID=a1").Stderr).To(ContainSubstring("failed calling webhook"))
		s.Must("", "patch", kind, "demo", "--type=merge", "-p", `{"metadata": {"finalizers": ["example.com/hold"]}}`)
		s.Must("", "delete", kind, "demo", "--wait=false")
		s.Must("", "patch", kind, "demo", "--type=merge", "-p", `{"metadata": {"finalizers": null}}`)
		Expect(s.Resource()).To(BeNil())
	})
}, Entry("of ClickHouse", engine.ClickHouse), Entry("of Keeper", engine.Keeper))

var _ = Describe("Templates and operator configuration", func() {
	var s *harness.Space
	BeforeEach(func() { s = cluster.NewSpace(engine.ClickHouse) })

	It("are validated", func() {
		Expect(s.Run(fixture.Empty(stored.TemplateKind, "container.imag=x").JSON(), "apply", "-f", "-").Stderr).
			To(ContainSubstring(`did you mean "image"?`))
		Expect(s.Must(fixture.Empty(stored.ConfigurationKind, "spec.logger.v='1'").JSON(), "apply", "-f", "-")).
			To(ContainSubstring("has no effect"))
	})

	It("reach an installation at its next edit, with no restart of the webhook", func(ctx SpecContext) {
		s.Apply("metadata.labels.private=x")
		s.Must(fixture.Empty(stored.TemplateKind, "spec.templating.policy=auto", "settings.timezone=UTC").JSON(),
			"apply", "-f", "-")
		configuration := fixture.Empty(stored.ConfigurationKind, "metadata.namespace=gatehouse-system",
			"spec.label.exclude=[private]").JSON()
		Expect(cluster.Kubectl(ctx, configuration, "apply", "-f", "-").Err).To(Succeed())
		DeferCleanup(func(ctx SpecContext) {
			Expect(cluster.Kubectl(ctx, configuration, "delete", "-f", "-").Err).To(Succeed())
		})

		s.Must(s.Written.JSON(), "replace", "-f", "-")
		Expect(fixture.FormOf(s.Resource())).
			To(And(HaveField("Common.Settings", BeEmpty()), HaveField("Metadata.Labels", HaveLen(1))))
		s.Apply("spec.taskID=a1")
		Expect(fixture.FormOf(s.Resource())).
			To(And(HaveField("Common.Settings", HaveLen(1)), HaveField("Metadata.Labels", BeEmpty())))
	})

	It("deliver values exactly", func() {
		s.Apply("settings={a: 0.001, b: 9007199254740993, c: 'é & <x'}")
		Expect(fixture.FormOf(s.Resource()).Common.Settings).To(HaveExactElements(
			HaveField("Values", ConsistOf("0.001")), HaveField("Values", ConsistOf("9007199254740993")),
			HaveField("Values", ConsistOf("é & <x"))))
	})
})
