package review_test

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/gatehouse-operator/gatehouse/api/configfile"
	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
	"github.com/gatehouse-operator/gatehouse/test/support/fixture"
	"github.com/gatehouse-operator/gatehouse/webhook/review"
)

// FuzzSpec checks that no spec panics any stage, and that what is admitted can be read back.
func FuzzSpec(f *testing.F) {
	for _, c := range slices.Concat(mistakesInEither, mistakesInClickHouse, mistakesInKeeper) {
		if len(c.edits) < 500 {
			f.Add([]byte(fixture.New(engine.ClickHouse, edits(c.edits)...).Resource().Spec))
		}
	}
	for _, spec := range []string{
		`null`, `[]`, `""`, `{}`, `1`, `{"normalized": 1}`,
		`{"configuration": {"clusters": [null, {"layout": {"shards": [null]}}]}}`,
	} {
		f.Add([]byte(spec))
	}
	f.Fuzz(func(t *testing.T, spec []byte) {
		if !json.Valid(spec) {
			return
		}
		for _, e := range engine.All() {
			resource := fixture.New(e).Resource()
			deps := fixture.Dependencies(template("base", "spec.templating.policy=auto", "pod.name=pod"))
			resource.Spec, resource.Annotations = spec, map[string]string{"argocd.argoproj.io/tracking-id": "x"}
			review.Template(resource, deps)
			review.Configuration(resource, deps)
			request := review.NewRequest(e, resource, fixture.New(e).Over(nil))
			if form := review.Admit(request, deps).Form; form != nil {
				review.NewUpdateCheck(request, form).Findings(deps)
				admitted, err := resource.WithForm(form)
				if err != nil {
					t.Fatalf("admitted, but the form cannot be stored: %v", err)
				}
				if read, err := admitted.Form(); err != nil || encode(read) != encode(form) {
					t.Fatalf("admitted, but not read back the same: %v", err)
				}
			}
			// As its own predecessor, it has every fault tolerated.
			if review.Admit(review.NewRequest(e, resource, resource), deps).Form == nil {
				t.Fatal("a stored resource is locked out by its own faults")
			}
		}
	})
}

// FuzzSettings checks that whatever key and value are admitted give well-formed XML.
func FuzzSettings(f *testing.F) {
	for _, seed := range [][2]string{
		{"a/b", `"x"`}, {"a", `{"b": [1, 0.001, true, null]}`}, {"a b", `1`}, {"a><b", `1`}, {"", `1`},
		{"é/ü", `"R&D <é> ]]>"`},
		{"a", `"<b>&amp;</b>"`}, {"a", `"</v><v>"`}, {"a", `["<b/>", "&"]`}, {"a", `"_removed_"`},
		{"u/password", `"\u0000"`}, {"ª", `1`},
		{"u/a", `{"valueFrom": {"secretKeyRef": {"name": "s", "key": "k"}}}`}, {"u/networks", `""`},
	} {
		f.Add(seed[0], seed[1], true)
	}
	f.Fuzz(func(t *testing.T, key, value string, raw bool) {
		if !json.Valid([]byte(value)) {
			return
		}
		for _, section := range []string{"settings", "users", "profiles"} {
			resource := fixture.Empty("ClickHouseInstallation",
				"annotations.gatehouse~dev/xml-values="+map[bool]string{true: "raw", false: "text"}[raw]).Resource()
			resource.Spec = []byte(`{"configuration": {"` + section + `": {` + encode(key) + `: ` + value + `}}}`)
			form := review.Admit(review.NewRequest(engine.ClickHouse, resource, nil), fixture.Dependencies()).Form
			if form == nil {
				continue
			}
			objects := render.All(form, render.Facts{})
			files := objects.Common.Data
			for name, content := range objects.Secrets[0].Data {
				files[name] = string(content)
			}
			for name, text := range files {
				if _, err := configfile.Parse(name, text); err != nil {
					t.Fatalf("%s: %v\n%s", name, err, text)
				}
			}
		}
	})
}
