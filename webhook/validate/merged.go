package validate

import (
	"maps"
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/api/configfile"
	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
	"github.com/gatehouse-operator/gatehouse/webhook/normalize"
	"github.com/gatehouse-operator/gatehouse/webhook/serverconfig"
	"github.com/gatehouse-operator/gatehouse/webhook/source"
)

// server is a distinct host with the configuration that it will see.
type server struct {
	normalized.Position
	set    *appsv1.StatefulSet
	config *serverconfig.Config
	// access has the users, profiles and quotas. It is nil for a Keeper.
	access *serverconfig.Config
	levels []*source.Level
	// files holds where each of its files was written, by its directory and name.
	files map[string]finding.Path
}

// section is a top-level element as some server has it.
type section struct {
	*configfile.Element
	server *server
}

// merged is the configuration of all servers, in which each top-level element is listed once however many have it.
type merged struct {
	servers []*server
	// sections are those of the main configuration, and accessSections those that are merged into the users.
	sections, accessSections []section
	// commonFiles is like server.files, for the top level.
	commonFiles map[string]finding.Path
	// usersElsewhere says that some server is told of another file for its users than the image's.
	usersElsewhere bool
}

func (s subject) merge() merged {
	all := merged{commonFiles: filePaths(s.spec.Files, normalize.CommonSection)}
	var users *serverconfig.Merger
	if s.form.Engine == engine.ClickHouse {
		users = serverconfig.Users(s.form, s.objects.UserFiles(s.form))
	}
	for _, host := range s.objects.Hosts {
		own := &server{
			Position: host.Position, set: host.StatefulSet, config: s.trace.Server.Of(host.Host),
			levels: s.trace.Hosts[host.InResource].Levels,
			files:  map[string]finding.Path{},
		}
		for _, level := range slices.Backward(own.levels) {
			maps.Copy(own.files, filePaths(level.Files, normalize.HostSection))
		}
		if users != nil {
			own.access = users.Of(host.Host)
		}
		all.servers = append(all.servers, own)
		for _, key := range []string{"users_config", "user_directories/users_xml/path"} {
			if file := own.config.Find(key); file != nil && path.Base(file.Reading()) != "users.xml" {
				all.usersElsewhere = true
			}
		}
	}
	all.sections = sectionsOf(s.trace.Server, all.servers, func(own *server) *serverconfig.Config { return own.config })
	if users != nil {
		all.accessSections = sectionsOf(users, all.servers,
			func(own *server) *serverconfig.Config { return own.access })
	}
	if s.trace.Server.IsOverLimit() || users != nil && users.IsOverLimit() {
		s.Add(finding.OverLimit, s.spec.Root.Child("configuration"),
			"the sections that differ between hosts come to more than %d elements", serverconfig.MaxElements).
			Fix("let fewer hosts differ in a large section")
	}
	return all
}

func filePaths(files source.Entries, fallback normalize.Section) map[string]finding.Path {
	paths := map[string]finding.Path{}
	for _, entry := range files {
		paths[normalize.FileKey(entry.Key, fallback)] = entry.Path
	}
	return paths
}

func sectionsOf(merger *serverconfig.Merger, servers []*server, of func(*server) *serverconfig.Config) []section {
	var sections []section
	seen, unlisted := map[*configfile.Element]bool{}, merger.SharedSections()
	for _, own := range servers {
		config := of(own)
		names := config.OwnSections()
		for _, name := range slices.Concat(names, unlisted) {
			for _, element := range config.Section(name) {
				if !seen[element] {
					seen[element], sections = true, append(sections, section{element, own})
				}
			}
		}
		// Another server may yet have these as they are shared.
		unlisted = slices.DeleteFunc(unlisted, func(name string) bool {
			_, overridden := slices.BinarySearch(names, name)
			return !overridden
		})
	}
	return sections
}

// writtenAt returns where the user wrote a server's element at a slash path, or "" if it is not the user's.
func (s subject) writtenAt(own *server, key string, element *configfile.Element) finding.Path {
	if element == nil || normalize.IsDefault(s.form, element) {
		return ""
	}
	if at := s.fileOf(own, element); at != "" {
		return at.Child(key)
	}
	in, name := serverconfig.OriginOf(element)
	top, rest, _ := strings.Cut(key, "/")
	switch entries := s.accessEntries(top); {
	case in != serverconfig.UsersDir && name == render.GeneratedName("settings"):
		if entry, set := s.spec.Setting(key, own.levels); set {
			return entry.Path
		}
		return s.spec.Root.Child("configuration", "settings", key)
	case in != serverconfig.UsersDir:
	case name == render.GeneratedName(top) && entries[rest].Path != "":
		return entries[rest].Path
	case name == render.GeneratedName(top):
		return s.spec.Root.Child("configuration", top, rest)
	}
	return ""
}

// fileOf returns where the user wrote the file that an element comes from, or "".
func (s subject) fileOf(own *server, element *configfile.Element) finding.Path {
	if at := own.files[element.Origin]; at != "" {
		return at
	}
	return s.commonFiles[element.Origin]
}

func (s subject) accessEntries(section string) source.Entries {
	return map[string]source.Entries{"users": s.spec.Users, "profiles": s.spec.Profiles,
		"quotas": s.spec.Quotas}[section]
}

// blame returns where the user wrote the first of an element's children that is the user's, or else the element.
func (s subject) blame(own *server, key string, parent *configfile.Element, children ...string) finding.Path {
	for _, name := range children {
		if at := s.writtenAt(own, key+"/"+name, parent.Child(name)); at != "" {
			return at
		}
	}
	if at := s.writtenAt(own, key, parent); at != "" {
		return at
	}
	return s.spec.Root.Child("configuration")
}

// unworkable refuses what the server would not start on, unless files that cannot be seen from here may mend it.
func (s subject) unworkable(at finding.Path, format string, args ...any) *finding.Finding {
	found := s.Add(finding.Unworkable, at, format, args...)
	found.Tolerated = s.mountsOwnConfiguration("")
	return found
}

// mountsOwnConfiguration reports whether a pod brings configuration whose path starts with a name.
func (s subject) mountsOwnConfiguration(name string) bool {
	home := path.Dir(path.Clean(s.form.Engine.Traits().CommonDir))
	return slices.ContainsFunc(s.form.Pods, func(pod normalized.Pod) bool {
		return slices.ContainsFunc(pod.Spec.Containers[pod.Server].VolumeMounts, func(mount corev1.VolumeMount) bool {
			at := path.Clean(mount.MountPath)
			return at == home || strings.HasPrefix(at, home+"/"+name) &&
				(configfile.IsMerged(at) || path.Dir(at) == home && path.Ext(at) == ".d")
		})
	})
}

// eachEffective visits the value that the user has given each distinct host under a key, if any.
func (s subject) eachEffective(key string, visit func(host *normalized.Host, entry source.Entry)) {
	for _, own := range s.servers {
		element := own.config.Find(key)
		if at := s.writtenAt(own, key, element); at != "" {
			visit(own.Host, source.Entry{Key: key, Path: at, Values: []string{element.Reading()}})
		}
	}
}

// configuresByHand reports whether a setting or a file has a top-level element.
func (s subject) configuresByHand(name string) bool {
	return slices.ContainsFunc(s.servers, func(own *server) bool {
		return s.writtenAt(own, name, own.config.Find(name)) != ""
	})
}
