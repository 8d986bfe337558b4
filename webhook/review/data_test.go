package review_test

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/test/support/fixture"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
	"github.com/gatehouse-operator/gatehouse/webhook/review"
)

const allowLoss = "annotations.gatehouse~dev/allow-data-loss="

// refusals returns the faults of an update, from both hooks.
func refusals(written fixture.Manifest, old *stored.Resource, templates ...fixture.Manifest) []finding.Finding {
	request, deps := review.NewRequest(written.Engine(), written.Resource(), old), fixture.Dependencies(templates...)
	verdict := review.Admit(request, deps)
	if verdict.Form != nil {
		verdict.Findings = review.NewUpdateCheck(request, verdict.Form).Findings(deps)
	}
	faults, _ := finding.Split(verdict.Findings)
	return faults
}

func TestAnUpdateThatPartsAHostFromItsDataNeedsConsent(t *testing.T) {
	const (
		mounted   = "container.volumeMounts=[{name: data, mountPath: /var/lib/clickhouse}]"
		onTheNode = "refs.dataVolumeClaimTemplate= | claims= | " + mounted +
			" | pod.spec.volumes=[{name: data, hostPath: {path: /a}}]"
		cold   = "settings.storage_configuration/disks/cold/path="
		byHand = "files.zk~xml=<clickhouse><zookeeper><node><host>zk</host></node></zookeeper></clickhouse>"
	)
	for _, c := range []struct {
		engine engine.Engine
		before string
		mistake
	}{
		{engine.ClickHouse, mounted, mistake{"container.volumeMounts.0.subPath=db", finding.StrandedData, "subPath"}},
		{
			engine.ClickHouse, mounted,
			mistake{"settings.path=/var/lib/clickhouse/2", finding.StrandedData, "path goes from"},
		},
		{engine.ClickHouse, mounted, mistake{
			"files.a~yml='path: /var/lib/clickhouse/2'", finding.StrandedData, "path goes from",
		}},
		{
			engine.ClickHouse, mounted,
			mistake{"container.volumeMounts.0.mountPath=/x", finding.StrandedData, "no lasting volume"},
		},
		{
			engine.ClickHouse, onTheNode,
			mistake{"pod.spec.volumes.0.hostPath.path=/b", finding.StrandedData, "something else"},
		},
		{engine.ClickHouse, cold + "/var/lib/clickhouse/a/", mistake{
			cold + "/var/lib/clickhouse/b/", finding.StrandedData, "disks/cold/path",
		}},
		{engine.Keeper, "spec.taskID=", mistake{
			"settings.keeper_server/log_storage_path=/var/lib/clickhouse-keeper/log", finding.StrandedData,
			"log_storage_path",
		}},

		{engine.ClickHouse, keeperAt, mistake{"config.zookeeper.root=/new", finding.StrandedTables, "zookeeper.root"}},
		{
			engine.ClickHouse, keeperAt,
			mistake{"settings.zookeeper/root=/new", finding.StrandedTables, "zookeeper.root"},
		},
		{engine.ClickHouse, keeperAt, mistake{"config.zookeeper=", finding.StrandedTables, "zookeeper is removed"}},
		{engine.ClickHouse, byHand, mistake{"files=", finding.StrandedTables, "zookeeper is removed"}},
		{engine.ClickHouse, keeperAt, mistake{"settings.macros/shard=s1", finding.StrandedTables, "macro shard"}},
		{engine.ClickHouse, keeperAt, mistake{
			perHost + "service.generateName=own-{host}", finding.StrandedTables, "macro replica",
		}},
	} {
		t.Run(c.edits, func(t *testing.T) {
			before := fixture.New(c.engine, edits(c.before)...)
			old, after := before.Over(nil), before.With(edits(c.edits)...)
			host := fixture.FormOf(old).Hosts()[0].Host.StatefulSet
			expectOnly(t, refusals(after, old), c.rule, c.says+" ... allow-data-loss: "+host)
			NewWithT(t).Expect(refusals(after.With(allowLoss+host), old)).To(BeEmpty())
		})
	}
}

func TestAnUpdateThatLeavesTheDataInReachIsAdmitted(t *testing.T) {
	for before, after := range map[string]string{
		"container.volumeMounts=[{name: data, mountPath: /var/lib/clickhouse}]": "" +
			"container.volumeMounts.0.mountPath=/data | settings.path=/data/",
		"spec.taskID=a":                       "settings.path=/var/lib/clickhouse/",
		"spec.taskID=b":                       "settings.macros/shard=s1 | " + keeperAt,
		keeperAt:                              "settings.macros/shard='0' | settings.macros/layer=a",
		keeperAt + "config.zookeeper.root=/a": "config.zookeeper.root=/a/ | config.zookeeper.nodes.0.host=other",
		"refs.dataVolumeClaimTemplate= | claims=": "settings.path=/tmp/",
		keeperAt + "layout.replicasCount=3":       "layout.replicasCount=1",
		keeperAt + "layout.replicasCount=2":       "layout={replicas: [{}]}",
		keeperAt + "layout.replicas=[{}, {}] | " +
			"claims.1={name: new, spec: " + fixture.Small +
			"}": "layout.replicas.1.templates.dataVolumeClaimTemplate=new",
	} {
		written := fixture.New(engine.ClickHouse, edits(before)...)
		NewWithT(t).Expect(refusals(written.With(edits(after)...), written.Over(nil))).To(BeEmpty(), after)
	}
}

func TestABlankCountRemovesNoHost(t *testing.T) {
	for _, e := range engine.All() {
		before := fixture.New(e, "layout.replicasCount=3", "claim.reclaimPolicy=Retain")
		for _, blank := range []string{
			"layout.replicasCount=0", "layout.replicasCount=''", "layout={replicasCount: null}", "layout=",
		} {
			expectOnly(t, refusals(before.With(blank), before.Over(nil)), finding.UnsetCount,
				"replicasCount ... 2 of 3 ... spec.stop")
		}
	}
	for layout, blank := range map[string]string{
		"layout={replicasCount: 2, shards: [{replicasCount: 3}]}": "layout.shards.0.replicasCount=0",
		"layout={replicasCount: 3, replicas: [{name: '0'}]}":      "layout.replicasCount=",
		"layout={shardsCount: 3, shards: [{name: '0'}]}":          "layout.shardsCount=''",
	} {
		before := fixture.New(engine.ClickHouse, layout, "claim.reclaimPolicy=Retain")
		expectOnly(t, refusals(before.With(blank), before.Over(nil)), finding.UnsetCount, "Count ... of 3 hosts")
	}
	before := fixture.New(engine.ClickHouse, "layout.shardsCount=2", allowLoss+"chi-demo-main-1-0")
	expectOnly(t, refusals(before.With("layout.shardsCount=0"), before.Over(nil)), finding.UnsetCount, "shardsCount")
}

func TestConsentServesOneEdit(t *testing.T) {
	const leaver = "chi-demo-main-1-0"
	g := NewWithT(t)
	two := fixture.New(engine.ClickHouse, "layout.shardsCount=2", allowLoss+leaver)
	one := two.With("layout.shardsCount=1")
	resource := two.With("spec.taskID=unrelated").Over(two.Over(nil))
	g.Expect(refusals(one, resource)).To(BeEmpty())

	resource = one.With("spec.taskID=meanwhile").Over(one.Over(resource))
	g.Expect(fixture.FormOf(resource).Policy.AllowDataLoss).To(ConsistOf(leaver), "the removal may still be under way")

	resource = two.Over(resource)
	g.Expect(fixture.FormOf(resource)).To(And(
		HaveField("Policy.AllowDataLoss", BeEmpty()),
		HaveField("Warnings", ConsistOf(ContainSubstring("has been used")))))
	expectOnly(t, refusals(one, resource), finding.LastCopy, "first remove the entries")
	g.Expect(refusals(one, two.With(allowLoss).Over(resource))).To(BeEmpty(), "written anew")
}

func TestAVanishedTemplateTakesNothingAway(t *testing.T) {
	auto := fixture.Empty(stored.TemplateKind, "spec.templating.policy=auto")
	own := fixture.New(engine.ClickHouse)
	bare := own.With("refs.dataVolumeClaimTemplate=", "claims=")
	for _, c := range []struct {
		template, written fixture.Manifest
		says, wayOut      string
	}{
		{
			auto.With("spec.defaults.storageManagement.reclaimPolicy=Retain"), own, "no longer be retained",
			"claim.reclaimPolicy=Delete",
		},
		{
			auto.With("spec.reconcile.cleanup.unknownObjects.pvc=Retain"), own, "no longer be retained",
			"claim.reclaimPolicy=Retain",
		},
		{
			auto.With("refs.dataVolumeClaimTemplate=data",
				"claim={name: data, reclaimPolicy: Retain, spec: "+fixture.Small+"}"),
			bare, "would lose a volume", allowLoss + "chi-demo-main-0-0",
		},
	} {
		g, old, labelled := NewWithT(t), c.written.Over(nil, c.template), c.written.With("metadata.labels.team=a")
		g.Expect(refusals(labelled, old, c.template)).To(BeEmpty())
		for _, templates := range [][]fixture.Manifest{nil, {auto}} {
			expectOnly(t, refusals(labelled, old, templates...), finding.LostWithTemplate,
				"template ns/demo ... "+c.says)
		}
		g.Expect(refusals(labelled.With(c.wayOut), old)).To(BeEmpty())
	}
	harmless := auto.With("settings.max_connections=5")
	NewWithT(t).Expect(refusals(own.With("metadata.labels.team=a"), own.Over(nil, harmless))).To(BeEmpty())
	pair := own.With(
		edits(keeperAt + "layout.replicas=[{}, {}] | claims.1={name: new, spec: " + fixture.Small + "}")...)
	moved := pair.With("layout.replicas.1.templates.dataVolumeClaimTemplate=new")
	NewWithT(t).Expect(refusals(moved, pair.Over(nil, harmless))).To(BeEmpty(), "the edit itself moves a replica")
}

func stalled(resource *stored.Resource, reason string) *stored.Resource {
	resource.Status.Conditions = []metav1.Condition{
		{Type: status.Stalled, Status: metav1.ConditionTrue, Reason: reason},
	}
	return resource
}

func TestConsentToARestartWithoutAClaimServesOneRestart(t *testing.T) {
	const host = "chi-demo-main-0-0"
	first := fixture.New(engine.ClickHouse, "refs.dataVolumeClaimTemplate=")
	second := first.With("container.image=server:26.3")
	for name, resource := range map[string]*stored.Resource{
		"given before the edit": second.With(allowLoss + host).Over(first.With(allowLoss + host).Over(nil)),
		"given with it":         second.With(allowLoss + host).Over(first.Over(nil)),
		"given to its stall": second.With(allowLoss + host).
			Over(stalled(second.Over(first.Over(nil)), status.DataAtRisk)),
	} {
		g := NewWithT(t)
		g.Expect(fixture.FormOf(resource).Policy.AllowDataLoss).To(ConsistOf(host), name)
		third := first.With("container.image=server:26.4", allowLoss+host).Over(resource)
		g.Expect(fixture.FormOf(third).Policy.AllowDataLoss).To(BeEmpty(), name)
	}
}

func TestConsentToALostShardIsNoneToTheNextRestart(t *testing.T) {
	g, plain := NewWithT(t), fixture.New(engine.ClickHouse)
	accepting := plain.With(allowLoss + "chi-demo-main-0-0")
	resource := accepting.Over(stalled(plain.Over(nil), status.DataLost))
	g.Expect(fixture.FormOf(resource).Policy.AllowDataLoss).To(HaveLen(1))
	resource = accepting.With("container.image=server:26.3").Over(resource)
	g.Expect(fixture.FormOf(resource).Policy.AllowDataLoss).To(BeEmpty())
}
