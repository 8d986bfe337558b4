package review

import (
	"fmt"
	"strings"

	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/webhook/adoption"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
)

// AtTakeover starts each finding of the rule finding.Takeover.
const AtTakeover = "at the takeover, "

// MayAdopt reports whether Dependencies.Children matters. The reconciler asks for readmission
// when it meets objects that the form does not account for.
func (r Request) MayAdopt() bool {
	if r.Old == nil {
		return false
	}
	previous := r.History().Form
	return previous == nil || previous.Adoption != nil ||
		r.Object.Annotations[keys.Readmit] != r.Old.Annotations[keys.Readmit]
}

// adoptingRequest is an admission that finds objects of the Altinity operator's.
type adoptingRequest struct {
	existing *adoption.Existing
	// baseline is the stored spec as that operator read it. It is nil if that has no form.
	baseline *normalized.Form
}

// adopt returns nil if there is nothing to take over. Otherwise it gives the resource
// the history that it would have if Gatehouse had run it all along.
func (r Request) adopt(history *History, deps Dependencies) *adoptingRequest {
	if !r.MayAdopt() {
		return nil
	}
	var earlier *normalized.Adoption
	if history.Form != nil {
		earlier = history.Form.Adoption
	}
	existing := adoption.Find(r.Engine, r.Old, deps.Children, earlier)
	if existing == nil {
		return nil
	}
	baseline := Derive(r.Engine, r.Old, History{ReadAs: history.ReadAs, existing: existing}, deps)
	history.Form, history.Kept = baseline.Form, baseline.kept
	return &adoptingRequest{existing, baseline.Form}
}

// judge records what was found in a verdict's form. If the Altinity operator had carried out the
// stored spec, a change has a cause that the user may not know of, so it needs their consent.
func (a *adoptingRequest) judge(request Request, verdict *Verdict, deps Dependencies) {
	form := verdict.Form
	form.Adoption = a.existing.Record()
	if form.Hold != nil {
		return
	}
	defaults := siteDefaults(request.Engine, deps)
	diff := a.existing.Diff(form, defaults)
	form.Adoption = diff.Takeover
	for _, change := range diff.Changes {
		verdict.Findings = append(verdict.Findings, finding.Finding{
			Rule: finding.Takeover, Problem: AtTakeover + change,
		})
	}
	for _, note := range diff.NewDefaults {
		verdict.Findings = append(verdict.Findings, finding.Finding{
			Rule: finding.NewDefault, Problem: AtTakeover + note,
		})
	}
	if len(diff.Locked) > 0 {
		form.Hold = &normalized.Hold{Reason: normalized.NotAdopted, Message: fmt.Sprintf(
			"nothing was touched, because these users have no password in the manifest, and would be locked: %s; "+
				"write a password for each", finding.Enumerate(diff.Locked, 6))}
		return
	}
	if len(diff.Changes) == 0 || diff.Takeover.Unfinished ||
		request.Object.Annotations[keys.Adopt] == keys.AdoptAnyway {
		return
	}
	if request.Object.Digest() != request.Old.Digest() && a.baseline != nil &&
		len(a.existing.Diff(a.baseline, defaults).Changes) == 0 {
		// They all come of this very edit.
		return
	}
	form.Hold = &normalized.Hold{Reason: normalized.NotAdopted, Message: fmt.Sprintf(
		"nothing was touched, because %s; see kubectl gatehouse preflight, or accept that with the annotation %s: %s",
		strings.Join(diff.Changes[:min(len(diff.Changes), 2)], ", and "), keys.Adopt, keys.AdoptAnyway)}
}
