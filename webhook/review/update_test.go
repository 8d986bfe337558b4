package review_test

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/test/support/fixture"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
	"github.com/gatehouse-operator/gatehouse/webhook/review"
)

func confirm(written fixture.Manifest, old *stored.Resource, deps review.Dependencies) []finding.Finding {
	request := review.NewRequest(written.Engine(), written.Resource(), old)
	return review.NewUpdateCheck(request, fixture.FormOf(written.Over(old))).Findings(deps)
}

func TestImpact(t *testing.T) {
	const (
		two     = "layout.shardsCount=2"
		one     = "layout.shardsCount=1 | "
		rename  = "claim.name=store | refs.dataVolumeClaimTemplate=store | "
		consent = "annotations.gatehouse~dev/allow-data-loss="
		logs    = "refs.logVolumeClaimTemplate=logs | claims.1={name: logs, spec: " + fixture.Small + "}"
	)
	for _, c := range []struct {
		engine        engine.Engine
		before, after string
		refused       bool
		says          []string
	}{
		{engine.ClickHouse, two, "users.a/password=x", false, nil},
		{engine.ClickHouse, two, one, true, []string{"gatehouse.dev/allow-data-loss: chi-demo-main-1-0"}},
		{
			engine.ClickHouse, two, one + consent + "chi-demo-main-0-0", true,
			[]string{"last copy of the data on chi-demo-main-1-0"},
		},
		{
			engine.ClickHouse, two, one + consent + "x, chi-demo-main-1-0", false,
			[]string{"deletes the data of 1 claim: data-chi-demo-main-1-0-0", "removes 1 host"},
		},
		{
			engine.ClickHouse, two, one + "claim.reclaimPolicy=Retain", false,
			[]string{"removes 1 host", "retained, 1 claim"},
		},
		{
			engine.ClickHouse, two + " | claim.reclaimPolicy=Retain", one + "claim.reclaimPolicy=Delete", true,
			[]string{"last copy", "no longer Retain"},
		},
		{
			engine.ClickHouse, two, one + "spec.reconcile.cleanup.unknownObjects.pvc=Retain", false,
			[]string{"removes 1 host", "retained"},
		},
		{
			engine.ClickHouse, three + keeperAt, "layout.replicasCount=1", false,
			[]string{"deletes the data of 2 claims", "removes 2 hosts"},
		},
		{
			engine.ClickHouse, three, "layout.replicasCount=2", true,
			[]string{"last copy of the data on chi-demo-main-0-2; without zookeeper"},
		},
		{
			engine.ClickHouse, logs, "refs.dataVolumeClaimTemplate=logs | refs.logVolumeClaimTemplate=data", true,
			[]string{"would come back empty", "restarts"},
		},
		{
			engine.Keeper, entry + "service.spec.type=LoadBalancer", "service.spec.type=NodePort", false,
			[]string{"releases the load balancer"},
		},
		{engine.ClickHouse, two, "layout.shardsCount=3", false, nil},
		{
			engine.ClickHouse, two + " | cluster.schemaPolicy.shard=None", "layout.shardsCount=3", false,
			[]string{"copies no tables"},
		},
		{engine.ClickHouse, two, "cluster.name=other", true, []string{"chi-demo-main-0-0,chi-demo-main-1-0"}},
		{
			engine.ClickHouse, logs, "refs.logVolumeClaimTemplate=", false,
			[]string{"logs-chi-demo-main-0-0-0", "restarts 1 host"},
		},
		{engine.ClickHouse, logs, "refs.dataVolumeClaimTemplate=", true, []string{"last copy", "restarts 1 host"}},
		{engine.Keeper, three, rename, true, []string{"last copy", "restarts 3 hosts"}},
		{
			engine.Keeper, three + "claim.reclaimPolicy=Retain", rename + "claim.reclaimPolicy=", true,
			[]string{"retained, 3 claims", "come back empty", "restarts"},
		},
		{engine.Keeper, three, "layout.replicasCount=5", false, nil},
		{
			engine.Keeper, three, "spec.tls.secretName=own", true,
			[]string{"with and without TLS cannot form a quorum", "restarts 3 hosts"},
		},
		{
			engine.Keeper, three, "settings.keeper_server/raft_configuration/server/port=9555", true,
			[]string{"never changes a member's address", "restarts 3 hosts"},
		},
		{engine.Keeper, three, "spec.stop=yes", false, []string{"stops 3 hosts"}},
		{
			engine.Keeper, three, "claim.spec.resources.requests.storage=500Mi", true,
			[]string{"cannot go from 1Gi down to 500Mi"},
		},
		{
			engine.Keeper, three, "claim.spec.storageClassName=fast", false,
			[]string{"spec.storageClassName: applies only to new claims"},
		},
		{engine.Keeper, three, entry, false, []string{"clusterIP cannot change in place"}},
		{engine.Keeper, entry, "service.spec.type=NodePort", false, nil},
		{engine.Keeper, entry, "service.generateName=other", false, []string{"removes 1 Service: keeper-demo"}},
		{
			engine.Keeper, entry + "service.spec.type=LoadBalancer", "service.spec.loadBalancerClass=a/b", false,
			[]string{"loadBalancerClass cannot change"},
		},
	} {
		t.Run(c.before+" then "+c.after, func(t *testing.T) {
			g, before := NewWithT(t), fixture.New(c.engine, edits(c.before)...)
			findings := confirm(before.With(edits(c.after)...), before.Over(nil), fixture.Dependencies())
			g.Expect(slices.ContainsFunc(findings, finding.Finding.IsFault)).To(Equal(c.refused), "%v", findings)
			g.Expect(texts(findings)).To(HaveLen(len(c.says)))
			for i, says := range c.says {
				g.Expect(findings[i].String()).To(ContainSubstring(says))
			}
		})
	}
}

func TestAGrowthThatFailedCanBeUndone(t *testing.T) {
	small, deps := fixture.New(engine.ClickHouse), fixture.Dependencies()
	grown := small.With("claim.spec.resources.requests.storage=9Gi").Over(nil)
	deps.Capacities = corev1.ResourceList{"data-chi-demo-main-0-0-0": resource.MustParse("1Gi")}
	NewWithT(t).Expect(confirm(small, grown, deps)).To(BeEmpty())
	deps.Capacities["data-chi-demo-main-0-0-0"] = resource.MustParse("2Gi")
	expectOnly(t, confirm(small, grown, deps), finding.ClaimShrinks, "has 2Gi")
}

func TestSurroundings(t *testing.T) {
	deps := fixture.Dependencies()
	deps.Keepers = map[string][]*normalized.Form{"ns": {fixture.New(engine.Keeper).Form()}}
	for _, c := range []mistake{
		{"config.zookeeper.keeper.name=demu", finding.UnknownKeeper, `did you mean "demo"?`},
		{
			"cluster.zookeeper.nodes=[{host: chk-demo-main-0.ns.svc}]", finding.UnknownKeeper,
			`did you mean "chk-demo-main-0-0"?`,
		},
		{"config.zookeeper.nodes=[{host: chk-demo-main-0-0, port: 9181}]", finding.UnknownKeeper, "its port is 2181"},
		{"config.zookeeper.nodes=[{host: keeper-demo, port: 9181}]", finding.UnknownKeeper, "its port is 2181"},
	} {
		expectOnly(t, confirm(fixture.New(engine.ClickHouse, c.edits), nil, deps), c.rule, c.says)
	}
	sound := fixture.New(engine.ClickHouse,
		"config.zookeeper={keeper: {name: demo}, nodes: [{host: keeper-demo}, {host: "+
			"chk-demo-main-0-0-0.chk-demo-main-0-0}, {host: zookeeper}, {host: keeper-1.example.com}]}")
	NewWithT(t).Expect(confirm(sound, nil, deps)).To(BeEmpty())
	deps.Tenancy.Watched = []string{"other"}
	expectOnly(t, confirm(sound, nil, deps), finding.Unwatched, "no reconciler watches ns")
}

func TestFaultsThatWereAlreadyThereOnlyWarn(t *testing.T) {
	for _, e := range engine.All() {
		g, faulty := NewWithT(t), fixture.New(e, "cluster.templates.replicaServiceTemplate=gone")
		verdict := faulty.With("spec.taskID=next").Admit(faulty.Resource(), fixture.Dependencies())
		g.Expect(verdict.Form.Hosts()).To(HaveLen(1))
		g.Expect(verdict.Form.Warnings).To(ConsistOf(ContainSubstring(`"gone"`)))

		g.Expect(faulty.With("spec.sotp=1").Admit(faulty.Resource(), fixture.Dependencies()).Form).
			To(BeNil(), "a further fault")
		g.Expect(faulty.With("cluster.templates.replicaServiceTemplate=lost").
			Admit(faulty.Resource(), fixture.Dependencies()).Form).To(BeNil(), "another wrong value")
		g.Expect(faulty.Admit(nil, fixture.Dependencies()).Form).To(BeNil(), "a creation")

		restored := faulty.With(
			"annotations.gatehouse~dev/tolerated-faults=" + encode(verdict.Annotations[keys.ToleratedFaults]))
		g.Expect(restored.Admit(nil, fixture.Dependencies()).Form).NotTo(BeNil(), "a restore from a backup")
		g.Expect(restored.With("cluster.templates=").Admit(restored.Resource(), fixture.Dependencies()).Annotations).
			To(HaveKeyWithValue(keys.ToleratedFaults, ""))
	}
}

func TestAFaultThatCannotWorkHoldsTheResource(t *testing.T) {
	faulty := fixture.New(engine.ClickHouse, "claim.spec.resources.requests.storage=10GB")
	form := fixture.FormOf(faulty.Over(faulty.Resource()))
	g := NewWithT(t)
	g.Expect(form.Hold).To(HaveField("Message", ContainSubstring("10GB")))
	g.Expect(form.Hosts()).To(BeEmpty())
}

func TestAmbiguousValuesAreReadAsTheyWere(t *testing.T) {
	written := fixture.New(engine.ClickHouse, "settings.x=<a/>")
	for release, markup := range map[string]bool{"0.25.6": true, "0.27.2": false, "gatehouse-0.1.0": false} {
		old := written.With("status.chop-version=" + encode(release)).Resource()
		NewWithT(t).Expect(fixture.FormOf(written.Over(old)).Common.Settings[0].Markup).To(Equal(markup), release)
	}
}

func TestTheFormIsCarriedOverUntilAnEdit(t *testing.T) {
	written := fixture.New(engine.ClickHouse)
	for edit, carried := range map[string]bool{
		"spec.normalized={version: 1, stop: true}":                          true,
		"annotations.kubectl~kubernetes~io/last-applied-configuration='{}'": true,
		"annotations.gatehouse~dev/readmit=now":                             false,
		"metadata.labels.a=b":                                               false,
		"spec.taskID=next":                                                  false,
	} {
		_, unchanged := review.NewRequest(written.Engine(), written.With(edit).Resource(), written.Over(nil)).
			CarriesOver()
		NewWithT(t).Expect(unchanged).To(Equal(carried), edit)
	}
}

func TestStoppingAKeeperNamesTheInstallationsThatRunOn(t *testing.T) {
	g, keeper, deps := NewWithT(t), fixture.New(engine.Keeper), fixture.Dependencies()
	user := fixture.New(engine.ClickHouse, "config.zookeeper.keeper.name="+keeper.Resource().Name)
	deps.Installations = []*normalized.Form{
		user.With("metadata.name=shop").Form(), user.With("metadata.name=asleep", "spec.stop='yes'").Form(),
		fixture.New(engine.ClickHouse, "metadata.name=other").Form(),
	}
	namesShop := ContainElement(WithTransform(finding.Finding.String, MatchRegexp(`is used by \w+/shop, whose`)))
	stopped := keeper.With("spec.stop='yes'")
	g.Expect(confirm(stopped, keeper.Over(nil), deps)).To(namesShop)
	g.Expect(confirm(stopped.With("spec.taskID=next"), stopped.Over(nil), deps)).NotTo(namesShop)
}
