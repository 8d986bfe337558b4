package main

import (
	"testing"

	. "github.com/onsi/gomega"

	chv1 "github.com/gatehouse-operator/gatehouse/api/clickhouse/v1"
	"github.com/gatehouse-operator/gatehouse/reconciler/backup/archive"
)

func TestARestoreKeepsEachClustersKeeperUnderANewRoot(t *testing.T) {
	block := func(keeper, root string) chv1.ZooKeeper {
		return chv1.ZooKeeper{Keeper: chv1.KeeperRef{Name: keeper}, Root: root}
	}
	for chosen, want := range map[string][]chv1.ZooKeeper{
		"":      {{}, block("own", "/new")},
		"other": {block("other", "/new"), {}},
	} {
		var from origin
		from.Parts = []archive.Part{{Cluster: "main"}}
		from.configuration.Clusters = []chv1.Cluster{{Name: "main", ZooKeeper: block("own", "/old")}}
		NewWithT(t).Expect(from.useEnsembles(chosen, "/new")).To(BeTrue())
		made := from.installation("again").Spec.Configuration
		NewWithT(t).Expect([]chv1.ZooKeeper{made.ZooKeeper, made.Clusters[0].ZooKeeper}).To(Equal(want), chosen)
	}
}
