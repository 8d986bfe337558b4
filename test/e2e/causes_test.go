//go:build e2e

package e2e

import (
	"fmt"
	"os/exec"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/gatehouse-operator/gatehouse/api/status"
)

// single is an installation of one host on a claim of a class, with more YAML for its container.
func single(class, container string) string {
	return fmt.Sprintf(`
apiVersion: clickhouse.altinity.com/v1
kind: ClickHouseInstallation
metadata: {name: shop}
spec:
  useTemplates: [{name: server}, {name: disk}]
  configuration:
    users: {app/password: secret, app/networks/ip: "::/0"}
    clusters: [{name: main}]
  templates:
    volumeClaimTemplates: [{name: data, spec: {storageClassName: %s}}]
    podTemplates: [{name: server, spec: {containers: [{name: clickhouse, %s}]}}]
`, class, container)
}

var _ = Describe("Status names", func() {
	It("a storage class that does not exist, and the claim follows its correction", func() {
		space.Apply(single("gp33", ""))
		awaitStalled(status.ClaimProblem, "the storage class gp33, which does not exist")
		space.Apply(single("null", ""))
		space.Await("chi/shop")
		Expect(space.Resource("chi/shop")).To(HaveField("Status.Errors", BeEmpty()))
		Expect(warningEvents()).NotTo(ContainSubstring("has lost its data"))
	})

	It("what a server wrote before it crashed, less its secrets", func() {
		space.Kubectl("create", "secret", "generic", "own", "--from-literal", "word=open-sesame")
		space.Apply(single("null", `command: [sh, -c, 'echo no such disk $WORD; exit 7'], `+
			`env: [{name: WORD, valueFrom: {secretKeyRef: {name: own, key: word}}}]`))
		awaitStalled(status.PodFailing, "exit code 7), after it wrote: no such disk [hidden]")
	})

	It("Pod Security and a quota, and keeps the only pod", Label("ci"), func() {
		memory := func(size string) string { return single("null", "resources: {requests: {memory: "+size+"}}") }
		space.Apply(memory("64Mi"))
		space.Await("chi/shop")
		before := space.Pods("")
		space.Apply(single("null", "ports: [{name: own, containerPort: 9999, hostPort: 9999}]"))
		awaitStalled(status.PodForbidden, "violates PodSecurity")

		space.Kubectl("create", "quota", "team", "--hard", "requests.memory=100Mi,pods=1")
		space.Kubectl("wait", "quota/team", "--for", "jsonpath={.status.used.pods}=1")
		space.Apply(memory("128Mi"))
		awaitStalled(status.PodForbidden, "exceeded quota")
		Expect(space.Pods("")).To(Equal(before))
		Expect(throughService().Login()).To(Succeed())

		By("asking for what fits once the old pod has gone")
		space.Apply(memory("96Mi"))
		space.Await("chi/shop")
		Expect(replaced(servers, before)()).To(Equal(1))
	})
})

var _ = It("keeps a Keeper that is in use, and lets both go together", Label("ci"), func() {
	s := &shop{members: 1, shards: 1, replicas: 1}
	s.open()
	deletion := exec.CommandContext(GinkgoT().Context(), "kubectl", "--namespace", space.Name,
		"delete", "chk/shop", "--wait=false")
	Expect(deletion.CombinedOutput()).To(ContainSubstring("this Keeper is used by " + space.Name + "/shop"))
	Eventually(conditionOf("chk/shop", status.Stalled)).
		Should(And(HavePrefix("True KeeperInUse"), ContainSubstring(space.Name+"/shop")))
	throughService().Query("INSERT INTO `my shop`.rows VALUES (1)")
	space.Delete("chi/shop", "chk/shop")
	Eventually(space.Pods).WithArguments("").Should(BeEmpty())
})
