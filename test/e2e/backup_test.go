//go:build e2e

package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-zookeeper/zk"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/backup/v1alpha1"
	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/test/support/rig"
)

// store is an installation for backups, on the default image.
type store struct {
	name             string
	shards, replicas int
	// more goes into its spec, and configuration into that.
	more, configuration string
}

func (s store) manifest() string {
	return fmt.Sprintf(`
apiVersion: clickhouse.altinity.com/v1
kind: ClickHouseInstallation
metadata: {name: %s}
spec:
  useTemplates: [{name: disk}]
  defaults: {storageManagement: {reclaimPolicy: Delete}}
  %s
  configuration:
    users: {app/password: secret, app/networks/ip: "::/0", app/access_management: 1}
    clusters: [{name: main, layout: {shardsCount: %d, replicasCount: %d}}]
    %s
`, s.name, s.more, s.shards, max(1, s.replicas), s.configuration)
}

func (s store) pod(shard, replica int) string {
	return fmt.Sprintf("chi-%s-main-%d-%d-0", s.name, shard, replica)
}

func (s store) on(shard, replica int) rig.Session {
	return space.Pod(s.pod(shard, replica)).As("app", "secret")
}

func (s store) start() {
	GinkgoHelper()
	space.Apply(s.manifest())
	space.Await("chi/" + s.name)
}

func (s store) status() status.Status {
	GinkgoHelper()
	resource, err := space.Resource("chi/" + s.name)
	Expect(err).NotTo(HaveOccurred())
	return resource.Status.Status
}

func (s store) restore() status.Restore {
	return *cmp.Or(s.status().Restore, &status.Restore{})
}

// kill ends a server as a loss of power would.
func (s store) kill(shard int) {
	GinkgoHelper()
	if operator.Outside {
		// The official image's server is the first process, which nothing in its container can kill.
		space.Kubectl("delete", "pod", s.pod(shard, 0), "--now")
		return
	}
	_, _ = space.Exec(s.pod(shard, 0), "sh", "-c", "kill -9 $(pidof chdb)") // The container ends with it.
}

func into(bucket *rig.Bucket) string {
	return "backup: {storage: {url: '" + bucket.URL + "prefix', credentialsSecret: s3-keys}}"
}

func backUp(name, spec string) {
	GinkgoHelper()
	space.Apply("{apiVersion: gatehouse.dev/v1alpha1, kind: ClickHouseBackup, metadata: {name: " + name + "}, " +
		"spec: {installation: shop, " + spec + "}}")
}

func backupNamed(name string) func() v1alpha1.BackupStatus {
	return func() v1alpha1.BackupStatus {
		var backup v1alpha1.ClickHouseBackup
		Expect(client.IgnoreNotFound(space.Get(name, &backup))).To(Succeed())
		return backup.Status
	}
}

func haveCondition(kind, reason, says string) OmegaMatcher {
	return HaveField("Conditions", ContainElement(And(
		HaveField("Type", kind), HaveField("Reason", reason), HaveField("Message", ContainSubstring(says)))))
}

func awaitBackup(name string) v1alpha1.BackupStatus {
	GinkgoHelper()
	Eventually(backupNamed(name)).Should(haveCondition(status.Ready, v1alpha1.ReasonComplete, ""))
	return backupNamed(name)()
}

func digestOf(table string) string {
	return "SELECT count(), sum(cityHash64(*)) FROM " + table
}

func fill(session rig.Session, from, count int) {
	GinkgoHelper()
	session.Await("CREATE TABLE IF NOT EXISTS orders (id UInt64, note String) ENGINE = MergeTree "+
		"PARTITION BY id % 8 ORDER BY id", "")
	session.Query(fmt.Sprintf("INSERT INTO orders SELECT number, randomString(40) FROM numbers(%d, %d)", from, count))
}

var _ = Describe("Backups", Label("backup"), func() {
	var bucket *rig.Bucket
	BeforeEach(func() { bucket = space.NewBucket() })

	It("of two shards, in full and by increment, restore from the bucket alone", Label("ci"), func() {
		shop := store{name: "shop", shards: 2, more: into(bucket)}
		shop.start()
		tables := []string{"orders", "`é db`.`it's`", "`é db`.totals", "`é db`.notes", "`é db`.latest",
			"`é db`.everyone", "`é db`.other", "`é db`.held", "`é db`.known"}
		for shard := range 2 {
			session := shop.on(shard, 0)
			fill(session, shard*1_000_000, 20_000)
			for _, statement := range []string{
				"CREATE DATABASE `é db`", "CREATE FUNCTION twice AS (x) -> 2 * x",
				"CREATE TABLE `é db`.`it's` (n UInt64, d UInt64 DEFAULT twice(n)) ENGINE = MergeTree ORDER BY n",
				"CREATE MATERIALIZED VIEW `é db`.totals ENGINE = MergeTree ORDER BY n AS SELECT n FROM `é db`.`it's`",
				"CREATE TABLE `é db`.notes ENGINE = Log AS SELECT number FROM numbers(7)",
				"CREATE TABLE `é db`.everyone AS orders ENGINE = Distributed(main, default, orders)",
				"INSERT INTO `é db`.`it's` (n) SELECT rand() FROM numbers(100)",
				"CREATE MATERIALIZED VIEW `é db`.latest REFRESH EVERY 1 YEAR APPEND ENGINE = MergeTree ORDER BY r " +
					"AS SELECT rand() AS r FROM numbers(3)",
				"SYSTEM WAIT VIEW `é db`.latest",
				"CREATE TABLE `é db`.other ENGINE = Alias('é db', notes)",
				"CREATE TABLE `é db`.held AS `é db`.notes " +
					"ENGINE = Buffer('é db', notes, 1, 9999, 9999, 9999, 9999, 9999999, 9999999)",
				"INSERT INTO `é db`.held VALUES (7)",
				"CREATE DICTIONARY `é db`.known (number UInt64) PRIMARY KEY number " +
					"SOURCE(CLICKHOUSE(DB 'é db' TABLE 'notes')) LAYOUT(HASHED()) LIFETIME(0)",
				"CREATE MATERIALIZED VIEW `é db`.loading ENGINE = Null AS " +
					"SELECT dictHas('é db.known', toUInt64(1)) AS has FROM `é db`.`it's`",
				"CREATE DICTIONARY `é db`.recent (r UInt64) PRIMARY KEY r " +
					"SOURCE(CLICKHOUSE(DB 'é db' TABLE 'latest')) LAYOUT(HASHED()) LIFETIME(0)",
			} {
				session.Query(statement)
			}
		}
		backUp("full", "")
		full := awaitBackup("full")
		fill(shop.on(1, 0), 5_000_000, 1000)
		backUp("increment", "base: full")
		increment := awaitBackup("increment")
		Expect(increment.Base).To(Equal("full"))
		size := func(url string) (total int64) {
			for _, bytes := range bucket.Files(url) {
				total += bytes
			}
			return total
		}
		Expect(size(increment.URL)).To(BeNumerically("<", size(full.URL)/4))

		By("looking for the keys, and reading the backup as another user")
		for key := range bucket.Files(bucket.URL) {
			Expect(string(bucket.Read(key))).NotTo(ContainSubstring("made-up"), key)
		}
		Expect(space.Kubectl("get", "chi,chb,configmaps,statefulsets,events", "-o", "yaml")).
			NotTo(ContainSubstring("made-up"))
		Expect(shop.on(0, 0).Try("SELECT * FROM s3('" + full.URL + "manifest.json', RawBLOB)")).Error().
			To(HaveOccurred())

		digests := func(of store) (all []string) {
			for shard := range 2 {
				for _, table := range tables {
					all = append(all, of.on(shard, 0).Query(digestOf(table)))
				}
			}
			return all
		}
		for shard := range 2 {
			shop.on(shard, 0).Query("SYSTEM RELOAD DICTIONARIES")
		}
		before, files := digests(shop), bucket.Files(bucket.URL)
		space.Delete("chi/shop", "chb/full", "chb/increment")
		Eventually(space.Kubectl).WithArguments("get", "pvc", "-o", "name").Should(BeEmpty())
		Expect(bucket.Files(bucket.URL)).To(Equal(files))

		source := "restoreFrom: {url: '" + increment.URL + "', credentialsSecret: s3-keys"
		again := store{name: "again", shards: 2, more: source + "}"}
		again.start()
		Expect(digests(again)).To(Equal(before))
		Expect(again.restore()).To(And(HaveField("Tables", 10), HaveField("Withheld", ConsistOf("é db.latest"))))
		Expect(again.on(0, 0).Query("SELECT count() FROM system.view_refreshes")).To(Equal("0"))
		Expect(space.Service("clickhouse-again").As("app", "secret").Query("SELECT twice(2)")).To(Equal("4"))

		By("starting the views that write by themselves")
		again.more = source + ", resumeStreams: true}"
		again.start()
		Expect(again.restore().Withheld).To(BeEmpty())
		Expect(again.on(1, 0).Query("SELECT view FROM system.view_refreshes")).To(Equal("latest"))
		again.on(1, 0).Await("SELECT count() FROM `é db`.latest", "6")
	})

	It("and restores outlive the reconciler and a server, and hold up a rollout", func() {
		// At this rate each takes long enough to be interrupted.
		const slowly = "settings: {max_backup_bandwidth_for_server: 400000}"
		shop := store{name: "shop", shards: 2, more: into(bucket), configuration: slowly}
		shop.start()
		for shard := range 2 {
			fill(shop.on(shard, 0), shard*1_000_000, 250_000)
		}
		before := []string{shop.on(0, 0).Query(digestOf("orders")), shop.on(1, 0).Query(digestOf("orders"))}
		backUp("full", "")
		isWriting := HaveField("Parts", ConsistOf(HaveField("Phase", v1alpha1.Running)))
		Eventually(backupNamed("full")).Should(HaveField("Shards", HaveExactElements(isWriting, isWriting)))
		shop.kill(0)
		operator.Kill(rig.Reconciler)
		Eventually(backupNamed("full")).
			Should(HaveField("Shards", ContainElement(And(HaveField("Attempt", 2), isWriting))))
		shop.more += "\n  restart: RollingUpdate"
		space.Apply(shop.manifest())
		Eventually(shop.status).Should(HaveField("HostsWaiting", ContainElement(
			HaveField("For", ContainSubstring("the backup full to finish")))))
		full := awaitBackup("full")
		Expect(full.Shards).To(HaveExactElements(HaveField("Attempt", 2), HaveField("Attempt", 1)))
		Expect(bucket.Files(full.URL + "main/0/1/")).To(BeEmpty())
		space.Await("chi/shop")
		space.Delete("chi/shop")

		again := store{name: "again", shards: 2, more: "restoreFrom: {backup: full}", configuration: slowly}
		space.Apply(again.manifest())
		Eventually(again.on(0, 0).Try).WithArguments("SELECT count() FROM system.backups WHERE bytes_read > 1000000").
			Should(Equal("1"))
		Expect(again.restore().Phase).To(Equal(status.LoadingData))
		Expect(again.status().HostsReady).To(BeZero())
		By("standing in for the rows of a table that was loaded before the kill")
		again.on(0, 0).Query("INSERT INTO orders VALUES (1, 'again')")
		again.kill(0)
		operator.Kill(rig.Reconciler)
		space.Await("chi/again")
		Expect([]string{again.on(0, 0).Query(digestOf("orders")), again.on(1, 0).Query(digestOf("orders"))}).
			To(Equal(before))
	})

	It("pass a verification, unless one byte has been flipped", func() {
		shop := store{name: "shop", shards: 1, more: into(bucket)}
		shop.start()
		fill(shop.on(0, 0), 0, 20_000)
		Expect(space.Plugin("backup", "shop", "--name", "sound", "--verify")).
			To(ContainSubstring("verified: 1 tables with 20000 rows"))

		backUp("damaged", "")
		files := bucket.Files(awaitBackup("damaged").URL)
		largest := slices.MaxFunc(slices.Collect(maps.Keys(files)),
			func(a, b string) int { return cmp.Compare(files[a], files[b]) })
		content := bucket.Read(largest)
		content[len(content)/2] ^= 1
		bucket.Write(largest, content)
		backUp("damaged", "verify: true")
		Eventually(backupNamed("damaged")).
			Should(haveCondition(v1alpha1.Verified, v1alpha1.ReasonNotRestored, "default.orders is damaged"))
		Eventually(space.Kubectl).WithArguments("get", "chi,pvc,pods", "-o", "name").
			ShouldNot(ContainSubstring("verify-"))

		Expect(space.Plugin("backups")).To(MatchRegexp(`sound .* yes .*\ndamaged .* failed`))

		again := store{name: "again", shards: 1, more: "restoreFrom: {backup: damaged}"}
		Expect(space.Apply(again.manifest())).To(ContainSubstring("has failed its verification"))
		Eventually(again.status).Should(haveCondition(status.Stalled, status.BackupNotRestored, "is damaged"))
		Expect(again.status().HostsReady).To(BeZero())
	})

	It("wait for an ALTER, and name one that does not end", func() {
		shop := store{name: "shop", shards: 1, more: into(bucket)}
		shop.start()
		session := shop.on(0, 0)
		for _, statement := range []string{
			"CREATE DATABASE own", "CREATE TABLE own.a ENGINE = MergeTree ORDER BY n AS SELECT 1 AS n, 7 AS v",
			"SYSTEM STOP MERGES own.a", "ALTER TABLE own.a RENAME COLUMN v TO w SETTINGS alter_sync = 0",
		} {
			session.Query(statement)
		}
		backUp("hasty", "deadline: 24s")
		Eventually(backupNamed("hasty")).
			Should(haveCondition(status.Ready, v1alpha1.ReasonIncomplete, "an unfinished ALTER on own.a"))
		backUp("patient", "")
		Eventually(backupNamed("patient")).Should(haveCondition(status.Ready, v1alpha1.ReasonRunning,
			"an ALTER on own.a"))
		session.Query("SYSTEM START MERGES own.a")
		awaitBackup("patient")
	})

	It("name wrong keys and a dead endpoint, and go on once those are mended", func() {
		const secret = "{apiVersion: v1, kind: Secret, metadata: {name: own}, " +
			"stringData: {AWS_ACCESS_KEY_ID: " + rig.AccessKeyID + ", AWS_SECRET_ACCESS_KEY: '%s'}}"
		space.Apply(fmt.Sprintf(secret, "wrong"))
		shop := store{name: "shop", shards: 1, more: strings.Replace(into(bucket), "s3-keys", "own", 1)}
		shop.start()
		fill(shop.on(0, 0), 0, 10)
		pods := space.Pods("")
		backUp("first", "")
		Eventually(backupNamed("first")).
			Should(haveCondition(status.Stalled, v1alpha1.ReasonStorageUnreachable, "refuses the keys"))
		space.Apply(fmt.Sprintf(secret, rig.SecretAccessKey))
		awaitBackup("first")
		Expect(space.Pods("")).To(Equal(pods))

		space.Delete("pod/minio")
		backUp("second", "deadline: 20s")
		Eventually(backupNamed("second")).Should(And(HaveField("Phase", v1alpha1.Failed),
			haveCondition(status.Ready, v1alpha1.ReasonDeadlineExceeded, "minio."+space.Name)))

		By("letting a verification run out of time, which can then be asked for again")
		backUp("first", "verify: true, deadline: 3s")
		Eventually(backupNamed("first")).Should(haveCondition(v1alpha1.Verified, v1alpha1.ReasonDeadlineExceeded, ""))
		backUp("first", "verify: false")
		Eventually(backupNamed("first")).ShouldNot(HaveField("Conditions", ContainElement(
			HaveField("Type", v1alpha1.Verified))))
	})

	It("keep what each replica alone has, say what they lack, and never join the source's replication", func() {
		const ensemble = "zookeeper: {keeper: {name: keeper}"
		space.Apply("{apiVersion: clickhouse-keeper.altinity.com/v1, kind: ClickHouseKeeperInstallation, " +
			"metadata: {name: keeper}}")
		shop := store{name: "shop", shards: 1, replicas: 2, more: into(bucket), configuration: ensemble + "}"}
		shop.start()
		for replica := range 2 {
			fill(shop.on(0, replica), 1000*replica, 100+replica)
		}
		shop.on(0, 0).Query("CREATE TABLE seen ENGINE = Set AS SELECT 1")
		shop.on(0, 0).Query("CREATE DATABASE views")
		shop.on(0, 0).Query("CREATE MATERIALIZED VIEW views.top REFRESH EVERY 1 YEAR ENGINE = MergeTree ORDER BY n " +
			"AS SELECT 1 AS n")
		shop.on(0, 0).Query("SYSTEM WAIT VIEW views.top")
		backUp("full", "verify: true")
		Eventually(backupNamed("full")).Should(And(
			haveCondition(status.Ready, v1alpha1.ReasonIncomplete, "the rows of default.seen, whose engine is Set"),
			haveCondition(status.Ready, v1alpha1.ReasonIncomplete, "any rows of the view views.top"),
			haveCondition(v1alpha1.Verified, v1alpha1.ReasonRestored, "201 rows")))

		again := store{name: "again", shards: 1, replicas: 2, more: "restoreFrom: {backup: full}",
			configuration: ensemble + "}"}
		_, err := space.TryApply(again.manifest())
		Expect(err).To(MatchError(ContainSubstring("set zookeeper.root")))
		space.Apply(space.Plugin("restore", "again", "--backup", "full"))
		space.Await("chi/again")
		for replica := range 2 {
			Expect(again.on(0, replica).Query(digestOf("orders"))).
				To(Equal(shop.on(0, replica).Query(digestOf("orders"))))
		}
		Eventually(func() (roots []string, err error) {
			err = inKeeper("chk-keeper-cluster-0-0-0", func(session *zk.Conn) (err error) {
				roots, _, err = session.Children("/")
				return err
			})
			return roots, err
		}).Should(And(ContainElement(HaveSuffix("again")), Not(ContainElement(ContainSubstring("verify-")))))
	})

	It("of a schedule expire, and nothing else deletes them", func() {
		shop := store{name: "shop", shards: 1, more: into(bucket)}
		shop.start()
		fill(shop.on(0, 0), 0, 100)
		By("making the schedule's earlier backups by hand, which spares minutes")
		var urls []string
		for i, base := range []string{"", "old-0", ""} {
			space.Apply(fmt.Sprintf(`{apiVersion: gatehouse.dev/v1alpha1, kind: ClickHouseBackup,
				metadata: {name: old-%d, labels: {%s: often}, annotations: {%s: "%[1]d"}},
				spec: {installation: shop, base: "%[4]s"}}`, i, keys.Schedule, keys.Sequence, base))
			urls = append(urls, awaitBackup(fmt.Sprint("old-", i)).URL)
		}
		neighbour := strings.TrimSuffix(strings.TrimPrefix(urls[0], bucket.URL), "/") + "0/file"
		bucket.Write(neighbour, []byte("another's"))
		space.Apply(`{apiVersion: gatehouse.dev/v1alpha1, kind: ClickHouseBackupSchedule, metadata: {name: often},
			spec: {installation: shop, schedule: "* * * * *", fullEvery: 9, retention: {count: 1}}}`)
		var schedule v1alpha1.ClickHouseBackupSchedule
		Eventually(func() (string, error) { return schedule.Status.LastGood, space.Get("often", &schedule) }).
			Should(HavePrefix("often-"))
		space.Delete("chbs/often")
		newest := awaitBackup(schedule.Status.LastGood)
		Expect(newest.Base).To(Equal("old-2"))
		Eventually(space.Kubectl).WithArguments("get", "chb", "-o", "name").ShouldNot(MatchRegexp("old-[01]"))
		Expect(urls).To(HaveExactElements(WithTransform(bucket.Files, BeEmpty()),
			WithTransform(bucket.Files, BeEmpty()), WithTransform(bucket.Files, Not(BeEmpty()))))
		Expect(bucket.Files(bucket.URL)).To(HaveKey(neighbour))

		By("deleting a base whose increment only the bucket still knows of")
		space.Delete("chb/" + schedule.Status.LastGood)
		space.Kubectl("patch", "chb", "old-2", "--type", "merge", "-p", `{"spec": {"deletionPolicy": "Delete"}}`)
		Eventually(space.Kubectl).WithArguments("get", "chb", "old-2", "-o", "jsonpath={.metadata.finalizers}").
			ShouldNot(BeEmpty())
		space.Kubectl("delete", "chb", "old-2", "--wait=false")
		Eventually(backupNamed("old-2")).Should(haveCondition(status.Stalled, v1alpha1.ReasonInUse,
			"the base of often-"))

		By("deleting a namespace whose backup has the policy Delete")
		home := space
		space = operator.NewSpace()
		space.Apply(fmt.Sprintf(`{apiVersion: v1, kind: Secret,
			metadata: {name: s3-keys, finalizers: [example.com/hold]},
			stringData: {AWS_ACCESS_KEY_ID: %s, AWS_SECRET_ACCESS_KEY: '%s'}}`, rig.AccessKeyID, rig.SecretAccessKey))
		shop.start()
		backUp("doomed", "deletionPolicy: Delete")
		doomed := awaitBackup("doomed")
		files := bucket.Files(doomed.URL)
		home.Kubectl("delete", "namespace", space.Name, "--wait=false")
		Eventually(backupNamed("doomed")).Should(BeZero())
		space.Kubectl("patch", "secret", "s3-keys", "--type", "merge", "-p", `{"metadata": {"finalizers": null}}`)
		Expect(bucket.Files(doomed.URL)).To(And(Not(BeEmpty()), Equal(files)))
	})
})
