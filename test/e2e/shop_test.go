//go:build e2e

package e2e

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/gatehouse-operator/gatehouse/test/support/rig"
)

// shop is an installation with a Keeper and a schema, for specs to disturb while it is in use.
type shop struct {
	members, shards, replicas int
	// spec is more YAML for the installation's spec.
	spec string
	// installation is a manifest to use instead.
	installation string
}

const (
	shopKeeper = `
apiVersion: clickhouse-keeper.altinity.com/v1
kind: ClickHouseKeeperInstallation
metadata: {name: shop}
spec:
  defaults:
    templates: {dataVolumeClaimTemplate: data}
  configuration:
    clusters: [{name: main, layout: {replicasCount: %d}}]
  templates:
    volumeClaimTemplates:
      - {name: data, reclaimPolicy: Delete, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
`
	shopInstallation = `
apiVersion: clickhouse.altinity.com/v1
kind: ClickHouseInstallation
metadata: {name: shop}
spec:
  useTemplates: [{name: server}, {name: disk}]
  configuration:
    users: {app/password: secret, app/networks/ip: "::/0"}
    zookeeper: {keeper: {name: shop}, root: /tenants/shop}
    clusters: [{name: main, layout: {shardsCount: %d, replicasCount: %d}}]
  %s
`
	// stock is how many rows each shard starts with. They have n = 0, and orders count from 1.
	stock = 1000
)

// The names need quoting, and the view sorts before what it reads.
var shopSchema = []string{
	"CREATE DATABASE IF NOT EXISTS `my shop`",
	"CREATE TABLE IF NOT EXISTS `my shop`.rows (n UInt64) " +
		"ENGINE = ReplicatedMergeTree('/tables/{shard}/rows', '{replica}') ORDER BY n",
	"CREATE TABLE IF NOT EXISTS `my shop`.everywhere AS `my shop`.rows ENGINE = Distributed(main, 'my shop', rows, n)",
	"CREATE VIEW IF NOT EXISTS `my shop`.`a view` AS SELECT n FROM `my shop`.everywhere",
}

func shopPod(shard, replica int) string {
	return fmt.Sprintf("chi-shop-main-%d-%d-0", shard, replica)
}

func onPod(name string) rig.Session {
	return space.Pod(name).As("app", "secret")
}

func throughService() rig.Session {
	return space.Service("clickhouse-shop").As("app", "secret")
}

func (s *shop) apply() {
	GinkgoHelper()
	installation := cmp.Or(s.installation, fmt.Sprintf(shopInstallation, s.shards, s.replicas, s.spec))
	space.Apply(fmt.Sprintf(shopKeeper, s.members) + "---" + installation)
}

func (s *shop) await() {
	GinkgoHelper()
	space.Await("chk/shop", "chi/shop")
}

func (s *shop) open() {
	GinkgoHelper()
	s.apply()
	s.await()
	for shard := range s.shards {
		for replica := range s.replicas {
			for _, statement := range shopSchema {
				onPod(shopPod(shard, replica)).Await(statement, "")
			}
		}
		onPod(shopPod(shard, 0)).
			Await(fmt.Sprint("INSERT INTO `my shop`.rows SELECT 0 FROM system.numbers LIMIT ", stock), "")
		for replica := range s.replicas {
			onPod(shopPod(shard, replica)).Await("SELECT count() FROM `my shop`.rows", strconv.Itoa(stock))
		}
	}
}

// change applies the shop, kills the reconciler once the change is under way, and waits for its end.
func (s *shop) change(underWay func(Gomega)) {
	GinkgoHelper()
	s.apply()
	Eventually(underWay).WithPolling(50 * time.Millisecond).Should(Succeed())
	operator.Kill(rig.Reconciler)
	s.await()
}

func pods(names ...string) func(Gomega) {
	return func(g Gomega) { g.Expect(space.Pods("").Names()).To(ContainElements(names)) }
}

// trade is a load of constant inserts and reads.
type trade struct {
	inserts, reads *rig.Stream
	// These may be read once the streams have stopped.
	acknowledged, wrongAnswers []string
}

func (s *shop) trade(writer, reader rig.Session) *trade {
	t, expected := &trade{}, strconv.Itoa(stock*s.shards)
	t.inserts = rig.NewStream(100*time.Millisecond, func(n int) error {
		_, err := writer.Try(fmt.Sprintf("INSERT INTO `my shop`.rows VALUES (%d)", n+1))
		if err == nil {
			t.acknowledged = append(t.acknowledged, strconv.Itoa(n+1))
		}
		return err
	})
	t.reads = rig.NewStream(100*time.Millisecond, func(int) error {
		count, err := reader.Try("SELECT count() FROM `my shop`.`a view` WHERE n = 0")
		if err == nil && count != expected {
			t.wrongAnswers = append(t.wrongAnswers, count)
		}
		return err
	})
	t.inserts.Await(5)
	return t
}

// settle ends the load, checks that every replica has every row that was acknowledged, and returns what failed.
func (s *shop) settle(t *trade) (inserts, reads []error) {
	GinkgoHelper()
	t.inserts.Await(5)
	insertCount, inserts := t.inserts.Stop()
	readCount, reads := t.reads.Stop()
	AddReportEntry("load",
		fmt.Sprintf("%d of %d inserts and %d of %d reads failed", len(inserts), insertCount, len(reads), readCount))
	Expect(t.wrongAnswers).To(BeEmpty(), "a host served without its rows")
	Expect(t.acknowledged).NotTo(BeEmpty())
	for replica := range s.replicas {
		Eventually(func() (missing []string) {
			held := map[string]bool{}
			for shard := range s.shards {
				for n := range strings.FieldsSeq(
					onPod(shopPod(shard, replica)).Query("SELECT DISTINCT n FROM `my shop`.rows")) {
					held[n] = true
				}
			}
			return slices.DeleteFunc(slices.Clone(t.acknowledged), func(n string) bool { return held[n] })
		}).Should(BeEmpty(), "the rows that replica %d lacks", replica)
	}
	return inserts, reads
}

// settleUnnoticed is settle for a planned change, during which nothing may fail.
func (s *shop) settleUnnoticed(t *trade) {
	GinkgoHelper()
	inserts, reads := s.settle(t)
	Expect(slices.Concat(inserts, reads)).To(BeEmpty())
}
