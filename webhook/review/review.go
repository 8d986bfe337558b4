// Package review is the whole verdict on a manifest, from reading it to judging an update.
// It is pure, so that the webhook and the kubectl plugin cannot disagree.
package review

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/gatehouse-operator/gatehouse/api/backup/v1alpha1"
	chv1 "github.com/gatehouse-operator/gatehouse/api/clickhouse/v1"
	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/api/tenancy"
	"github.com/gatehouse-operator/gatehouse/webhook/adoption"
	"github.com/gatehouse-operator/gatehouse/webhook/decode"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
	"github.com/gatehouse-operator/gatehouse/webhook/normalize"
	"github.com/gatehouse-operator/gatehouse/webhook/operatorconfig"
	"github.com/gatehouse-operator/gatehouse/webhook/source"
	"github.com/gatehouse-operator/gatehouse/webhook/validate"
)

// Dependencies is what a verdict depends on, besides the resource.
type Dependencies struct {
	// Done ends the work early, with a fault, once nobody waits for the verdict. It may be nil.
	Done           <-chan struct{}
	Tenancy        tenancy.Policy
	Templates      []StoredTemplate
	Configurations []*stored.Resource
	// Keepers holds the forms of the Keepers in each namespace that was looked at.
	Keepers map[string][]*normalized.Form
	// Namesakes are the installations that have the resource's name, in any namespace.
	Namesakes []*normalized.Form
	// Installations are all of them, if the request stops a Keeper.
	Installations []*normalized.Form
	// Capacities are the sizes of the resource's bound volumes, by the name of their claim.
	Capacities corev1.ResourceList
	// Backups are those in the resource's namespace, if it names one. BackupsUnknown says that there may be others.
	Backups        []v1alpha1.ClickHouseBackup
	BackupsUnknown bool
	// Installation returns the form of one that a backup or a schedule names, or nil. Only those need it.
	Installation func(namespace, name string) *normalized.Form
	// OwnClaims names the resource's claims, if they were looked at.
	OwnClaims sets.Set[string]
	// Children matter only to a request that may adopt them.
	Children adoption.Children
}

// History is what a derivation takes from a resource's history.
type History struct {
	// Form is the stored one, if any.
	Form *normalized.Form
	// ReadAs is the release of the Altinity operator that last ran the resource, if any,
	// and Kept names the parts of the spec that still mean what they did then.
	ReadAs string
	Kept   []string
	// StalledFor is the reason of its condition Stalled, or "".
	StalledFor string
	// Restored is the phase of its restore, or "".
	Restored status.RestorePhase

	existing *adoption.Existing
}

// Derivation is a resource worked out, right or wrong.
type Derivation struct {
	// Spec has the templates merged in.
	Spec *source.Spec
	// Form and Trace are nil if the resource is over a limit or awaits a template.
	Form     *normalized.Form
	Trace    *normalize.Trace
	Findings []finding.Finding

	// Templates are those that were merged in.
	Templates []normalized.UsedTemplate

	awaited, kept []string
}

// Derive reads, merges, normalizes and validates a resource.
func Derive(e engine.Engine, resource *stored.Resource, history History, deps Dependencies) Derivation {
	findings, defaults := &finding.List{Done: deps.Done}, siteDefaults(e, deps)
	own := source.Read(e, resource, finding.Spec, findings)
	behaviours := &adoption.LegacyBehaviours{Existing: history.existing, Kept: history.Kept, Findings: findings}
	if history.Form != nil {
		behaviours.Inherited = history.Form.Inherited
	}
	behaviours.SkipTemplates(own, func(name string) bool {
		return slices.ContainsFunc(deps.Templates, func(template StoredTemplate) bool {
			return template.Name == name
		})
	})
	chosen := chooseTemplates(own, deps, findings)
	derived := Derivation{
		Spec: source.Merge(chosen.specs, own, findings), Templates: chosen.used, awaited: chosen.awaited,
	}

	// Until every template is there, names that do not resolve may yet do so.
	if len(chosen.awaited) == 0 && !findings.Has(finding.OverLimit) && !findings.IsAbandoned() {
		derived.Form, derived.Trace = normalize.Normalize(normalize.Input{
			Spec: derived.Spec, Defaults: defaults, Tenancy: deps.Tenancy,
			Previous: history.Form, RawXML: readsRawXML(history.ReadAs), Legacy: behaviours.Apply(derived.Spec),
			StalledFor: history.StalledFor,
			Backups: normalize.Backups{
				InNamespace: slices.DeleteFunc(slices.Clone(deps.Backups), func(backup v1alpha1.ClickHouseBackup) bool {
					return backup.Namespace != resource.Namespace
				}),
				AreUnknown: deps.BackupsUnknown, Restored: history.Restored,
			},
		}, findings)
	} else {
		readValues(derived.Spec, deps, findings)
	}
	if derived.Form != nil && !fitsStore(resource, derived.Form, findings) {
		derived.Form, derived.Trace = nil, nil
	}
	validate.Resource(derived.Spec, derived.Form, derived.Trace, findings)
	if derived.Form != nil {
		behaviours.Conclude(derived.Form)
	}
	derived.Findings, derived.kept = findings.All(), behaviours.Still
	finding.Lower(derived.Findings, defaults.LoweredRules(resource.Namespace))
	return derived
}

// readsRawXML reports whether a release of the Altinity operator left values unescaped.
// One that was built without a version is taken for an older one.
func readsRawXML(release string) bool {
	parsed, err := version.ParseGeneric(release)
	return release != "" && (err != nil || parsed.LessThan(version.MajorMinor(0, 27).WithPatch(2)))
}

func siteDefaults(e engine.Engine, deps Dependencies) operatorconfig.Defaults {
	configurations := slices.SortedFunc(slices.Values(deps.Configurations), func(a, b *stored.Resource) int {
		return strings.Compare(a.Name, b.Name)
	})
	var specs []*chv1.OperatorSpec
	for _, configuration := range configurations {
		if configuration.Namespace == deps.Tenancy.Operator {
			// Its faults were reported when it was applied, and leave their fields at the default.
			specs = append(specs,
				decode.Into[chv1.OperatorSpec](configuration.Written(), finding.Spec, &finding.List{}))
		}
	}
	defaults := operatorconfig.Combine(specs...)
	if e == engine.Keeper {
		defaults.RestartRules = nil
	}
	return defaults
}

// readValues makes the normalizer's findings about an incomplete spec, as far as they hold
// whatever completes it.
func readValues(spec *source.Spec, deps Dependencies, findings *finding.List) {
	if findings.Has(finding.OverLimit) {
		return
	}
	all, lenient := &finding.List{}, *spec
	on := chv1.MacroSection{Enabled: "true"}
	lenient.Reconcile.Macros.Sections = chv1.MacroSections{Users: on, Profiles: on, Quotas: on, Settings: on, Files: on}
	normalize.Normalize(normalize.Input{Spec: &lenient, Defaults: operatorconfig.Combine(), Tenancy: deps.Tenancy}, all)
	lasting := []*finding.Rule{
		finding.BadSetting, finding.BadPassword, finding.BadPorts, finding.AmbiguousXML, finding.BadName,
		finding.NameCollision, finding.NoEffect, finding.BadBackup,
	}
	for _, existing := range all.All() {
		if slices.Contains(lasting, existing.Rule) ||
			existing.Rule == finding.OverLimit && strings.HasSuffix(string(existing.Path), "layout") {
			findings.Append(existing)
		}
	}
}

// Template judges a ClickHouseInstallationTemplate.
func Template(resource *stored.Resource, deps Dependencies) []finding.Finding {
	findings := &finding.List{}
	spec := source.Read(engine.ClickHouse, resource, finding.Spec, findings)
	readValues(spec, deps, findings)
	validate.Template(spec, findings)
	all, defaults := findings.All(), siteDefaults(engine.ClickHouse, deps)
	finding.Lower(all, defaults.LoweredRules(resource.Namespace))
	return all
}

// Configuration judges a ClickHouseOperatorConfiguration.
func Configuration(resource *stored.Resource, deps Dependencies) []finding.Finding {
	findings := &finding.List{}
	if home := deps.Tenancy.Operator; resource.Namespace != home {
		findings.Add(finding.Unwatched, finding.Metadata.Child("namespace"), "has no effect in %s", resource.Namespace).
			Fix("move it to the operator's namespace, %s", home)
	}
	validate.Configuration(decode.Into[chv1.OperatorSpec](resource.Written(), finding.Spec, findings), findings)
	return findings.All()
}
