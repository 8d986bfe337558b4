//go:build e2e

package e2e

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/test/support/rig"
)

var members = engine.Keeper.NameLabel()

// currentServer runs the default image, which on the test node is chDB. That cannot reload, so
// it names its members itself. It prefers the last of them, and so loses its member in each shrink.
const currentServer = `
apiVersion: clickhouse.altinity.com/v1
kind: ClickHouseInstallation
metadata: {name: shop}
spec:
  configuration:
    users: {app/password: secret, app/networks/ip: "::/0"}
    settings: {keeper_map_path_prefix: /maps, zookeeper/zookeeper_load_balancing: in_order}
    zookeeper:
      nodes: [{host: chk-shop-main-0-4}, {host: chk-shop-main-0-3}, {host: chk-shop-main-0-2},
        {host: chk-shop-main-0-1}, {host: chk-shop-main-0-0}]
    clusters: [{name: main}]
`

// chDB cannot write to a replicated table, so this does as one would: inserts need Keeper, and reads are local.
var schemaInKeeper = []string{
	"CREATE DATABASE IF NOT EXISTS `my shop`",
	"CREATE TABLE IF NOT EXISTS `my shop`.rows (n UInt64) ENGINE = KeeperMap('/rows') PRIMARY KEY n",
	fmt.Sprintf(
		"CREATE TABLE IF NOT EXISTS `my shop`.`a view` ENGINE = MergeTree ORDER BY n AS SELECT 0 AS n FROM numbers(%d)",
		stock),
}

// sessionEnded matches an insert that found no session, a read-only table or no reply.
var sessionEnded = regexp.MustCompile(`Code: (225|242|319|999)\b`)

var _ = Describe("Under inserts and reads, and with the reconciler killed midway, an ensemble", func() {
	// The servers' sessions are on the first member, which stays. The other specs take theirs away.
	It("grows and shrinks, and no query fails", Label("ci"), func() {
		s := &shop{members: 1, shards: 1, replicas: 2}
		s.open()
		before, load := space.Pods(servers), s.trade(throughService(), throughService())
		s.resize(3, 5, 3, 1)

		By("reversing a change halfway")
		s.members = 5
		s.apply()
		Eventually(pods("chk-shop-main-0-3-0")).Should(Succeed())
		s.members = 3
		s.change(pods())
		expectEnsemble(3)

		s.settleUnnoticed(load)
		Expect(space.Pods(servers)).To(Equal(before))
	})

	It("takes a current server's member away, and no query fails", func() {
		s := &shop{members: 5, shards: 1, replicas: 1, installation: currentServer}
		s.apply()
		s.await()
		for _, statement := range schemaInKeeper {
			throughService().Await(statement, "")
		}
		sessions := func() (int, error) {
			return strconv.Atoi(throughService().Query("SELECT value FROM system.events WHERE event = 'ZooKeeperInit'"))
		}
		before, load := space.Pods(servers), s.trade(throughService(), throughService())
		for _, change := range []func(){func() { s.resize(3) }, s.restartMembers, func() { s.resize(1) }} {
			earlier, err := sessions()
			Expect(err).NotTo(HaveOccurred())
			change()
			Eventually(sessions).Should(BeNumerically(">", earlier), "the server must have lost its session")
		}
		s.settleUnnoticed(load)
		Expect(space.Pods(servers)).To(Equal(before))
	})

	It("takes replicas' members away, and no read fails and no row is lost", func() {
		s := &shop{members: 3, shards: 1, replicas: 2}
		s.open()
		before, load := space.Pods(servers), s.trade(throughService(), throughService())
		s.restartMembers()
		s.resize(1)
		for replica := range s.replicas {
			onPod(shopPod(0, replica)).Await("INSERT INTO `my shop`.rows VALUES (1000000)", "")
		}
		inserts, reads := s.settle(load)
		if space.OldServer() {
			// Only from release 23.2 on does a server try an insert again.
			inserts = slices.DeleteFunc(inserts, func(err error) bool { return sessionEnded.MatchString(err.Error()) })
		}
		Expect(slices.Concat(inserts, reads)).To(BeEmpty())
		Expect(space.Pods(servers)).To(Equal(before))
	})
})

// resize takes the ensemble through some sizes, which restarts no member.
func (s *shop) resize(sizes ...int) {
	GinkgoHelper()
	for _, size := range sizes {
		By(fmt.Sprintf("going from %d members to %d", s.members, size))
		was := space.Pods(members)
		s.members = size
		s.change(func(g Gomega) { g.Expect(space.Pods(members)).NotTo(HaveLen(len(was))) })
		expectEnsemble(size)
		Expect(replaced(members, was)()).To(Equal(max(0, size-len(was))))
	}
}

func (s *shop) restartMembers() {
	GinkgoHelper()
	By(fmt.Sprintf("restarting each of %d members", s.members))
	was := space.Pods(members)
	space.Kubectl("annotate", "--overwrite", "chk/shop", keys.RestartedAt+"="+time.Now().Format(time.RFC3339))
	Eventually(replaced(members, was)).ShouldNot(BeZero())
	operator.Kill(rig.Reconciler)
	Eventually(replaced(members, was)).Should(Equal(s.members))
	s.await()
	expectEnsemble(s.members)
}

// expectEnsemble asks the members themselves.
func expectEnsemble(size int) {
	GinkgoHelper()
	var roles []string
	for pod := range space.Pods(members) {
		connection, err := space.Dial(context.Background(), "pod/"+pod, 2181)
		Expect(err).NotTo(HaveOccurred())
		Expect(io.WriteString(connection, "mntr")).Error().NotTo(HaveOccurred())
		for lines := bufio.NewScanner(connection); lines.Scan(); {
			if role, found := strings.CutPrefix(lines.Text(), "zk_server_state\t"); found {
				roles = append(roles, strings.Replace(role, "standalone", "leader", 1))
			}
		}
		Expect(connection.Close()).To(Succeed())
	}
	Expect(roles).To(ConsistOf(append(slices.Repeat([]string{"follower"}, size-1), "leader")))
	Expect(space.Pods(members)).To(HaveLen(size))
}
