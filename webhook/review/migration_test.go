package review_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/gatehouse-operator/gatehouse/api/manifest"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/test/support/fixture"
	"github.com/gatehouse-operator/gatehouse/test/support/repository"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
)

// version1 returns a resource as the webhook of form version 1 stored it, and its manifest.
func version1(t *testing.T, name string) (*stored.Resource, fixture.Manifest) {
	t.Helper()
	g := NewWithT(t)
	text, err := os.ReadFile(repository.Path("test", "testdata", "stored", "v1-defaults.jsonl"))
	g.Expect(err).NotTo(HaveOccurred())
	for line := range strings.Lines(string(text)) {
		resource, err := stored.Read([]byte(line))
		g.Expect(err).NotTo(HaveOccurred())
		if resource.Name == name {
			var written fixture.Manifest
			g.Expect(json.Unmarshal([]byte(line), &written)).To(Succeed())
			return resource, written.With("spec.normalized=")
		}
	}
	t.Fatal("there is no", name)
	return nil, nil
}

func TestAnUpgradeBringsWhatCutsOffNoClient(t *testing.T) {
	g := NewWithT(t)
	resource, _ := version1(t, "shop")
	form := fixture.FormOf(resource)
	g.Expect(form.Version).To(Equal(normalized.Version))
	g.Expect(form.Claims[0].OnDeletion).To(Equal(manifest.Retain))
	g.Expect(form.Metrics.Labels).To(Equal(map[string]string{"team": "data"}))
	g.Expect(form.Access.ImplicitRights).To(HaveLen(3))
	g.Expect(encode(form)).NotTo(MatchRegexp(`select_final|1000M|debug|kubectl patch|host_regexp`))

	g.Expect(passwordOf(form, "forgotten")).To(HaveValue(Equal(normalized.Locked())))
	g.Expect(form.Warnings).
		To(ContainElement(ContainSubstring(`"forgotten" has no password or other way to log in, and is locked`)))
	g.Expect(passwordOf(form, "written")).NotTo(HaveValue(Equal(normalized.Locked())))

	g.Expect(form.Peers).To(BeZero())
	g.Expect(form.Clusters[0].Secret).To(BeNil())

	scratch, _ := version1(t, "scratch")
	g.Expect(fixture.FormOf(scratch).Claims[0].OnDeletion).To(Equal(manifest.Delete), "it is written")
}

func TestTheNextEditBringsTheRestAndRestartsNothing(t *testing.T) {
	for name, previews := range map[string][]any{
		"shop": {
			ContainSubstring("cluster secret"), ContainSubstring("local replica"), ContainSubstring("replication port"),
			ContainSubstring("127.0.0.1"), ContainSubstring("MySQL"), ContainSubstring("each certificate"),
		},
		"scratch": {ContainSubstring("127.0.0.1")},
		"keeper":  {ContainSubstring("NetworkPolicy")},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			resource, written := version1(t, name)
			edited := written.With("spec.taskID=next")
			findings := confirm(edited, resource, fixture.Dependencies())
			g.Expect(findings).To(HaveEach(HaveField("Rule", finding.NewDefault)))
			g.Expect(texts(findings)).To(HaveExactElements(previews...))

			migrated, next := fixture.FormOf(resource), fixture.FormOf(edited.Over(resource))
			g.Expect(encode(next.Common)).To(Equal(encode(migrated.Common)), "the migration gives today's stock files")
			for i, position := range next.Hosts() {
				g.Expect(resource.Spec).To(ContainSubstring(position.Host.Revision))
				g.Expect(position.Host.Revision).To(Equal(migrated.Hosts()[i].Host.Revision))
			}
		})
	}
}

func TestConsentFromBeforeTheUpgradeIsSpent(t *testing.T) {
	resource, written := version1(t, "shop")
	expectOnly(t, refusals(written.With("layout.shardsCount=1"), resource), finding.LastCopy,
		"first remove the entries")
}

func TestAPasswordForDefaultRestartsOnlyPodsThatMayLackTheSecret(t *testing.T) {
	resource, written := version1(t, "shop")
	closed := written.With("users.default/password=x")
	NewWithT(t).Expect(texts(confirm(closed, resource, fixture.Dependencies()))).
		To(ContainElement(ContainSubstring("restarts 2 hosts")))
	NewWithT(t).Expect(confirm(closed, written.Over(nil), fixture.Dependencies())).To(BeEmpty())
}
