package normalize

import (
	"maps"
	"slices"
	"strings"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
	"github.com/gatehouse-operator/gatehouse/webhook/source"
)

// maxHostBytes bounds the settings and files of all hosts together, after inheritance and macros.
const maxHostBytes = 768 << 10

// handedDown is what the top level gives to every host, rather than to the common ConfigMap.
type handedDown struct {
	settings source.Entries
	files    map[string]normalized.File
	stock    map[string]normalized.File
}

// configure distributes settings and files. The server reads a host's directory before
// the common one, so whatever a lower level overrides must move into the hosts'.
func (n *normalizer) configure(positions []normalized.Position) bool {
	sections, macros := n.Spec.Reconcile.Macros.Sections, n.form.Macros(normalized.Position{})
	common := maps.Clone(expand(n.Spec.Settings, sections.Settings, macros))
	maps.DeleteFunc(common, func(key string, _ source.Entry) bool { return IsPortSetting(n.form.Engine, key) })
	files := n.sortFiles(expand(n.Spec.Files, sections.Files, macros))
	down := handedDown{settings: source.Entries{}, files: files[HostSection]}

	var overridden []string
	for _, level := range n.Spec.Levels() {
		for key := range level.Settings {
			if level.Kind != source.HostTemplateLevel && !IsPortSetting(n.form.Engine, key) {
				overridden = append(overridden, key)
				moveSubtree(common, down.settings, level.Settings[key])
			}
		}
	}
	down.stock = n.addStock(files, overridden)
	n.form.Common.Settings = n.toSettings("settings", common)
	n.form.Common.Files, n.form.Access.Files = present(files[CommonSection]), present(files[UsersSection])
	if n.form.Engine == engine.ClickHouse || len(n.form.Access.Files) > 0 {
		n.form.Access.Secret = n.form.UsersObject()
	}
	return n.configureHosts(positions, down)
}

// moveSubtree moves the entries that an entry of a lower level overrides: its own key, and
// all below it if it is a removal.
func moveSubtree(from, to source.Entries, by source.Entry) {
	keys := []string{by.Key}
	if by.Remove {
		keys = slices.Collect(maps.Keys(from))
	}
	for _, key := range keys {
		if entry, set := from[key]; set && (key == by.Key || strings.HasPrefix(key, by.Key+"/")) {
			to[key] = entry
			delete(from, key)
		}
	}
}

func (n *normalizer) configureHosts(positions []normalized.Position, down handedDown) bool {
	sections := n.Spec.Reconcile.Macros.Sections
	perHost := sections.Settings.Enabled.Or(false) || sections.Files.Enabled.Or(false)
	alike, size := map[string]*normalized.Host{}, 0
	for _, position := range positions {
		var levels []*source.Level
		var lineage strings.Builder
		for _, level := range n.levels(position) {
			if len(level.Settings)+len(level.Files) > 0 && level.Kind != source.HostTemplateLevel {
				levels = append(levels, level)
				lineage.WriteString(string(level.Path) + "\x00")
			}
		}
		if twin := alike[lineage.String()]; twin != nil && !perHost {
			position.Host.Settings, position.Host.Files = twin.Settings, twin.Files
			continue
		}
		alike[lineage.String()] = position.Host
		size += n.configureHost(position, levels, down)
		if size > maxHostBytes {
			n.findings.Add(finding.OverLimit, n.Spec.Root.Child("configuration"),
				"the hosts' own settings and files come to more than %d KiB", maxHostBytes>>10).
				Fix("move what all hosts share to the top level")
			return false
		}
	}
	return true
}

// configureHost returns the number of bytes that it added to the form.
func (n *normalizer) configureHost(position normalized.Position, levels []*source.Level, down handedDown) (size int) {
	sections, macros := n.Spec.Reconcile.Macros.Sections, n.form.Macros(position)
	entries, files := maps.Clone(down.settings), maps.Clone(down.stock)
	maps.Copy(files, down.files)
	for _, level := range slices.Backward(levels) {
		own := expand(level.Settings, sections.Settings, macros)
		for _, entry := range own {
			if entry.Remove {
				moveSubtree(entries, source.Entries{}, entry)
			}
		}
		maps.Copy(entries, own)
		maps.Copy(files, n.hostFiles(expand(level.Files, sections.Files, macros)))
		if level.Kind == source.ClusterLevel {
			// Top-level files for hosts rank above a cluster's, as under the Altinity operator.
			maps.Copy(files, down.files)
		}
	}
	maps.DeleteFunc(entries, func(key string, _ source.Entry) bool { return IsPortSetting(n.form.Engine, key) })
	if settings := n.toSettings("settings", entries); len(settings) > 0 {
		position.Host.Settings = new(
			share(n.settings, &n.form.HostSettings, normalized.Hash(settings), func() []normalized.Setting {
				for _, setting := range settings {
					size += len(setting.Path) + len(strings.Join(setting.Values, ","))
				}
				return settings
			}))
	}
	for _, file := range present(files) {
		position.Host.Files = append(position.Host.Files,
			share(n.files, &n.form.HostFiles, normalized.Hash(file), func() normalized.File {
				size += len(file.Name) + len(file.Text)
				return file
			}))
	}
	return size
}
