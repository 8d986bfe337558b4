package review

import (
	"fmt"
	"strings"

	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
	"github.com/gatehouse-operator/gatehouse/webhook/takeover"
)

// AtTakeover starts each finding of the rule finding.Takeover.
const AtTakeover = "at the takeover, "

// MayAdopt reports whether World.Children matters. The reconciler asks for readmission
// when it meets objects that the form does not account for.
func (r Request) MayAdopt() bool {
	if r.Old == nil {
		return false
	}
	previous := r.Past().Form
	return previous == nil || previous.Takeover != nil || r.Object.Annotations[keys.Readmit] != r.Old.Annotations[keys.Readmit]
}

// adoption is an admission that finds objects of the Altinity operator's.
type adoption struct {
	found *takeover.Found
	// baseline is the stored spec as that operator read it. It is nil if that has no form.
	baseline *normalized.Form
}

// adopt returns nil if there is nothing to take over. Otherwise it gives the resource
// the past that it would have if Gatehouse had run it all along.
func (r Request) adopt(past *Past, world World) *adoption {
	if !r.MayAdopt() {
		return nil
	}
	var earlier *normalized.Takeover
	if past.Form != nil {
		earlier = past.Form.Takeover
	}
	found := takeover.Find(r.Engine, r.Old, world.Children, earlier)
	if found == nil {
		return nil
	}
	baseline := Derive(r.Engine, r.Old, Past{ReadAs: past.ReadAs, found: found}, world)
	past.Form, past.Kept = baseline.Form, baseline.kept
	return &adoption{found, baseline.Form}
}

// judge records what was found in a verdict's form. If the Altinity operator had carried out the
// stored spec, a change has a cause that the user may not know of, so it needs their consent.
func (a *adoption) judge(request Request, verdict *Verdict, world World) {
	form := verdict.Form
	if form.Takeover = a.found.Record(); form.Hold != nil {
		return
	}
	defaults := siteDefaults(request.Engine, world)
	survey := a.found.Survey(form, defaults)
	form.Takeover = survey.Takeover
	for _, change := range survey.Changes {
		verdict.Findings = append(verdict.Findings, finding.Finding{Rule: finding.Takeover, Problem: AtTakeover + change})
	}
	for _, note := range survey.NewDefaults {
		verdict.Findings = append(verdict.Findings, finding.Finding{Rule: finding.NewDefault, Problem: AtTakeover + note})
	}
	if len(survey.Locked) > 0 {
		form.Hold = &normalized.Hold{Reason: normalized.NotAdopted, Message: fmt.Sprintf(
			"nothing was touched, because these users have no password in the manifest, and would be locked: %s; "+
				"write a password for each", finding.Enumerate(survey.Locked, 6))}
		return
	}
	if len(survey.Changes) == 0 || survey.Takeover.Unfinished || request.Object.Annotations[keys.Adopt] == keys.AdoptAnyway {
		return
	}
	if request.Object.Digest() != request.Old.Digest() && a.baseline != nil && len(a.found.Survey(a.baseline, defaults).Changes) == 0 {
		// They all come of this very edit.
		return
	}
	form.Hold = &normalized.Hold{Reason: normalized.NotAdopted, Message: fmt.Sprintf(
		"nothing was touched, because %s; see kubectl gatehouse preflight, or accept that with the annotation %s: %s",
		strings.Join(survey.Changes[:min(len(survey.Changes), 2)], ", and "), keys.Adopt, keys.AdoptAnyway)}
}
