//go:build e2e

package e2e

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/gatehouse-operator/gatehouse/test/support/rig"
)

var _ = Describe("The webhook", func() {
	It("fails no apply while its certificate is renewed and one of its pods is deleted", func() {
		const edited = `
apiVersion: clickhouse.altinity.com/v1
kind: ClickHouseInstallation
metadata: {name: edited}
spec:
  stop: "yes"
  configuration:
    settings: {max_concurrent_queries: %d}
`
		operator.AwaitRollout(rig.Webhook)
		before := operator.Pods(rig.Webhook.Selector())
		Expect(before).To(HaveLen(2))
		authority := operator.Secret("gatehouse-webhook-tls", "ca.crt")
		applies := rig.NewStream(50*time.Millisecond, func(n int) error {
			_, err := space.TryApply(fmt.Sprintf(edited, 100+n))
			return err
		})
		applies.Await(3)

		By("renewing the certificate")
		renewed := operator.Renew("gatehouse-webhook")
		for _, pod := range before.Names() {
			server := operator.Pod(pod).Port(9443).TLS(authority).Named("gatehouse-webhook." + operator.Name + ".svc")
			Eventually(func(g Gomega) {
				// Any change to a pod makes the kubelet refresh its files now rather than within a minute or two.
				operator.Kubectl("annotate", "--overwrite", "pod", pod,
					"example.com/touched="+time.Now().Format(time.RFC3339Nano))
				g.Expect(server.Certificate()).To(HaveField("SerialNumber", renewed.SerialNumber))
			}).WithPolling(time.Second).Should(Succeed())
		}
		Expect(operator.Pods(rig.Webhook.Selector())).To(Equal(before))
		applies.Await(5)

		// The API server keeps one connection, so only deleting both in turn is sure to hit the pod in use.
		for _, pod := range before.Names() {
			By("deleting " + pod)
			operator.Delete("pod/" + pod)
			operator.AwaitRollout(rig.Webhook)
			applies.Await(5)
		}

		attempts, failures := applies.Stop()
		AddReportEntry("applies", attempts)
		Expect(failures).To(BeEmpty())
		resource, err := space.Resource("chi/edited")
		Expect(err).NotTo(HaveOccurred())
		Expect(resource.Generation).To(BeEquivalentTo(attempts))
		Expect(resource.Form()).NotTo(BeNil())
	})

	It("is not needed to repair or to delete a running installation", func() {
		const running = `
apiVersion: clickhouse.altinity.com/v1
kind: ClickHouseInstallation
metadata: {name: running}
spec:
  useTemplates: [{name: server}, {name: disk}]
  configuration:
    clusters: [{name: main}]
    users: {app/password: secret, app/networks/ip: "::/0"}
`
		space.Apply(running)
		space.Await("chi/running")
		app := space.Service("clickhouse-running").As("app", "secret")
		app.Await("CREATE TABLE IF NOT EXISTS rows (n UInt8) ENGINE = MergeTree ORDER BY n", "")
		app.Query("INSERT INTO rows VALUES (42)")
		before := space.Pods("")

		operator.Stop(rig.Webhook)
		_, err := space.TryApply(running + "  taskID: edited\n")
		Expect(err).To(MatchError(ContainSubstring("failed calling webhook")))

		By("deleting what the installation runs on")
		space.Kubectl("delete", "--wait=false", "service/clickhouse-running", "service/chi-running-main-0-0",
			"configmap/chi-running-common-configd", "secret/chi-running-common-usersd",
			"statefulset/chi-running-main-0-0")
		Eventually(space.Pods).WithArguments("").Should(And(HaveLen(1), Not(Equal(before))))
		app.Await("SELECT n FROM rows", "42")
		space.Await("chi/running")

		By("deleting the installation")
		space.Delete("chi/running")
		Eventually(space.TryKubectl).WithArguments("get", "pods,statefulsets,services,pvc,secrets", "--output", "name").
			Should(Equal("persistentvolumeclaim/data-chi-running-main-0-0-0"))
	})
})
