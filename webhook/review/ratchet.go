package review

import (
	"slices"
	"strings"

	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
)

// faultKey identifies a fault. The hash stands for the wrong value, so that another
// wrong value in the same place is a new fault.
func faultKey(fault finding.Finding) string {
	return fault.Rule.ID + " " + string(fault.Path) + " " + normalized.Hash(fault.Problem)[:8]
}

func faultKeys(findings []finding.Finding) []string {
	list := make([]string, len(findings))
	for i, existing := range findings {
		list[i] = faultKey(existing)
	}
	return list
}

// knownFaults returns the keys of the faults that the resource had before this request.
func (r Request) knownFaults(derived Derivation, history History, deps Dependencies) []string {
	known := strings.Split(r.Object.Annotations[keys.ToleratedFaults], "\n")
	if r.Old == nil {
		return known
	}
	known = append(known, strings.Split(r.Old.Annotations[keys.ToleratedFaults], "\n")...)
	old := Derive(r.Engine, r.Old, history, deps)
	// Under other templates, the old spec may show faults that it never ran with. A form
	// without a digest was never stored, but stands for how the Altinity operator ran it.
	if history.Form == nil || history.Form.Digest == "" ||
		slices.Equal(history.Form.Templates, old.Templates) && slices.Equal(old.awaited, derived.awaited) {
		faults, _ := finding.Split(old.Findings)
		known = append(known, faultKeys(faults)...)
	}
	return known
}

// ratchet turns known faults into warnings, and returns them.
func ratchet(findings []finding.Finding, known []string, evenBlocking bool) []finding.Finding {
	var tolerated []finding.Finding
	for i, existing := range findings {
		if existing.IsFault() && slices.Contains(known, faultKey(existing)) &&
			(evenBlocking || existing.Rule.Severity != finding.Blocks) {
			findings[i].Tolerated = true
			tolerated = append(tolerated, findings[i])
		}
	}
	return tolerated
}

// Since turns into warnings the faults that a template or a configuration had before an update.
func Since(old, findings []finding.Finding) []finding.Finding {
	faults, _ := finding.Split(old)
	ratchet(findings, faultKeys(faults), true)
	return findings
}
