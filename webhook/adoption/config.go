package adoption

import (
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gatehouse-operator/gatehouse/api/configfile"
	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/migration"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/webhook/normalize"
)

// effective is what a server makes of some directories.
type effective struct {
	root *configfile.Element
	// opaque holds the files that are not merged as XML.
	opaque map[string]string
}

// merge reads directories in order, and the files of each in the order of their names.
func merge(base *configfile.Element, directories ...map[string]string) effective {
	merged := effective{root: base, opaque: map[string]string{}}
	if base == nil {
		merged.root = &configfile.Element{}
	}
	for _, files := range directories {
		for _, name := range slices.Sorted(maps.Keys(files)) {
			if tree := configfile.Tree(name, files[name]); tree != nil {
				merged.root = merged.root.Merged(tree)
			} else if !generatedName.MatchString(name) {
				merged.opaque[name] = files[name]
			}
		}
	}
	return merged
}

func (e effective) leaves() map[string][]string {
	leaves := e.root.Leaves()
	for name, text := range e.opaque {
		leaves[filePrefix+name] = []string{text}
	}
	return leaves
}

const filePrefix = "the file "

// imagePorts stands for the image's own file, in which the plain ports are open.
func imagePorts(e engine.Engine) *configfile.Element {
	root := &configfile.Element{}
	for _, port := range e.Traits().Ports {
		if e == engine.ClickHouse && port.Use != engine.SecureClients {
			child := &configfile.Element{Text: strconv.Itoa(int(port.Default))}
			child.XMLName.Local = port.Setting
			root.Children = append(root.Children, child)
		}
	}
	return root
}

// sameValue lets numbers and booleans be spelt in any way, and a host name end in a dot.
func sameValue(a, b string) bool {
	canonical := func(text string) string {
		switch strings.ToLower(text) {
		case "true", "yes", "on":
			return "1"
		case "false", "no", "off":
			return "0"
		}
		if number, err := strconv.ParseFloat(text, 64); err == nil && strings.Contains(text, ".") {
			return strconv.FormatFloat(number, 'f', -1, 64)
		}
		return strings.TrimSuffix(text, ".")
	}
	return a == b || canonical(a) == canonical(b)
}

// differing returns the paths at which two sets of leaves differ, apart from those that are excused.
func differing(live, wanted map[string][]string, excused func(path string, live, wanted []string) bool) []string {
	paths := sets.List(sets.KeySet(live).Union(sets.KeySet(wanted)))
	return slices.DeleteFunc(paths, func(path string) bool {
		return slices.EqualFunc(live[path], wanted[path], sameValue) || excused(path, live[path], wanted[path])
	})
}

// These are the differences that docs/migrating.md lists.
var (
	alwaysExcused = regexp.MustCompile(
		`^(macros/gatehouse_(common|host)|distributed_ddl/replicas_path|display_secrets_in_show_and_select|` +
			`listen_reuse_port|keeper_server/http_control/handlers/rule/handler/type|` +
			`keeper_server/(server_id|raft_configuration/server(\[\d+\])?/.*)|` +
			`remote_servers/(all-replicated|all-clusters)/secret|remote_servers/.*/priority)$`)
	keeperNode = regexp.MustCompile(`^zookeeper/node(\[\d+\])?/`)
	ourOwn     = regexp.MustCompile(
		`^(users|profiles|quotas)/(` + normalized.ReconcilerUser + `|` + normalized.PeerUser + `)(/|$)`)
)

// serverDifferences compares the main configuration of one host.
func serverDifferences(e engine.Engine, position normalized.Position, live, wanted map[string][]string) []string {
	_, hasCertificate := live["openSSL/server/certificateFile"]
	return differing(live, wanted, func(path string, live, wanted []string) bool {
		switch {
		case normalize.IsPortSetting(e, path) && len(wanted) == 0:
			// A port without a certificate could never be opened.
			return slices.Equal(live, []string{"0"}) ||
				!hasCertificate && (path == "tcp_port_secure" || path == "https_port")
		case e == engine.Keeper && (path == "logger/size" || path == "logger/count"),
			path == "async_load_databases", strings.HasPrefix(path, "shutdown_wait_unfinished"):
			return len(live) == 0
		case keeperNode.MatchString(path):
			return position.Cluster.ZooKeeper != nil && position.Cluster.ZooKeeper.Keeper != nil
		}
		return alwaysExcused.MatchString(path)
	})
}

func userDifferences(form *normalized.Form, live, wanted map[string][]string) []string {
	users := map[string]normalized.User{}
	for _, user := range form.Access.Users {
		users[user.Name] = user
	}
	return differing(live, wanted, func(path string, live, wanted []string) bool {
		name, key, _ := strings.Cut(strings.TrimPrefix(path, "users/"), "/")
		user := users[name]
		switch {
		case ourOwn.MatchString(path):
			return true
		case operatorsOwn.MatchString(path):
			// One who wrote that user's name logs in with it, and must know that it changes.
			return user.Name == "" || !strings.HasPrefix(key, "password")
		case strings.HasPrefix(key, "password"):
			return user.Password != nil && user.Password.From != nil
		case key == "networks/host_regexp":
			live = slices.DeleteFunc(slices.Clone(live), func(pattern string) bool {
				return pattern == "" || user.AdmitPeers && migration.IsLoosePattern(pattern)
			})
			return slices.Equal(live, withoutOwnHosts(user, wanted))
		case key == "networks/host":
			return len(wanted) >= len(live) && user.Name == normalized.DefaultUser &&
				slices.Equal(live, wanted[:len(live)])
		case key == "networks/ip":
			extra := sets.New(live...).SymmetricDifference(sets.New(wanted...)).Delete("")
			// That operator gave default the pods' addresses, for which their names now stand.
			return !slices.ContainsFunc(extra.UnsortedList(), func(network string) bool {
				_, err := netip.ParseAddr(network)
				return err != nil || user.Name != normalized.DefaultUser || slices.Contains(wanted, network)
			})
		}
		return false
	})
}

// withoutOwnHosts returns the patterns of a user that were written. Ours comes last.
func withoutOwnHosts(user normalized.User, patterns []string) []string {
	if user.AdmitPeers && len(patterns) > 0 {
		return patterns[:len(patterns)-1]
	}
	return patterns
}
