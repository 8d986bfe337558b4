//go:build e2e

package e2e

import (
	"crypto/sha256"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/gatehouse-operator/gatehouse/test/support/rig"
)

var _ = Describe("Users", func() {
	const (
		service = "clickhouse-people"
		pod     = "chi-people-main-0-0-0"
		people  = `
apiVersion: clickhouse.altinity.com/v1
kind: ClickHouseInstallation
metadata: {name: people}
spec:
  useTemplates: [{name: server}]
  configuration:
    clusters: [{name: main}]
    users:`
	)

	It("lose the networks, passwords and accounts that leave the manifest", Label("ci"), func() {
		// A forwarded port would arrive from loopback, which every user may use.
		login := func(from, host, user, password string) error {
			_, err := space.Exec(from, "clickhouse-client", "--host", host, "--user", user, "--password="+password,
				"--query", "SELECT 1")
			return err
		}
		local := func(user, password string) error { return login(pod, "127.0.0.1", user, password) }
		space.Apply(people + `
      probe/password: spring
      probe/networks/ip: "::/0"
      guest/password: weekend
`)
		visitor := space.Visitor()
		space.Await("chi/people")
		Eventually(login).WithArguments(visitor, service, "probe", "spring").Should(Succeed())
		Expect(local("guest", "weekend")).To(Succeed())
		Expect(space.Exec(pod, "clickhouse-client", "--host", "127.0.0.1", "--query", "SELECT 1")).To(Equal("1"))
		before := space.Pods("")

		space.Apply(people + fmt.Sprintf(`
      probe/password: autumn
      probe/networks/host_regexp: \.metrics\.svc\.
      default/password_sha256_hex: %x
`, sha256.Sum256([]byte("winter"))))
		space.Await("chi/people")
		Eventually(local).WithArguments("probe", "autumn").Should(Succeed())
		Expect(local("probe", "spring")).To(rig.BeDenied())
		Expect(login(visitor, service, "probe", "autumn")).To(rig.BeDenied())
		Expect(local("guest", "weekend")).To(rig.BeDenied())
		Expect(local("default", "winter")).To(Succeed())
		Expect(space.Pod(pod).Login()).To(rig.BeDenied())
		Expect(space.Pods("")).To(Equal(before))
	})

	It("follow a password that is rotated in its Secret, with no restart", Label("ci"), func() {
		//nolint:gosec // It has no value yet.
		const secret = `{apiVersion: v1, kind: Secret, metadata: {name: passwords}, stringData: {app: %s}}`
		space.Apply(fmt.Sprintf(secret, "monday"))
		space.Apply(people + `
      app/networks/ip: "::/0"
      app/password:
        valueFrom:
          secretKeyRef: {name: passwords, key: app}
`)
		space.Await("chi/people")
		monday, tuesday := space.Service(service).As("app", "monday"), space.Service(service).As("app", "tuesday")
		// A Memory table does not survive a restart of the server, even one inside its container.
		monday.Await("CREATE TABLE IF NOT EXISTS witness (n UInt8) ENGINE = Memory", "")
		monday.Query("INSERT INTO witness VALUES (7)")
		Expect(tuesday.Login()).To(rig.BeDenied())
		before := space.Pods("")

		space.Apply(fmt.Sprintf(secret, "tuesday"))
		By("waiting for the new password", func() { Eventually(tuesday.Login).Should(Succeed()) })
		Expect(monday.Login()).To(rig.BeDenied())
		space.Await("chi/people")
		Expect(tuesday.Query("SELECT n FROM witness")).To(Equal("7"))
		Expect(space.Pods("")).To(Equal(before))
	})
})
