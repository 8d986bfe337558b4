// Package serverconfig merges a form's settings and files as each host's server does. It is pure.
package serverconfig

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gatehouse-operator/gatehouse/api/configfile"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
)

// Values holds the texts of elements by their slash paths.
type Values map[string][]string

// Get returns the value that the server reads at a path, or "".
func (v Values) Get(path string) string {
	if len(v[path]) == 0 {
		return ""
	}
	return v[path][0]
}

// Has reports whether there is an element at or below a path.
func (v Values) Has(path string) bool {
	for key := range v {
		if key == path || strings.HasPrefix(key, path+"/") {
			return true
		}
	}
	return false
}

// Merger merges some top-level elements, once for all hosts that have the same settings and files.
type Merger struct {
	form     *normalized.Form
	sections []string
	common   []*configfile.Element
	merged   map[string]Values

	// HostFiles are further files, by name, that each host has.
	HostFiles map[string]string
}

// New returns a merger for the top-level elements of some names.
func New(form *normalized.Form, sections ...string) *Merger {
	m := &Merger{form: form, sections: sections, merged: map[string]Values{}}
	m.common = m.read(form.Common.Settings, form.Common.Files, nil)
	return m
}

// Of returns a host's values, which callers must not change.
func (m *Merger) Of(host *normalized.Host) Values {
	settingsIndex := -1
	if host.Settings != nil {
		settingsIndex = *host.Settings
	}
	key := fmt.Sprint(settingsIndex, host.Files)
	if m.merged[key] == nil {
		settings, files := m.form.HostConfig(host)
		root := &configfile.Element{}
		for _, tree := range slices.Concat(m.read(settings, files, m.HostFiles), m.common) {
			root = root.Merged(tree)
		}
		m.merged[key] = root.Leaves()
	}
	return m.merged[key]
}

// read returns the trees of one directory, in the order of their names.
func (m *Merger) read(
	settings []normalized.Setting, files []normalized.File, more map[string]string,
) []*configfile.Element {
	settings = slices.DeleteFunc(slices.Clone(settings), func(setting normalized.Setting) bool {
		section, _, _ := strings.Cut(setting.Path, "/")
		return !slices.Contains(m.sections, section)
	})
	texts := map[string]string{}
	maps.Copy(texts, more)
	maps.Copy(texts, render.WrittenFiles(settings, files))

	var trees []*configfile.Element
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		mentions := func(section string) bool { return strings.Contains(texts[name], section) }
		if !slices.ContainsFunc(m.sections, mentions) {
			continue
		}
		if tree := configfile.Read(name, texts[name]); tree != nil {
			tree.Children = slices.DeleteFunc(tree.Children, func(child *configfile.Element) bool {
				return !slices.Contains(m.sections, child.XMLName.Local)
			})
			trees = append(trees, tree)
		}
	}
	return trees
}
