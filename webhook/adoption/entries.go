package adoption

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gatehouse-operator/gatehouse/api/configfile"
	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/migration"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
	"github.com/gatehouse-operator/gatehouse/webhook/normalize"
	"github.com/gatehouse-operator/gatehouse/webhook/source"
)

// value is an entry without its path, which changes when a list above it does.
func value(entry source.Entry) source.Entry {
	entry.Path = ""
	return entry
}

func values(entries source.Entries) (list []source.Entry) {
	for _, entry := range entries.Sorted() {
		list = append(list, value(entry))
	}
	return list
}

func lowerSettings(spec *source.Spec) (sections []source.Entries) {
	for _, level := range spec.Levels() {
		if level.Kind != source.HostTemplateLevel {
			sections = append(sections, level.Settings)
		}
	}
	return sections
}

// values: nested maps were dropped, and fractions were rounded.
func (h *LegacyBehaviours) values(spec *source.Spec) {
	for _, entries := range append(lowerSettings(spec), spec.Users, spec.Profiles, spec.Quotas,
		spec.Settings, spec.Files) {
		for _, entry := range entries.Sorted() {
			switch rounded := round(entry); {
			case entry.Nested && keeps(h, "nested-map", value(entry)):
				h.warn(entry.Path, "has no effect inside a map")
				delete(entries, entry.Key)
			case rounded != "" && keeps(h, "fraction", value(entry)):
				h.warn(entry.Path, "is rounded")
				entry.Values = []string{rounded}
				entries[entry.Key] = entry
			}
		}
	}
}

// round returns the number that the server was given, or "" if that is the written one.
func round(entry source.Entry) string {
	written, err := strconv.ParseFloat(entry.Text(), 64)
	if !entry.Number || err != nil {
		return ""
	}
	whole, fraction := math.Modf(written)
	given := strconv.FormatInt(int64(whole), 10)
	if fraction > 0.001 {
		given = strconv.FormatFloat(written, 'f', 6, 64)
	}
	if sameValue(given, entry.Text()) {
		return ""
	}
	return given
}

// stockFiles: the site's file won over the user's of the same name.
func (h *LegacyBehaviours) stockFiles(spec *source.Spec) {
	stock := normalize.Stock(spec.Engine, h.Inherited)
	for _, entry := range spec.Files.Sorted() {
		key := normalize.FileKey(entry.Key, normalize.CommonSection)
		text, isStock := stock[key]
		if isStock && !isOwnStock(key) &&
			!sameMeaning(key, migration.FullyMended(key, text), migration.FullyMended(key, entry.Text())) &&
			keeps(h, "stock-file", value(entry)) {
			h.warn(entry.Path, "gives way to the stock file of that name")
			delete(spec.Files, entry.Key)
		}
	}
}

// overrides: the server reads a host's own files first, so the top level and the stock files won.
func (h *LegacyBehaviours) overrides(spec *source.Spec) {
	stock := normalize.Stock(spec.Engine, h.Inherited)
	for _, entry := range spec.Files {
		delete(stock, normalize.FileKey(entry.Key, normalize.CommonSection))
	}
	maps.DeleteFunc(stock, func(key, _ string) bool { return !strings.HasPrefix(key, "config.d/") || isOwnStock(key) })
	inStock := func(setting string) bool {
		for key, text := range stock {
			if _, overrides := configfile.Without(key, text, []string{setting}); overrides {
				return true
			}
		}
		return false
	}
	for _, entries := range lowerSettings(spec) {
		for _, entry := range entries.Sorted() {
			top, atTop := spec.Settings[entry.Key]
			lost := atTop && !top.SameValue(entry) || !atTop && inStock(entry.Key)
			if lost && !normalize.IsPortSetting(spec.Engine, entry.Key) &&
				keeps(h, "overridden", []source.Entry{value(entry), value(top)}) {
				h.warn(entry.Path, "gives way to the top level or a stock file")
				delete(entries, entry.Key)
			}
		}
	}
}

// httpsPort: secure opened no port that the user did not also name.
func (h *LegacyBehaviours) httpsPort(spec *source.Spec) {
	const setting = "https_port"
	levels := spec.Levels()
	secure := slices.IndexFunc(levels, func(level *source.Level) bool { return level.Secure.Or(false) })
	if secure < 0 || spec.Engine != engine.ClickHouse || spec.TLS.Value != nil {
		return
	}
	texts := slices.Collect(maps.Values(normalize.Stock(spec.Engine, h.Inherited)))
	for _, level := range append(levels, &source.Level{Settings: spec.Settings, Files: spec.Files}) {
		if _, set := level.Settings[setting]; set || level.Ports[engine.HTTPS].Value != 0 {
			return
		}
		for _, file := range level.Files {
			texts = append(texts, file.Text())
		}
	}
	if !slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, setting) }) &&
		keeps(h, "https-port", true) {
		h.Findings.Add(finding.KeptBehaviour, levels[secure].Path.Child("secure"),
			"opens no HTTPS port, as under the Altinity operator").Fix("set %s to open it", setting)
		if spec.Settings == nil {
			spec.Settings = source.Entries{}
		}
		spec.Settings[setting] = source.Entry{Key: setting, Path: levels[secure].Path.Child("secure"), Remove: true}
	}
}
