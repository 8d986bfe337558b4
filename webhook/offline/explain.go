package offline

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gatehouse-operator/gatehouse/api/credential"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
	"github.com/gatehouse-operator/gatehouse/webhook/normalize"
	"github.com/gatehouse-operator/gatehouse/webhook/review"
	"github.com/gatehouse-operator/gatehouse/webhook/source"
)

// Origin is one effective value of a host, and where it comes from.
type Origin struct {
	Section, Key, Value string
	Level               string
	Path                finding.Path
}

const (
	builtIn  = "default"
	topLevel = "configuration"
)

// FindHost takes the name of a StatefulSet, pod or Service, or <cluster>-<host>, or a host's own.
func FindHost(form *normalized.Form, name string) (normalized.Position, error) {
	var matches []normalized.Position
	var names []string
	for _, position := range form.Hosts() {
		host := position.Host
		names = append(names, host.StatefulSet)
		if slices.Contains([]string{
			host.StatefulSet, host.PodName(), host.Service.Name, position.Cluster.Name + "-" + host.Name, host.Name,
		}, name) {
			matches = append(matches, position)
		}
	}
	if len(matches) == 1 {
		return matches[0], nil
	}
	if hosts := form.Hosts(); name == "" && len(hosts) == 1 {
		return hosts[0], nil
	}
	return normalized.Position{}, fmt.Errorf("--host %q does not name one host; choose from %s", name,
		finding.Enumerate(names, 20))
}

// Explain returns a host's effective templates, ports, settings and files.
func Explain(derived review.Derivation, position normalized.Position) []Origin {
	levels := derived.Trace.Hosts[position.InResource].Levels
	var origins []Origin
	for _, key := range source.RefKeys {
		first := slices.IndexFunc(levels, func(level *source.Level) bool {
			return level.Refs[key].Value != "" && normalize.Reads(level.Kind, key)
		})
		if first >= 0 {
			ref := levels[first].Refs[key]
			origins = append(origins, Origin{"template", string(key), ref.Value, string(levels[first].Kind), ref.Path})
		}
	}
	pod := &derived.Form.Pods[position.Host.Pod]
	image := Origin{Section: "pod", Key: "image", Value: pod.Image(), Level: builtIn}
	template := derived.Trace.Pods[position.Host.Pod]
	if template != nil && pod.Server < len(template.Value.Spec.Containers) &&
		template.Value.Spec.Containers[pod.Server].Image != "" {
		image.Level = "pod template"
		image.Path = template.Path.Child("spec", "containers").Index(pod.Server).Child("image")
	}
	effective := settings(derived.Spec, levels)
	return slices.Concat(origins, []Origin{image}, ports(derived.Form, position, levels, effective), effective,
		files(derived.Spec, levels))
}

func ports(form *normalized.Form, position normalized.Position, levels []*source.Level, settings []Origin) []Origin {
	var origins []Origin
	for _, port := range form.Engine.Traits().Ports {
		number, open := position.Host.Ports[port.Name]
		if !open {
			continue
		}
		origin := Origin{Section: "port", Key: string(port.Name), Value: strconv.Itoa(int(number)), Level: builtIn}
		for _, setting := range settings {
			if setting.Key == port.Setting {
				origin.Level, origin.Path = setting.Level, setting.Path
			}
		}
		first := slices.IndexFunc(levels, func(level *source.Level) bool { return level.Ports[port.Name].Value != 0 })
		if first >= 0 {
			origin.Level, origin.Path = string(levels[first].Kind), levels[first].Ports[port.Name].Path
		}
		origins = append(origins, origin)
	}
	return origins
}

func settings(spec *source.Spec, levels []*source.Level) []Origin {
	effective := map[string]Origin{}
	take := func(entries source.Entries, level string) {
		for key, entry := range entries {
			value := finding.Quote(strings.Join(entry.Values, ", "))
			value = value[1 : len(value)-1]
			if slices.ContainsFunc(entry.Values, func(text string) bool { return credential.InSetting(key, text) }) {
				value = "(hidden)"
			}
			effective[key] = cmp.Or(effective[key], Origin{
				"setting", key, cmp.Or(special(entry), value), level, entry.Path,
			})
		}
	}
	for _, level := range levels {
		if level.Kind != source.HostTemplateLevel {
			take(level.Settings, string(level.Kind))
		}
	}
	take(spec.Settings, topLevel)
	return sorted(effective)
}

func files(spec *source.Spec, levels []*source.Level) []Origin {
	effective := map[string]Origin{}
	take := func(entries source.Entries, level string, fallback normalize.Section) {
		for _, entry := range entries.Sorted() {
			section := normalize.SectionOf(entry.Key, fallback)
			if section == normalize.HostSection || section != normalize.NoSection && level == topLevel {
				name := normalize.FileKey(entry.Key, fallback)
				effective[name] = cmp.Or(effective[name], Origin{
					"file", name, cmp.Or(special(entry), finding.Count(len(entry.Text()), "byte")), level, entry.Path,
				})
			}
		}
	}
	for _, level := range levels {
		if level.Kind == source.ClusterLevel {
			take(spec.Files, topLevel, normalize.CommonSection)
		}
		if level.Kind != source.HostTemplateLevel {
			take(level.Files, string(level.Kind), normalize.HostSection)
		}
	}
	return sorted(effective)
}

func special(entry source.Entry) string {
	switch {
	case entry.Remove:
		return "(removed)"
	case entry.From != nil:
		return "(Secret " + entry.From.Name + "/" + entry.From.Key + ")"
	}
	return ""
}

func sorted(origins map[string]Origin) []Origin {
	return slices.SortedFunc(maps.Values(origins), func(a, b Origin) int { return cmp.Compare(a.Key, b.Key) })
}
