package review

import (
	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
	"github.com/gatehouse-operator/gatehouse/webhook/impact"
	"github.com/gatehouse-operator/gatehouse/webhook/source"
	"github.com/gatehouse-operator/gatehouse/webhook/validate"
)

// UpdateCheck judges an admitted resource against its history and its surroundings.
// Those change, so its findings are not stored with the form.
type UpdateCheck struct {
	// own and earlier are the written specs. There is an earlier one if there is an old form.
	own, earlier *source.Spec
	old, form    *normalized.Form
	stalledFor   string
}

// NewUpdateCheck takes the form that the request was admitted with.
func NewUpdateCheck(request Request, form *normalized.Form) UpdateCheck {
	history := request.History()
	old := history.Form
	if form.Adoption != nil && old != nil && old.Hold != nil {
		// What changes has been judged against the live objects.
		old = nil
	}
	// The specs' own findings are already in their forms.
	check := UpdateCheck{
		own: source.Read(request.Engine, request.Object, finding.Spec, &finding.List{}), old: old, form: form,
		stalledFor: history.StalledFor,
	}
	if old != nil {
		check.earlier = source.Read(request.Engine, request.Old, finding.Spec, &finding.List{})
	}
	return check
}

// KeeperNamespaces returns the namespaces that Dependencies.Keepers should cover.
func (c UpdateCheck) KeeperNamespaces() []string {
	return validate.KeeperNamespaces(c.own)
}

// NeedsClaims reports whether Dependencies.Capacities and OwnClaims matter.
func (c UpdateCheck) NeedsClaims() bool {
	return c.old != nil && (c.stalledFor == status.NameClash || impact.Shrinks(c.old, c.form))
}

// NeedsNamesakes reports whether Dependencies.Namesakes matters.
func (c UpdateCheck) NeedsNamesakes() bool {
	return c.form.HasEnsemble()
}

// StopsKeeper reports whether Dependencies.Installations matters.
func (c UpdateCheck) StopsKeeper() bool {
	return c.form.Engine == engine.Keeper && c.form.Stop && c.old != nil && !c.old.Stop
}

// Findings returns the faults and the impact of the request, losses first.
func (c UpdateCheck) Findings(deps Dependencies) []finding.Finding {
	findings := &finding.List{}
	if c.old != nil && len(c.old.Clusters) > 0 {
		change := impact.Change{
			Old: c.old, New: c.form, Capacities: deps.Capacities, Written: c.own, Earlier: c.earlier,
		}
		if c.stalledFor == status.NameClash {
			change.OwnClaims = deps.OwnClaims
		}
		impact.Assess(change, findings)
	}
	if c.StopsKeeper() {
		impact.KeeperStop(c.form, deps.Installations, findings)
	}
	if !deps.Tenancy.Watches(c.form.Namespace) {
		findings.Add(finding.Unwatched, finding.Metadata.Child("namespace"),
			"no reconciler watches %s, so nothing will be made", c.form.Namespace).
			Fix("use one of %s", finding.Enumerate(deps.Tenancy.Watched, 5))
	}
	validate.Keepers(c.own, deps.Keepers, findings)
	validate.Namesakes(c.old, c.form, deps.Namesakes, findings)
	return findings.All()
}
