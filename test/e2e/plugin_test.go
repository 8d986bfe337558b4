//go:build e2e

package e2e

import (
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/test/support/rig"
)

var _ = Describe("The plugin", Label("plugin"), func() {
	It("queries, shows logs, restarts and reports", func() {
		s := &shop{members: 1, shards: 1, replicas: 2}
		s.open()
		Expect(space.Plugin("sql", "shop", "SELECT count() FROM `my shop`.rows")).To(Equal("1000"))
		Expect(space.Plugin("sql", "shop", "--host", "0-1", "SELECT hostName()", "--", "--user=app",
			"--password=secret")).To(HavePrefix(shopPod(0, 1)))
		Expect(space.Plugin("logs", "chi/shop")).
			To(And(ContainSubstring(shopPod(0, 0)), ContainSubstring(shopPod(0, 1)), Not(ContainSubstring("pod/chk-"))))
		Expect(space.Plugin("status")).To(MatchRegexp(`chi/shop +Completed +2/2 .*\n.* chk/shop +Completed +1/1`))
		Expect(space.Plugin("report", "chi/shop")).
			To(And(ContainSubstring("app/password: (hidden)"), Not(ContainSubstring("secret\n"))))

		before := space.Pods("")
		space.Plugin("restart", "chi/shop")
		s.await()
		Expect(space.Pods("")).To(And(HaveKeyWithValue(shopPod(0, 0), Not(Equal(before[shopPod(0, 0)]))),
			HaveKeyWithValue("chk-shop-main-0-0-0", before["chk-shop-main-0-0-0"])))
		before = space.Pods("")
		space.Plugin("restart", "chi/shop", "--host", "0-1")
		Eventually(space.Pods).WithArguments("").
			Should(HaveKeyWithValue(shopPod(0, 1), Not(Equal(before[shopPod(0, 1)]))))
		s.await()
		Expect(space.Pods("")).To(HaveKeyWithValue(shopPod(0, 0), before[shopPod(0, 0)]))
	})

	It("hands the hosts back one at a time", func() {
		s := &shop{members: 3, shards: 1, replicas: 2}
		s.open()
		By("changing the templates in a way that restarts no pod")
		space.Kubectl("label", "chi/shop", "chk/shop", "team=data")
		s.await()
		before := space.Pods("")
		operator.Stop(rig.Reconciler)

		mostDown := 0
		watcher := rig.NewStream(100*time.Millisecond, func(int) error {
			var all corev1.PodList
			err := space.List(&all)
			up := slices.DeleteFunc(all.Items, func(pod corev1.Pod) bool { return !kube.IsReady(&pod) })
			mostDown = max(mostDown, len(before)-len(up))
			return err
		})
		space.Plugin("hand-back", "chk/shop")
		space.Plugin("hand-back", "chi/shop")
		_, failures := watcher.Stop()
		Expect(failures).To(BeEmpty())
		Expect(mostDown).To(Equal(1))
		for name, pod := range space.Pods("") {
			Expect(pod).NotTo(Equal(before[name]))
		}
		var sets appsv1.StatefulSetList
		Expect(space.List(&sets)).To(Succeed())
		Expect(sets.Items).To(And(HaveLen(5),
			HaveEach(HaveField("Spec.UpdateStrategy.Type", appsv1.RollingUpdateStatefulSetStrategyType))))
		onPod(shopPod(0, 1)).Await("SELECT count() FROM `my shop`.rows", "1000")
	})
})
