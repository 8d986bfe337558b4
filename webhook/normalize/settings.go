package normalize

import (
	"strings"
	"unicode/utf8"

	chv1 "github.com/gatehouse-operator/gatehouse/api/clickhouse/v1"
	"github.com/gatehouse-operator/gatehouse/api/configfile"
	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/webhook/catalogue"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
	"github.com/gatehouse-operator/gatehouse/webhook/source"
)

// expand fills in the macros of a section's keys and values, if the section has them switched on.
func expand(entries source.Entries, section chv1.MacroSection, macros normalized.Macros) source.Entries {
	if !section.Enabled.Or(false) {
		return entries
	}
	return expandEntries(entries, macros)
}

func expandEntries(entries source.Entries, macros normalized.Macros) source.Entries {
	expanded := make(source.Entries, len(entries))
	for _, entry := range entries.Sorted() {
		values := entry.Values
		entry.Key, entry.Values = macros.Expand(entry.Key), nil
		for _, value := range values {
			entry.Values = append(entry.Values, macros.Expand(value))
		}
		expanded[entry.Key] = entry
	}
	return expanded
}

// toSettings converts a section. Its name goes into the names of variables.
func (n *normalizer) toSettings(section string, entries source.Entries) []normalized.Setting {
	var settings []normalized.Setting
	for _, entry := range entries.Sorted() {
		if !n.checkKey(entry, entries) {
			continue
		}
		setting := normalized.Setting{Path: entry.Key, Remove: entry.Remove}
		if entry.From != nil {
			setting.From = &normalized.SecretEnv{
				SecretKey: n.secretKey(*entry.From, entry.Path), Variable: variableName(section, entry.Key),
			}
		}
		for _, value := range entry.Values {
			n.checkText(value, entry.Path)
			setting.Values = append(setting.Values, catalogue.KindOf(section, entry.Key).Spell(value))
		}
		n.readMarkup(&setting, entry.Path)
		settings = append(settings, setting)
	}
	return settings
}

func (n *normalizer) checkKey(entry source.Entry, siblings source.Entries) bool {
	end := 0
	for name := range strings.SplitSeq(entry.Key, "/") {
		if !configfile.IsElementName(name) {
			found := n.findings.Add(finding.BadSetting, entry.Path,
				"%s cannot be the name of an XML element", finding.Quote(name))
			found.Fix("use letters, digits, _ . and -, start with a letter, and separate levels with /")
			if strings.Contains(name, "{") {
				found.Fix("macros work in keys only where spec.reconcile.macros.sections enables them")
			}
			return false
		}
		end += len(name)
		if parent, set := siblings[entry.Key[:end]]; set && end < len(entry.Key) {
			n.findings.Add(finding.BadSetting, entry.Path, "is below %s, which has a value of its own", parent.Path)
			return false
		}
		end++
	}
	return true
}

func (n *normalizer) checkText(value string, path finding.Path) {
	forbidden := func(r rune) bool {
		return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF
	}
	if strings.ContainsFunc(value, forbidden) || !utf8.ValidString(value) {
		n.findings.Add(finding.BadSetting, path, "holds a control character, which XML cannot express")
	}
}

// readMarkup settles values that mean one thing as XML and another as text.
func (n *normalizer) readMarkup(setting *normalized.Setting, path finding.Path) {
	ambiguous, wellFormed := false, true
	for _, value := range setting.Values {
		looksLikeXML := configfile.LooksLikeXML(value)
		ambiguous = ambiguous || looksLikeXML
		wellFormed = wellFormed &&
			(looksLikeXML || !strings.ContainsAny(value, "<&") && !strings.Contains(value, "]]>"))
	}
	if !ambiguous {
		return
	}
	choice := strings.ToLower(n.Spec.Annotations[keys.XMLValues])
	if choice != "raw" && choice != "text" {
		n.findings.Add(finding.AmbiguousXML, path, "could be XML or text").
			Fix("set the annotation %s to raw or text", keys.XMLValues)
	}
	if choice == "raw" || choice != "text" && n.RawXML {
		setting.Markup = wellFormed
		if !wellFormed {
			n.findings.Add(finding.BadSetting, path, "mixes XML with text that is not well-formed XML").
				Fix("write &amp; and &lt; in the text")
		}
	}
}
