//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/test/support/altinityfixture"
	"github.com/gatehouse-operator/gatehouse/test/support/rig"
	"github.com/gatehouse-operator/gatehouse/webhook/normalize"
)

var _ = It("takes over from the Altinity operator under load, with no restart and no query failing", Label("ci"),
	func(ctx SpecContext) {
		// That operator's pods run as root.
		space.Kubectl("label", "namespace", space.Name, "pod-security.kubernetes.io/enforce-")
		install := operator.Uninstall()
		for _, options := range []altinityfixture.Options{
			{Engine: engine.Keeper, Replicas: 3, Image: normalize.DefaultImages[engine.Keeper]},
			{Engine: engine.ClickHouse, Replicas: 2, Image: space.ServerImage, Keepers: 3, Old: space.OldServer()},
		} {
			options.Namespace = space.Name
			Expect(altinityfixture.New(options).Create(ctx, space.Client)).To(Succeed())
		}
		host := func(replica int) rig.Session {
			return space.Pod(fmt.Sprintf("chi-demo-main-0-%d-0", replica)).As("app", altinityfixture.AppPassword)
		}
		for replica := range 2 {
			host(replica).Await(
				"CREATE TABLE IF NOT EXISTS rows (n UInt64) "+
					"ENGINE = ReplicatedMergeTree('/tables/{shard}/rows', '{replica}') ORDER BY n", "")
			host(replica).Await(fmt.Sprintf("INSERT INTO rows VALUES (%d)", 1e9+replica), "")
		}
		host(0).Await("SELECT count() FROM rows", "2")
		entry := space.Service("clickhouse-demo")
		writer := entry.As("app", altinityfixture.AppPassword)
		reader := entry.As("reader", altinityfixture.ReaderPassword)
		Eventually(reader.Login).Should(Succeed())
		state := func() []string {
			return []string{
				fmt.Sprint(space.Pods("")),
				host(1).Query("SELECT * FROM system.macros WHERE macro NOT LIKE 'gatehouse%' ORDER BY macro"),
				space.Kubectl("get", "services,pvc", "--output",
					"jsonpath={..metadata.uid} {..clusterIP} {..nodePort}"),
			}
		}
		before := state()
		inserts := rig.NewStream(100*time.Millisecond, func(n int) error {
			_, err := writer.Try(fmt.Sprintf("INSERT INTO rows VALUES (%d)", n))
			return err
		})
		reads := rig.NewStream(100*time.Millisecond, func(int) error {
			_, err := reader.Try("SELECT count() FROM cluster(main, default, rows)")
			return err
		})
		inserts.Await(5)

		install()
		space.Await("chk/demo", "chi/demo")
		By("changing a password on the pods that are still the other operator's")
		space.Kubectl("patch", "chi/demo", "--type", "merge", "--patch",
			`{"spec": {"configuration": {"users": {"etl/password": "new", "etl/networks/ip": "::/0"}}}}`)
		space.Await("chi/demo")
		Expect(host(0).As("etl", "new").Login()).To(Succeed())
		Expect(state()).To(Equal(before))

		inserted, failedInserts := inserts.Stop()
		read, failedReads := reads.Stop()
		AddReportEntry("load", fmt.Sprintf("%d inserts and %d reads", inserted, read))
		Expect(slices.Concat(failedInserts, failedReads)).To(BeEmpty())

		By("rolling both onto Gatehouse's own pods")
		space.Kubectl("annotate", "chi/demo", "chk/demo", "kubectl.kubernetes.io/restartedAt=now")
		space.Await("chk/demo", "chi/demo")
		for replica := range 2 {
			host(replica).Await("SELECT uniqExact(n) FROM rows", strconv.Itoa(inserted+2))
		}
		Expect(reader.Login()).To(Succeed())
	})
