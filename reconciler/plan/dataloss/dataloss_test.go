package dataloss_test

import (
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/clickhouse"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/dataloss"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/probe"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
	"github.com/gatehouse-operator/gatehouse/test/support/scenario"
)

const (
	policyLabel = "clickhouse.altinity.com/reclaimPolicy"
	consent     = "annotations.gatehouse~dev/allow-data-loss=chi-demo-main-0-1"
	// replicates gives the hosts a Keeper that the reconciler does not know, so that a removal needs no record.
	replicates = "files.no_restart~xml=<clickhouse><zookeeper/></clickhouse>"
)

func edit(edits ...string) func(*scenario.Scenario) {
	return func(s *scenario.Scenario) { s.Edit(edits...) }
}

func TestWhichLeftoverClaimsAreDeleted(t *testing.T) {
	for name, c := range map[string]struct {
		change  func(*scenario.Scenario)
		deleted bool
	}{
		"a replica with a healthy sibling": {edit(), true},
		"nothing replicates":               {edit("files="), false},
		"the sibling is down":              {func(s *scenario.Scenario) { s.StartUnready("0-0") }, false},
		"it was never bound": {func(s *scenario.Scenario) {
			s.StartUnready("0-0")
			s.Claim("0-1").Status.Phase = corev1.ClaimPending
		}, true},
		"the sibling's claim was made anew": {func(s *scenario.Scenario) { s.Delete(s.Claim("0-0")) }, false},
		"the sibling's stage cannot be read": {func(s *scenario.Scenario) {
			s.StatefulSet("0-0").Annotations[state.StageKey] = "{"
		}, false},
		"the policy label is missing": {
			func(s *scenario.Scenario) { delete(s.Claim("0-1").Labels, policyLabel) }, false,
		},
		"another resource used it last": {func(s *scenario.Scenario) {
			s.Claim("0-1").Annotations[state.ClaimKey] = `{"uid": "earlier"}`
		}, false},
		"the template now says Retain":       {edit("claim.reclaimPolicy=Retain"), false},
		"cleanup keeps claims":               {edit("spec.reconcile.cleanup.unknownObjects.pvc=Retain"), false},
		"the sibling loses its own claim":    {edit("claim.name=store", "refs.dataVolumeClaimTemplate=store"), false},
		"the shard is gone":                  {edit("layout.shards=[{name: b}]"), false},
		"the shard is gone, with permission": {edit("layout.shards=[{name: b}]", consent), true},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			s := scenario.ClickHouse("layout.replicasCount=2", replicates).Edit("layout.replicasCount=1")
			c.change(s)
			g.Expect(scenario.Deleted(normalized.ClaimKind, s.Settle().Disruptions)).To(BeEmpty(), "while it is in use")
			s.DeleteWorkload("0-1")
			deleted := scenario.Deleted(normalized.ClaimKind, s.Settle().Disruptions)
			g.Expect(slices.Contains(deleted, s.Claim("0-1").Name)).To(Equal(c.deleted))
		})
	}
}

func TestWhenKeeperForgetsARemovedHost(t *testing.T) {
	for name, c := range map[string]struct {
		change  func(*scenario.Scenario)
		dropped bool
	}{
		"its claim is deleted":         {edit(), true},
		"its claim is retained":        {edit("claim.reclaimPolicy=Retain"), false},
		"the user has switched it off": {edit("spec.reconcile.host.drop.replicas.onDelete=false"), false},
		"no host is ready":             {func(s *scenario.Scenario) { s.StartUnready("0-0") }, false},
		"the survivor has yet to fetch": {func(s *scenario.Scenario) {
			s.Server("0-0").Status = clickhouse.Status{Fetches: 1, Lag: time.Hour}
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := scenario.ClickHouse("layout.replicasCount=2", scenario.WithKeeper).CreateTable("/events", "0-0", "0-1")
			s.Edit("layout.replicasCount=1").Later(time.Minute)
			s.DeleteWorkload("0-1")
			c.change(s)
			s.Later(time.Minute)
			NewWithT(t).Expect(s.SentOf(probe.DropReplicas)).To(scenario.OneIf(c.dropped))
		})
	}
}

func TestWhenAClaimWithoutItsVolumeIsReplaced(t *testing.T) {
	for name, c := range map[string]struct {
		change   func(*scenario.Scenario)
		replaced bool
	}{
		"the sibling is healthy":    {edit(), true},
		"the sibling lags":          {func(s *scenario.Scenario) { s.Server("0-0").Status.Lag = time.Hour }, false},
		"the sibling is down":       {func(s *scenario.Scenario) { s.StartUnready("0-0") }, false},
		"the user has said to stop": {edit("spec.reconcile.statefulSet.recreate.onDataLoss=abort"), false},
	} {
		t.Run(name, func(t *testing.T) {
			s := scenario.ClickHouse("layout.replicasCount=2", scenario.WithKeeper)
			s.StartUnready("0-1")
			s.Claim("0-1").Status.Phase = corev1.ClaimLost
			c.change(s)
			deleted := scenario.Deleted(normalized.ClaimKind, s.Settle().Disruptions)
			NewWithT(t).Expect(deleted).To(scenario.OneIf(c.replaced))
		})
	}
}

func TestWhatTheDeletionOfAResourceDestroys(t *testing.T) {
	const written = "claim.reclaimPolicy=Delete"
	mount := func(source corev1.VolumeSource) func(*scenario.Scenario) {
		return func(s *scenario.Scenario) {
			s.Pod("0-0").Spec.Volumes = append(s.Pod("0-0").Spec.Volumes, corev1.Volume{VolumeSource: source})
		}
	}
	for name, c := range map[string]struct {
		edits         []string
		change        func(*scenario.Scenario)
		claim, tables bool
	}{
		"by default, nothing": {},
		"with Delete, both":   {edits: []string{written}, claim: true, tables: true},
		"also with an emptyDir": {
			edits: []string{written}, change: mount(corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}),
			claim: true, tables: true,
		},
		"no table that may be on the node": {
			edits: []string{written}, change: mount(corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{}}),
			claim: true,
		},
		"no table that may be on another's claim": {
			edits: []string{written},
			change: mount(corev1.VolumeSource{
				PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "own"},
			}),
			claim: true,
		},
		"no table if replicas are to stay in Keeper": {
			edits: []string{written, "spec.reconcile.host.drop.replicas.onDelete=false"}, claim: true,
		},
		"nothing that an earlier resource used last": {
			edits:  []string{written},
			change: func(s *scenario.Scenario) { s.Claim("0-0").Annotations[state.ClaimKey] = `{"uid": "earlier"}` },
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, s := NewWithT(t), scenario.ClickHouse(append(c.edits, scenario.WithKeeper)...)
			if c.change != nil {
				c.change(s)
			}
			deletion := dataloss.Deletion{Form: s.Form, Owner: s.Owner, Live: s.Live}
			drops := deletion.DropTables([]probe.Target{{Pod: s.Pod("0-0"), Cluster: &s.Form.Clusters[0]}})
			g.Expect(scenario.Deleted(normalized.ClaimKind, deletion.Claims())).To(scenario.OneIf(c.claim), "the claim")
			g.Expect(drops).To(scenario.OneIf(c.tables), "the tables")
		})
	}
}
