package adoption

import (
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/gatehouse-operator/gatehouse/api/configfile"
	"github.com/gatehouse-operator/gatehouse/api/migration"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/webhook/normalize"
	"github.com/gatehouse-operator/gatehouse/webhook/source"
)

// isOwnStock reports whether a stock file is one that the Altinity operator does not have.
func isOwnStock(key string) bool {
	return key == "config.d/"+normalized.ShowSecretsFile || key == "config.d/"+migration.LifecycleFile ||
		key == "config.d/"+migration.KeeperLimitsFile
}

var (
	generatedName = regexp.MustCompile(`^(chop-generated-|zz-gatehouse\.|gatehouse-credentials\.|\.)`)
	stockName     = regexp.MustCompile(`^0\d-(clickhouse|keeper|database)-`)
	operatorsOwn  = regexp.MustCompile(`^(profiles|users)/` + normalize.OperatorUser + `(/|$)`)
)

// sharedFiles returns the live files that every host has, by their directory and name.
func (f *Existing) sharedFiles() map[string]string {
	files := map[string]string{}
	for i := range f.Sets {
		own := f.ownFiles(&f.Sets[i])
		if i == 0 {
			addFiles(files, "conf.d", own)
		}
		maps.DeleteFunc(files, func(key, text string) bool { return own[path.Base(key)] != text })
	}
	addFiles(files, "config.d", f.files[f.common])
	addFiles(files, "users.d", f.files[f.users])
	return files
}

func addFiles(into map[string]string, directory string, files map[string]string) {
	for name, text := range files {
		if !generatedName.MatchString(name) {
			into[directory+"/"+name] = text
		}
	}
}

func writtenFiles(specs ...*source.Spec) map[string]bool {
	written := map[string]bool{}
	for _, spec := range slices.DeleteFunc(specs, func(spec *source.Spec) bool { return spec == nil }) {
		for _, entry := range spec.Files {
			written[normalize.FileKey(entry.Key, normalize.CommonSection)] = true
		}
		for _, level := range spec.Levels() {
			for _, entry := range level.Files {
				written[normalize.FileKey(entry.Key, normalize.HostSection)] = true
			}
		}
	}
	return written
}

// inherit returns how the site's stock files differ from ours. They vary by release, and
// administrators edit them, so only the live ones tell.
func (f *Existing) inherit(spec *source.Spec) []normalized.InheritedFile {
	var inherited []normalized.InheritedFile
	live, ours, written := f.sharedFiles(), normalize.Stock(f.engine, nil), writtenFiles(spec, f.completed)
	for _, key := range slices.Sorted(maps.Keys(live)) {
		name, text := path.Base(key), live[key]
		if written[key] && !stockName.MatchString(name) {
			continue
		}
		text = withoutKeeperPorts(name, text)
		own, isStock := ours[key]
		if (!isStock || !sameMeaning(name, own, text)) &&
			(!isOnlyForTheOperator(key, text) || f.usesOperatorProfile()) {
			inherited = append(inherited, normalized.InheritedFile{Key: key, Text: text})
		}
	}
	for _, key := range slices.Sorted(maps.Keys(ours)) {
		mounted := f.files[f.common]
		if strings.HasPrefix(key, "users.d/") {
			mounted = f.files[f.users]
		}
		if _, present := live[key]; !present && !isOwnStock(key) && len(mounted) > 0 {
			inherited = append(inherited, normalized.InheritedFile{Key: key, Absent: true})
		}
	}
	return inherited
}

func sameMeaning(name, one, other string) bool {
	a, b := configfile.Tree(name, one), configfile.Tree(name, other)
	return one == other || a != nil && b != nil && reflect.DeepEqual(a.Leaves(), b.Leaves())
}

// withoutKeeperPorts leaves the ports to each host's own files, which a stock file would override.
func withoutKeeperPorts(name, text string) string {
	rest, _ := configfile.Without(name, text, []string{"keeper_server/tcp_port", "keeper_server/tcp_port_secure"})
	return rest
}

// isOnlyForTheOperator reports whether a file has nothing but that operator's user and profile.
func isOnlyForTheOperator(key, text string) bool {
	tree := configfile.Tree(key, text)
	return tree != nil && strings.HasPrefix(key, "users.d/") &&
		!slices.ContainsFunc(slices.Collect(maps.Keys(tree.Leaves())), func(at string) bool {
			return !operatorsOwn.MatchString(at)
		})
}

func (f *Existing) usesOperatorProfile() bool {
	for at, values := range merge(nil, f.files[f.users]).leaves() {
		if !operatorsOwn.MatchString(at) && path.Base(at) == "profile" &&
			slices.Contains(values, normalize.OperatorUser) {
			return true
		}
	}
	return false
}
