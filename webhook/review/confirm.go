package review

import (
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
	"github.com/gatehouse-operator/gatehouse/webhook/impact"
	"github.com/gatehouse-operator/gatehouse/webhook/source"
	"github.com/gatehouse-operator/gatehouse/webhook/validate"
)

// Confirmation judges an admitted resource against its past and its surroundings.
// Those change, so its findings are not stored with the form.
type Confirmation struct {
	// own and earlier are the written specs. There is an earlier one if there is an old form.
	own, earlier *source.Spec
	old, form    *normalized.Form
}

// NewConfirmation takes the form that the request was admitted with.
func NewConfirmation(request Request, form *normalized.Form) Confirmation {
	old := request.Past().Form
	if form.Takeover != nil && old != nil && old.Hold != nil {
		// What changes has been judged against the live objects.
		old = nil
	}
	// The specs' own findings are already in their forms.
	confirmation := Confirmation{own: source.Read(request.Engine, request.Object, finding.Spec, &finding.List{}), old: old, form: form}
	if old != nil {
		confirmation.earlier = source.Read(request.Engine, request.Old, finding.Spec, &finding.List{})
	}
	return confirmation
}

// KeeperNamespaces returns the namespaces that World.Keepers should cover.
func (c Confirmation) KeeperNamespaces() []string {
	return validate.KeeperNamespaces(c.own)
}

// NeedsCapacities reports whether World.Capacities matters.
func (c Confirmation) NeedsCapacities() bool {
	return c.old != nil && impact.Shrinks(c.old, c.form)
}

// NeedsNamesakes reports whether World.Namesakes matters.
func (c Confirmation) NeedsNamesakes() bool {
	return c.form.HasEnsemble()
}

// Findings returns the faults and the impact of the request, losses first.
func (c Confirmation) Findings(world World) []finding.Finding {
	findings := &finding.List{}
	if c.old != nil && len(c.old.Clusters) > 0 {
		impact.Assess(impact.Change{Old: c.old, New: c.form, Capacities: world.Capacities, Written: c.own, Earlier: c.earlier}, findings)
	}
	if !world.Tenancy.Watches(c.form.Namespace) {
		findings.Add(finding.Unwatched, finding.Metadata.Child("namespace"), "no reconciler watches %s, so nothing will be made", c.form.Namespace).
			Fix("use one of %s", finding.Enumerate(world.Tenancy.Watched, 5))
	}
	validate.Keepers(c.own, world.Keepers, findings)
	validate.Namesakes(c.old, c.form, world.Namesakes, findings)
	return findings.All()
}
