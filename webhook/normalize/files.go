package normalize

import (
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/gatehouse-operator/gatehouse/api/configfile"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
	"github.com/gatehouse-operator/gatehouse/webhook/source"
)

// Section is one of the directories into which files go.
type Section int

// The sections. A file for any other directory goes nowhere.
const (
	NoSection Section = iota
	CommonSection
	UsersSection
	HostSection
)

var sections = map[string]Section{
	"{common}": CommonSection, "config.d": CommonSection, "keeper_config.d": CommonSection,
	"{users}": UsersSection, "users.d": UsersSection,
	"{hosts}": HostSection, "conf.d": HostSection,
}

// SectionOf returns the section that a key under files names, or the fallback for a bare name.
func SectionOf(key string, fallback Section) Section {
	if prefix, _, prefixed := strings.Cut(key, "/"); prefixed {
		return sections[strings.ToLower(prefix)]
	}
	return fallback
}

// Directories are the names of the sections.
var Directories = map[Section]string{CommonSection: "config.d", UsersSection: "users.d", HostSection: "conf.d"}

// FileKey returns the directory and the name of the file that a key under files stands for.
func FileKey(key string, fallback Section) string {
	return Directories[SectionOf(key, fallback)] + "/" + path.Base(key)
}

// wholeFiles drops what was meant as the content of a file, but was written as a map.
func (n *normalizer) wholeFiles(entries source.Entries) []source.Entry {
	return slices.DeleteFunc(entries.Sorted(), func(entry source.Entry) bool {
		inside := slices.ContainsFunc(strings.Split(path.Dir(entry.Key), "/"), configfile.IsMerged)
		if inside {
			n.findings.Add(finding.BadSetting, entry.Path, "is a key inside a file, but a file must be one string").
				Fix("put | after the file's name")
		}
		return inside
	})
}

// sortFiles puts the top-level files in their sections, by name.
func (n *normalizer) sortFiles(entries source.Entries) map[Section]map[string]normalized.File {
	sorted := map[Section]map[string]normalized.File{CommonSection: {}, UsersSection: {}, HostSection: {}}
	for _, entry := range n.wholeFiles(entries) {
		if section := SectionOf(entry.Key, CommonSection); section != NoSection {
			n.addFile(sorted[section], entry)
		} else {
			n.findings.Add(finding.NoEffect, entry.Path, "has no effect: no such directory is mounted").
				Fix("start the key with config.d/, users.d/ or conf.d/")
		}
	}
	return sorted
}

func (n *normalizer) hostFiles(entries source.Entries) map[string]normalized.File {
	files := map[string]normalized.File{}
	for _, entry := range n.wholeFiles(entries) {
		if SectionOf(entry.Key, HostSection) == HostSection {
			n.addFile(files, entry)
		} else {
			n.findings.Add(finding.NoEffect, entry.Path,
				"has no effect: below the top level, files can only go into conf.d").
				Fix("drop the directory from the key, or move the file to spec.configuration.files")
		}
	}
	return files
}

// addFile records a removed file as one without a name, which hides that of a weaker level.
func (n *normalizer) addFile(into map[string]normalized.File, entry source.Entry) {
	name := path.Base(entry.Key)
	file := normalized.File{Name: name, Text: entry.Text()}
	if _, repeated := into[name]; repeated {
		n.findings.Add(finding.NameCollision, entry.Path,
			"another key also gives a file named %s in this directory", finding.Quote(name))
	}
	switch {
	case len(validation.IsConfigMapKey(name)) > 0:
		n.findings.Add(finding.BadName, entry.Path, "%s cannot be the name of a file", finding.Quote(name)).
			Fix("use letters, digits, _ . and -")
	case len(entry.Values) > 1:
		n.findings.Add(finding.BadSetting, entry.Path, "a file must be one string, but is a list")
	case entry.Remove:
		file = normalized.File{}
	case entry.From != nil:
		file.From = n.secretMount(entry)
	}
	into[name] = file
}

// present returns the files that were not removed, in the order of their names.
func present(files map[string]normalized.File) []normalized.File {
	var list []normalized.File
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if files[name].Name != "" {
			list = append(list, files[name])
		}
	}
	return list
}
