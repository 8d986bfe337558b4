//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

func claims() map[string]types.UID {
	GinkgoHelper()
	var list corev1.PersistentVolumeClaimList
	Expect(space.List(&list)).To(Succeed())
	uids := map[string]types.UID{}
	for _, claim := range list.Items {
		uids[claim.Name] = claim.UID
	}
	return uids
}

var _ = Describe("Volumes", func() {
	// reclaimPolicy sits one level too deep, and the claim is chosen by the old key volumeClaimTemplate.
	const retained = `
  templates:
    volumeClaimTemplates:
      - name: store
        spec:
          reclaimPolicy: Retain
          accessModes: [ReadWriteOnce]
          resources:
            requests: {storage: 1Gi}
`
	const keeper = `
apiVersion: clickhouse-keeper.altinity.com/v1
kind: ClickHouseKeeperInstallation
metadata: {name: archive}
spec:
  configuration:
    clusters:
      - name: main
        layout: {replicasCount: 3}
        templates: {volumeClaimTemplate: store}` + retained
	const server = `
apiVersion: clickhouse.altinity.com/v1
kind: ClickHouseInstallation
metadata: {name: archive}
spec:
  useTemplates: [{name: server}]
  configuration:
    users: {app/password: secret, app/networks/ip: "::/0"}
    zookeeper:
      nodes: [{host: chk-archive-main-0-0}, {host: chk-archive-main-0-1}, {host: chk-archive-main-0-2}]
    clusters:
      - name: main
        templates: {volumeClaimTemplate: store}` + retained

	It("keep their rows across delete and recreate when Retain is written inside the claim's spec",
		func() {
			// One after the other: ClickHouse 18 does not load a replicated table while its Keeper is away.
			install := func() {
				Expect(space.Apply(keeper)).To(ContainSubstring("reclaimPolicy"))
				space.Await("chk/archive")
				Expect(space.Apply(server)).To(ContainSubstring("reclaimPolicy"))
				space.Await("chi/archive")
			}
			install()
			app := space.Service("clickhouse-archive").As("app", "secret")
			app.Await(
				"CREATE TABLE IF NOT EXISTS rows (n UInt64) "+
					"ENGINE = ReplicatedMergeTree('/tables/rows', '{replica}') ORDER BY n", "")
			app.Query("INSERT INTO rows SELECT number FROM system.numbers LIMIT 100")
			before := claims()
			Expect(before).To(HaveLen(4))

			space.Delete("chi/archive", "chk/archive")
			Eventually(space.Pods).WithArguments("").Should(BeEmpty())
			Expect(claims()).To(Equal(before))

			install()
			app.Await("SELECT count(), sum(n) FROM rows", "100\t4950")
			By("writing, which a table cannot whose Keeper has lost its data")
			app.Await("INSERT INTO rows VALUES (50)", "")
			Expect(app.Query("SELECT count(), sum(n) FROM rows")).To(Equal("101\t5000"))
			Expect(claims()).To(Equal(before))
		})

	It("outlive a pod and a forced replacement, and go with an installation only if Delete is written",
		Label("ci"), func() {
			const scratch = `
apiVersion: clickhouse.altinity.com/v1
kind: ClickHouseInstallation
metadata: {name: scratch}
spec:
  useTemplates: [{name: disk}]
  configuration:
    users: {app/password: secret, app/networks/ip: "::/0"}
    clusters: [{name: main}]
`
			space.Apply(scratch)
			space.Await("chi/scratch")
			app := space.Service("clickhouse-scratch").As("app", "secret")
			app.Await("CREATE TABLE IF NOT EXISTS rows (n UInt64) ENGINE = MergeTree ORDER BY n", "")
			app.Query("INSERT INTO rows SELECT number FROM numbers(100)")
			space.Delete("pod/chi-scratch-main-0-0-0")
			app.Await("SELECT count() FROM rows", "100")

			before := claims()
			space.Delete("chi/scratch")
			space.Apply(scratch)
			space.Await("chi/scratch")
			app.Await("SELECT count() FROM rows", "100")
			Expect(claims()).To(Equal(before))

			space.Apply(scratch + "  defaults: {storageManagement: {reclaimPolicy: Delete}}")
			space.Await("chi/scratch")
			space.Delete("chi/scratch")
			Eventually(claims).Should(BeEmpty())
			space.Apply(scratch)
			space.Await("chi/scratch")
			app.Await("EXISTS TABLE rows", "0")
		})
})
