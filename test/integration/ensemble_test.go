package integration_test

import (
	"context"
	"regexp"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/test/support/fixture"
	"github.com/gatehouse-operator/gatehouse/test/support/harness"
)

var listedNode = regexp.MustCompile(`<host>chk-demo-main-([^.]+)\.[^<]+</host>\s*<port>(\d+)</port>`)

var _ = Describe("An installation that refers to a Keeper", func() {
	var ensemble, installation *harness.Space
	nodes := func() (list []string) {
		file := harness.Get[*corev1.ConfigMap](installation,
			"chi-demo-deploy-confd-main-0-0").Data["chop-generated-zookeeper.xml"]
		for _, node := range listedNode.FindAllStringSubmatch(file, -1) {
			list = append(list, node[1]+":"+node[2])
		}
		return list
	}
	start := func(edits ...string) {
		GinkgoHelper()
		ensemble = cluster.NewSpace(engine.Keeper)
		ensemble.Converge(edits...)
		installation = &harness.Space{
			Cluster: ensemble.Cluster, Name: ensemble.Name, Engine: engine.ClickHouse,
			Written: fixture.New(engine.ClickHouse),
		}
		installation.Converge("config.zookeeper.keeper.name=demo")
	}

	It("follows its members with no restart", func() {
		start()
		before := installation.Pods()[firstPod]
		Expect(nodes()).To(HaveExactElements("0-0:2181"))
		ensemble.Converge("layout.replicasCount=3")
		Eventually(nodes).Should(HaveExactElements("0-0:2181", "0-1:2181", "0-2:2181"))
		ensemble.Converge("layout.replicasCount=1")
		Eventually(nodes).Should(HaveExactElements("0-0:2181"))
		Expect(installation.Pods()).To(HaveKeyWithValue(firstPod, before))
	})

	It("keeps the ensemble that it had while the name leads nowhere, and stalls", func() {
		start("layout.replicasCount=3")
		installation.Apply("config.zookeeper.keeper.name=demu")
		installation.AwaitStalled(status.KeeperMissing, "demu")
		Expect(nodes()).To(HaveExactElements("0-0:2181", "0-1:2181", "0-2:2181"))
		installation.Converge("config.zookeeper.keeper.name=demo")

		ensemble.Delete("--cascade=orphan")
		installation.AwaitStalled(status.KeeperMissing, "demo")
		Expect(nodes()).To(HaveLen(3))
	})

	It("holds up the deletion of that Keeper until it is deleted itself", func() {
		start()
		members := ensemble.Pods()
		user := installation.Name + "/demo"
		Expect(ensemble.Run("", "delete", "chk", "demo", "--wait=false").Stderr).To(ContainSubstring("used by " + user))
		ensemble.AwaitStalled(status.KeeperInUse, user)
		Expect(ensemble.Pods()).To(Equal(members))
		installation.Delete()
		Eventually(ensemble.Pods).Should(BeEmpty())
	})

	It("is refused, or else held, while a namesake has the same ensemble and root", func() {
		start()
		namesake := cluster.NewSpace(engine.ClickHouse)
		namesake.Written = namesake.Written.With("config.zookeeper.nodes=[{host: keeper-demo." + ensemble.Name + "}]")
		Expect(namesake.Try().Stderr).To(ContainSubstring("would share a DDL queue"))

		cluster.WithoutWebhook(func() {
			admitted := namesake.Written.With("metadata.namespace=" + namesake.Name).Over(nil)
			Expect(namesake.API.Create(context.Background(), &stored.Installation{Resource: *admitted})).To(Succeed())
		})
		namesake.AwaitStalled(status.SharedEnsemble, ensemble.Name)
		Expect(namesake.List(&appsv1.StatefulSetList{})).To(BeEmpty())

		installation.Delete()
		namesake.AwaitCompleted()
	})

	It("keeps the leavers while the member that stays is down", func() {
		start("layout.replicasCount=3")
		ensemble.SetSick("chk-demo-main-0-0-0", true)
		Eventually(ensemble.Status).Should(HaveField("HostsReady", 2))
		ensemble.Apply("layout.replicasCount=1")
		Eventually(ensemble.Condition(status.Reconciling)).
			Should(HaveField("Message", ContainSubstring("before the members change")))
		Consistently(nodes, time.Second).Should(HaveExactElements("0-0:2181", "0-1:2181", "0-2:2181"))

		ensemble.SetSick("chk-demo-main-0-0-0", false)
		Eventually(nodes).Should(HaveExactElements("0-0:2181"))
	})

	It("keeps the old client port until every member has the new one", func() {
		start("layout.replicasCount=3")
		resume := cluster.Node.Pause(ensemble.Name)
		ensemble.Apply("settings.keeper_server/tcp_port=19181")
		Eventually(nodes).
			Should(HaveExactElements("0-0:2181", "0-1:2181", "0-2:2181", "0-0:19181", "0-1:19181", "0-2:19181"))
		Consistently(nodes, time.Second).Should(HaveLen(6))

		resume()
		Eventually(nodes).Should(HaveExactElements("0-0:19181", "0-1:19181", "0-2:19181"))
	})
})
