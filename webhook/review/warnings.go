package review

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/gatehouse-operator/gatehouse/webhook/finding"
)

// maxWarnings bounds what is stored in the form and mirrored in status.
const maxWarnings = 50

// Warnings returns the texts of the findings that are no faults, with those about data
// first. Findings that say the same about several paths become one.
func Warnings(findings []finding.Finding) []string {
	_, warnings := finding.Split(findings)
	slices.SortStableFunc(warnings, func(a, b finding.Finding) int { return cmp.Compare(urgency(a), urgency(b)) })
	var messages []string
	paths := map[string][]string{}
	for _, warning := range warnings {
		message := warning.Message()
		if paths[message] == nil {
			messages = append(messages, message)
		}
		paths[message] = append(paths[message], string(warning.Path))
	}
	var texts []string
	for _, message := range messages[:min(len(messages), maxWarnings)] {
		text := finding.Finding{Path: finding.Path(finding.Enumerate(paths[message], 4)), Problem: message}.String()
		// The API server drops a warning that has a control character.
		texts = append(texts, strings.Join(strings.FieldsFunc(text, unicode.IsControl), " "))
	}
	if rest := len(messages) - maxWarnings; rest > 0 {
		texts = append(texts, finding.MoreWarnings(rest))
	}
	return texts
}

func urgency(warning finding.Finding) int {
	switch rule := warning.Rule; {
	case rule == finding.Removal, rule == finding.Takeover:
		return 0
	case warning.Tolerated, rule == finding.ReclaimMisplaced, rule == finding.MissingTemplate,
		rule == finding.KeptBehaviour,
		rule == finding.LockedUser:
		return 1
	case rule == finding.NoEffect:
		return 3
	}
	return 2
}
