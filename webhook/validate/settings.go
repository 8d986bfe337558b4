package validate

import (
	"path"
	"slices"
	"strings"

	"github.com/gatehouse-operator/gatehouse/api/configfile"
	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/webhook/catalogue"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
	"github.com/gatehouse-operator/gatehouse/webhook/normalize"
	"github.com/gatehouse-operator/gatehouse/webhook/source"
)

func fileSyntax(s subject) {
	entries := s.spec.Files.Sorted()
	for _, level := range s.spec.Levels() {
		entries = append(entries, level.Files.Sorted()...)
	}
	for _, entry := range entries {
		if len(entry.Values) != 1 || normalize.SectionOf(entry.Key, normalize.CommonSection) == normalize.NoSection {
			continue
		}
		outline, err := configfile.Parse(entry.Key, entry.Text())
		text := strings.TrimSpace(entry.Text())
		looksLikeConfig := strings.HasPrefix(text, "<clickhouse>") || strings.HasPrefix(text, "<yandex>")
		switch {
		case looksLikeConfig && !configfile.IsMerged(entry.Key):
			s.Add(finding.NoEffect, entry.Path, "is not read as configuration").Fix("end its name with .xml")
		case err != nil:
			s.Add(finding.BadFile, entry.Path, "is malformed: %s", err)
		case !slices.Contains([]string{"", "clickhouse", "yandex"}, outline.Root):
			s.Add(finding.BadFile, entry.Path,
				"has the root element <%s>, which the server cannot merge", outline.Root).Fix("use <clickhouse>")
		}
	}
}

func serverSettingNames(s subject) {
	entries := s.spec.Settings.Sorted()
	for _, level := range s.spec.Levels() {
		entries = append(entries, level.Settings.Sorted()...)
	}
	for i, entry := range entries {
		switch names := strings.Split(entry.Key, "/"); {
		case entry.Remove || s.Flooded():
		case slices.Contains([]string{"users", "profiles", "quotas"}, names[0]):
			// Lower levels go into conf.d, which the server merges into its users too.
			if i < len(s.spec.Settings) {
				s.Add(finding.DoubtfulSetting, entry.Path, "has no effect among the server's settings").
					Fix("move it under spec.configuration.%s", names[0])
			} else if names[0] == "profiles" && len(names) > 2 {
				s.profileSetting(strings.Join(names[2:], "/"), entry.Path)
			}
		case s.spec.Engine == engine.Keeper:
			s.keeperSetting(names, entry.Path)
		default:
			s.serverSetting(names, entry.Path)
		}
	}
}

// serverSetting warns of an unknown name only if it has an explanation, since the
// server does not list every element that it reads.
func (s subject) serverSetting(names []string, at finding.Path) {
	switch name := names[0]; {
	case (name == "merge_tree" || name == "replicated_merge_tree") && len(names) > 1:
		s.unknownSetting(catalogue.MergeTree, "MergeTree setting", names[1], at)
	case name == "logger" && len(names) > 1:
		s.nearSetting(catalogue.Logger, names[1], at)
	case catalogue.Server.Has(name):
	case catalogue.Profile.Has(name):
		s.Add(finding.DoubtfulSetting, at,
			"%s is a profile setting, and the server may refuse to start with it here", name).
			Fix("move it to spec.configuration.profiles as %q", "default/"+name)
	case catalogue.MergeTree.Has(name):
		s.Add(finding.DoubtfulSetting, at, "%s is a MergeTree setting", name).Fix("write %q", "merge_tree/"+name)
	case len(names) == 2 && catalogue.Profile.Has(names[1]) && name == "default":
		s.Add(finding.DoubtfulSetting, at, "%s is a profile setting", names[1]).
			Fix("move it under spec.configuration.profiles")
	default:
		s.nearSetting(catalogue.Server, name, at)
	}
}

func (s subject) keeperSetting(names []string, at finding.Path) {
	const server, coordination = "keeper_server", "coordination_settings"
	switch name := names[0]; {
	case name == server && len(names) > 2 && names[1] == coordination:
		s.nearSetting(catalogue.Coordination, names[2], at)
	case name == server && len(names) > 1 && catalogue.Coordination.Has(names[1]) && !catalogue.Keeper.Has(names[1]):
		s.Add(finding.DoubtfulSetting, at, "has no effect at this level").
			Fix("write %q", server+"/"+coordination+"/"+names[1])
	case name == server && len(names) > 1 && names[1] == "server_id":
		s.Add(finding.DoubtfulSetting, at, "overrides the id that Gatehouse gives each member").Fix("remove it")
	case name == server && len(names) > 1:
		s.nearSetting(catalogue.Keeper, names[1], at)
	case catalogue.Keeper.Has(name) && (name == "tcp_port" || !catalogue.Server.Has(name)):
		s.Add(finding.DoubtfulSetting, at, "has no effect at this level").
			Fix("write %q", server+"/"+strings.Join(names, "/"))
	default:
		s.nearSetting(catalogue.Server, name, at)
	}
}

func profileSettingNames(s subject) {
	eachOwned(s.spec.Profiles, func(_, key string, entry source.Entry) { s.profileSetting(key, entry.Path) })
}

func (s subject) profileSetting(key string, at finding.Path) {
	name, below, _ := strings.Cut(key, "/")
	if name == "constraints" {
		name, _, _ = strings.Cut(below, "/")
	}
	switch {
	case s.Flooded() || name == "profile" || name == "" || s.isCustomSetting(name) || catalogue.Profile.Has(name):
	case catalogue.Server.Has(name):
		s.Add(finding.DoubtfulSetting, at, "%s is a server setting", name).Fix("move it to spec.configuration.settings")
	default:
		s.unknownSetting(catalogue.Profile, "profile setting", name, at)
	}
}

func quotaKeys(s subject) {
	limits := strings.Fields(
		`duration randomize queries query_selects query_inserts errors result_rows result_bytes read_rows read_bytes
		written_bytes execution_time failed_sequential_authentications queries_per_normalized_hash`)
	eachOwned(s.spec.Quotas, func(_, key string, entry source.Entry) {
		switch name, limit, _ := strings.Cut(key, "/"); {
		case s.Flooded() || strings.HasPrefix(name, "keyed") || strings.HasSuffix(name, "_prefix_bits"):
		case !strings.HasPrefix(name, "interval"):
			s.Add(finding.DoubtfulSetting, entry.Path, "limits nothing").
				Fix("limits go below interval, as in interval/queries")
		case !slices.Contains(limits, limit):
			s.Add(finding.DoubtfulSetting, entry.Path, "%s is not a limit of a quota", finding.Quote(limit)).
				Suggest(limit, limits)
		}
	})
}

// shadowedByFiles finds what a lower level writes in vain, since the server reads config.d last.
func shadowedByFiles(s subject) {
	setBy, names := map[string]string{}, map[string]bool{}
	for _, file := range s.form.Common.Files {
		if file.Stock {
			continue
		}
		outline, _ := configfile.Parse(file.Name, file.Text) // The rule fileSyntax reports it.
		for element := range outline.Paths {
			setBy[element], names[file.Name] = file.Name, true
		}
	}
	for _, level := range s.spec.Levels() {
		for _, entry := range level.Settings.Sorted() {
			if file := setBy[entry.Key]; file != "" {
				s.Add(finding.NoEffect, entry.Path,
					"has no effect: the top-level file %s sets it too, and is read later", file).
					Fix("move that file to conf.d/")
			}
		}
		for _, entry := range level.Files.Sorted() {
			if names[path.Base(entry.Key)] &&
				normalize.SectionOf(entry.Key, normalize.HostSection) == normalize.HostSection {
				s.Add(finding.NoEffect, entry.Path,
					"does not replace the top-level file of that name, which is read later").
					Fix("start that file's key with conf.d/")
			}
		}
	}
}

// settingValues only warns, since a setting's type may differ in the user's version.
func settingValues(s subject) {
	check := func(section string, entries source.Entries) {
		for _, entry := range entries.Sorted() {
			for _, value := range entry.Values {
				expected := catalogue.KindOf(section, entry.Key).Expects(value)
				if expected != "" && !strings.Contains(value, "{") {
					s.Add(finding.DoubtfulSetting, entry.Path,
						"the server cannot read %s, and fails", finding.Quote(value)).Fix("write %s", expected)
				}
			}
		}
	}
	check("profiles", s.spec.Profiles)
	check("settings", s.spec.Settings)
	for _, level := range s.spec.Levels() {
		check("settings", level.Settings)
	}
}

func (s subject) isCustomSetting(name string) bool {
	prefixes := strings.Split("SQL_,merge_tree_,"+s.spec.Settings["custom_settings_prefixes"].Text(), ",")
	return slices.ContainsFunc(prefixes, func(prefix string) bool {
		return prefix != "" && strings.HasPrefix(name, strings.TrimSpace(prefix))
	})
}

func (s subject) unknownSetting(known *catalogue.Names, noun, name string, at finding.Path) {
	if known.Has(name) {
		return
	}
	found := s.Add(finding.DoubtfulSetting, at,
		"%s is not a %s of ClickHouse %s, and a server that does not know it fails", finding.Quote(name), noun,
		catalogue.Version())
	found.SuggestNear(name, known.All())
}

func (s subject) nearSetting(known *catalogue.Names, name string, at finding.Path) {
	if known.Has(name) {
		return
	}
	if near := finding.Within(min(3, 1+len(name)/5), name, known.All()); near != "" {
		s.Add(finding.DoubtfulSetting, at, "%s is not a known setting", finding.Quote(name)).
			Fix("did you mean %q?", near)
	}
}
