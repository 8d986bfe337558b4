// Package serverconfig merges the image's files, the stock ones, ours and the user's as each host's server does.
// It is pure.
package serverconfig

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gatehouse-operator/gatehouse/api/configfile"
	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
)

// MaxElements bounds the merges that some hosts' own settings and files call for, since each repeats a shared section.
const MaxElements = 100_000

// Merger merges a top-level element when it is first asked for, and once for all hosts whose files agree in it.
type Merger struct {
	form *normalized.Form
	// A server reads the image's file, then the host's directory, and then the shared one.
	image, shared []*file
	// generated are further files that each host has.
	generated []*file

	hostFiles    map[string][]*file
	configs      map[string]*Config
	sections     map[string][]*configfile.Element
	hostElements int
}

// Server returns the merger for the main configuration. It takes any files of ours, by name, that each host has.
func Server(form *normalized.Form, generated map[string]string) *Merger {
	m := newMerger(form)
	if form.Engine == engine.ClickHouse {
		m.image = filesIn(Image, map[string]string{"config.xml": imageConfig})
	}
	m.shared = filesIn(CommonDir, render.WrittenFiles(form.Common.Settings, form.Common.Files))
	m.generated = filesIn(HostDir, generated)
	return m
}

// Users returns the merger for users, profiles and quotas. It takes the rendered files of their directory.
func Users(form *normalized.Form, rendered map[string]string) *Merger {
	m := newMerger(form)
	m.image, m.shared = filesIn(Image, map[string]string{"users.xml": imageUsers}), filesIn(UsersDir, rendered)
	return m
}

func newMerger(form *normalized.Form) *Merger {
	return &Merger{
		form:      form,
		hostFiles: map[string][]*file{}, configs: map[string]*Config{}, sections: map[string][]*configfile.Element{},
	}
}

// IsOverLimit reports whether the merger has begun to leave out the hosts' own files.
func (m *Merger) IsOverLimit() bool {
	return m.hostElements > MaxElements
}

// Of returns a host's configuration. Hosts with the same settings and files get the same one.
func (m *Merger) Of(host *normalized.Host) *Config {
	settingsIndex := -1
	if host.Settings != nil {
		settingsIndex = *host.Settings
	}
	key := fmt.Sprint(settingsIndex, host.Files)
	if m.configs[key] != nil {
		return m.configs[key]
	}
	settings, files := m.form.HostConfig(host)
	own := m.hostFile(fmt.Sprint("settings ", settingsIndex), settings, nil)
	for i, index := range host.Files {
		own = append(slices.Clip(own), m.hostFile(fmt.Sprint(index), nil, files[i:i+1])...)
	}
	byName := map[string]*file{}
	for _, each := range slices.Concat(m.generated, own) {
		byName[each.name] = each
	}
	config := &Config{merger: m, own: map[string][]*file{}}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		for section := range byName[name].read() {
			config.own[section] = append(config.own[section], byName[name])
		}
	}
	m.configs[key] = config
	return config
}

func (m *Merger) hostFile(key string, settings []normalized.Setting, files []normalized.File) []*file {
	if _, known := m.hostFiles[key]; !known {
		m.hostFiles[key] = filesIn(HostDir, render.WrittenFiles(settings, files))
	}
	return m.hostFiles[key]
}

// merge returns the top-level elements of a name, given the host's files that have any.
func (m *Merger) merge(name string, own []*file) []*configfile.Element {
	var key strings.Builder
	key.WriteString(name)
	for _, each := range own {
		fmt.Fprintf(&key, " %p", each)
	}
	if merged, known := m.sections[key.String()]; known {
		return merged
	}
	if len(own) > 0 && m.IsOverLimit() {
		return m.merge(name, nil)
	}
	root := &configfile.Element{}
	for _, each := range slices.Concat(m.image, own, m.shared) {
		if section := each.section(name); section != nil {
			root = root.Merged(&configfile.Element{Children: section})
		}
	}
	if len(own) > 0 {
		root.Walk(func(string, *configfile.Element) { m.hostElements++ })
	}
	m.sections[key.String()] = root.Children
	return root.Children
}
