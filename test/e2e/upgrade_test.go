//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/gatehouse-operator/gatehouse/test/support/frozen"
	"github.com/gatehouse-operator/gatehouse/test/support/repository"
	"github.com/gatehouse-operator/gatehouse/test/support/rig"
)

// The objects are those of form version 1, from real pods: a Keeper, the installation shop with two
// replicas, and the installation current with two shards of the default image.
var _ = It("upgrades from the first release with the same pods, rows and logins", Label("ci"), func(ctx SpecContext) {
	const first, second = "chi-current-main-0-0-0", "chi-current-main-1-0-0"
	resources := []string{"chk/shop", "chi/shop", "chi/current"}
	text, err := os.ReadFile(repository.Path("test", "testdata", "stored", "v1-pods.jsonl"))
	Expect(err).NotTo(HaveOccurred())
	install := operator.Uninstall()
	Expect(frozen.Thaw(ctx, space.Client, space.Expand(string(text)))).To(Succeed())

	const table = "CREATE TABLE IF NOT EXISTS rows (n UInt64) " +
		"ENGINE = ReplicatedMergeTree('/rows', '{replica}') ORDER BY n"
	for replica := range 2 {
		onPod(shopPod(0, replica)).Await(table, "")
	}
	forgotten := space.Pod(shopPod(0, 0)).As("forgotten", "default")
	Expect(forgotten.Login()).To(Succeed())
	onPod(first).Await(onEveryShard, "2")
	// A server answers before its pod's status is current, and a restart until then is not the upgrade's doing.
	space.Kubectl("wait", "pods", "--all", "--for", "condition=Ready", "--timeout", rig.Patience.String())
	before := space.Pods("")
	inserts := rig.NewStream(100*time.Millisecond, func(n int) error {
		_, err := onPod(shopPod(0, 0)).Try(fmt.Sprintf("INSERT INTO rows VALUES (%d)", n))
		return err
	})
	// The node's default image cannot reload without a pause, so the load is on shop.
	reads := rig.NewStream(100*time.Millisecond, func(int) error {
		_, err := onPod(shopPod(0, 0)).Try("SELECT count() FROM cluster('all-sharded', system, one)")
		return err
	})
	inserts.Await(5)

	install()
	Eventually(forgotten.Login).Should(rig.BeDenied())
	space.Await(resources...)
	Expect(space.Kubectl("get", "chi/shop", "--output", "jsonpath={.status.warnings}")).
		To(ContainSubstring("is locked"))
	Expect(space.Pods("")).To(Equal(before))

	By("editing each, which brings in the other defaults")
	edit := func(resource, patch string) {
		space.Kubectl("patch", resource, "--type", "merge", "--patch", patch)
		space.Await(resource)
	}
	edit("chk/shop", `{"spec": {"taskID": "upgraded"}}`)
	edit("chi/current", `{"spec": {"taskID": "upgraded"}}`)
	if space.OldServer() {
		// With any other image, its template no longer says what the frozen form was derived from.
		edit("chi/shop", `{"spec": {"taskID": "upgraded"}}`)
	}
	Expect(space.Kubectl("get", "networkpolicies", "--output", "name")).To(HaveSuffix("/chk-shop"))
	Expect(space.Pods("")).To(Equal(before))

	inserted, failedInserts := inserts.Stop()
	_, failedReads := reads.Stop()
	Expect(slices.Concat(failedInserts, failedReads)).To(BeEmpty())
	onPod(shopPod(0, 1)).Await("SELECT count() FROM rows", strconv.Itoa(inserted))

	By("restarting the pods, which then have the cluster secret")
	Eventually(loginAsDefault).WithArguments(second, "chi-current-main-0-0").Should(Succeed())
	edit("chi/current", `{"spec": {"restart": "RollingUpdate"}}`)
	onPod(first).Await(onEveryShard, "2")
	Expect(loginAsDefault(second, "chi-current-main-0-0")).To(rig.BeDenied())
})
