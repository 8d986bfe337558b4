//go:build e2e

package e2e

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/gatehouse-operator/gatehouse/test/support/figures"
	"github.com/gatehouse-operator/gatehouse/test/support/rig"
)

func timed(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}

var _ = It("measures a backup and a restore beside the bare statements", Label("bench"), func() {
	SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	const rows = 20_000_000
	bucket := space.NewBucket()
	shop := store{name: "shop", shards: 1, more: into(bucket)}
	shop.start()
	source := shop.on(0, 0)
	fill(source, 0, rows)
	// Merges would compete with whichever is measured first.
	source.Query("OPTIMIZE TABLE orders FINAL")
	digest, size := source.Query(digestOf("orders")),
		source.Query("SELECT round(sum(bytes_on_disk) / 1e6) FROM system.parts WHERE active AND table = 'orders'")
	bare := func(name string) string {
		return fmt.Sprintf("S3('%s%s', '%s', '%s')", bucket.URL, name, rig.AccessKeyID, rig.SecretAccessKey)
	}

	source.Query("BACKUP TABLE orders TO " + bare("warm-up"))
	floor := timed(func() { source.Query("BACKUP TABLE orders TO " + bare("bare")) })
	figures.Note("Real pods: the floor, a bare BACKUP of "+size+" MB", figures.Short(floor))
	figures.Note("Real pods: a ClickHouseBackup", figures.Beside(timed(func() {
		backUp("full", "")
		awaitBackup("full")
	}), floor))

	empty := store{name: "empty", shards: 1}
	again := store{name: "again", shards: 1, more: "restoreFrom: {backup: full}"}
	starting := timed(empty.start)
	restoring := timed(func() { empty.on(0, 0).Query("RESTORE TABLE orders FROM " + bare("bare")) })
	figures.Note("Real pods: the floor, an empty installation and a bare RESTORE",
		figures.Short(starting)+" and "+figures.Short(restoring))
	figures.Note("Real pods: an installation with restoreFrom", figures.Beside(timed(again.start), starting+restoring))
	Expect([]string{empty.on(0, 0).Query(digestOf("orders")), again.on(0, 0).Query(digestOf("orders"))}).
		To(HaveEach(digest))
})
