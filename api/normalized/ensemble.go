package normalized

import (
	"cmp"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gatehouse-operator/gatehouse/api/configfile"
)

// NetworkPolicy keeps from a Keeper all but its members and its clients.
type NetworkPolicy struct {
	// From are the clients that the manifest adds.
	From []networkingv1.NetworkPolicyPeer `json:"from,omitempty"`
	// ClientPorts and RaftPorts are those of all members.
	ClientPorts []int32 `json:"clientPorts"`
	RaftPorts   []int32 `json:"raftPorts"`
	// OpenPorts serve metrics or a sidecar, or are exposed by a Service.
	OpenPorts []int32 `json:"openPorts,omitempty"`
}

// ServiceOf reads a host name as [pod.]service[.namespace[.svc...]].
func ServiceOf(host, ownNamespace string) (service types.NamespacedName, inCluster bool) {
	parts := append(strings.Split(strings.TrimSuffix(strings.ToLower(host), "."), "."), "", "", "", "")
	if parts[0] == parts[1]+"-0" || parts[3] == "svc" || parts[2] == "" && isPodOf(parts[0], parts[1]) {
		parts = parts[1:]
	}
	_, notAddress := netip.ParseAddr(strings.Trim(host, "[]"))
	service = types.NamespacedName{Name: parts[0], Namespace: cmp.Or(parts[1], ownNamespace)}
	return service, notAddress != nil && (parts[2] == "" || parts[2] == "svc")
}

var numbered = regexp.MustCompile(`^(.+)-\d+$`)

// isPodOf tells zk-0.zk-headless from a Service with its namespace. A Keeper's Services can end in a number too.
func isPodOf(first, second string) bool {
	match := numbered.FindStringSubmatch(first)
	if match == nil || second == "" {
		return false
	}
	ofKeeper := strings.HasPrefix(first, "chk-") || strings.HasPrefix(first, "keeper-")
	return !ofKeeper || strings.HasPrefix(second, match[1])
}

var hostElement = regexp.MustCompile(`host(?:>|["']?:)[\s"']*([\w.-]+)`)

// EnsembleServices returns the Services that an installation names as nodes of any ensemble,
// also in its settings and files.
func (f *Form) EnsembleServices() []types.NamespacedName {
	var hosts []string
	for _, cluster := range f.Clusters {
		for _, node := range cmp.Or(cluster.ZooKeeper, &ZooKeeper{}).Nodes {
			hosts = append(hosts, node.Host)
		}
	}
	for _, setting := range slices.Concat(f.Common.Settings, slices.Concat(f.HostSettings...)) {
		if strings.Contains(setting.Path, "zookeeper") && strings.HasSuffix(setting.Path, "/host") {
			hosts = append(hosts, setting.Values...)
		}
	}
	for _, file := range slices.Concat(f.Common.Files, f.HostFiles) {
		if strings.Contains(file.Text, "zookeeper") {
			for _, match := range hostElement.FindAllStringSubmatch(file.Text, -1) {
				hosts = append(hosts, match[1])
			}
		}
	}
	var services []types.NamespacedName
	for _, host := range hosts {
		if service, inCluster := ServiceOf(host, f.Namespace); inCluster && !slices.Contains(services, service) {
			services = append(services, service)
		}
	}
	return services
}

// SharesQueueWith reports whether an installation in another namespace has the same name, ensemble
// and root. The two would run each other's ON CLUSTER statements, and have the same replica names.
func (f *Form) SharesQueueWith(other *Form) bool {
	if f.Name != other.Name || f.Namespace == other.Namespace {
		return false
	}
	return f.HasAnyRoot(other.KeeperRoots())
}

// endpoint is one way to a root in an ensemble.
type endpoint struct {
	root string
	// service has no namespace for a host outside the cluster, which alone has a port.
	service types.NamespacedName
	port    int32
}

// memberSuffix is what follows a Keeper's name in the default name of a member's Service.
var memberSuffix = regexp.MustCompile(`^[a-z0-9]+-0-[a-z0-9]+(-client)?$`)

func (e endpoint) is(other endpoint) bool {
	keeper, isEntry := strings.CutPrefix(e.service.Name, "keeper-")
	suffix, isMember := strings.CutPrefix(other.service.Name, "chk-"+keeper+"-")
	if isEntry && isMember && memberSuffix.MatchString(suffix) {
		other.service.Name = e.service.Name
	}
	return e == other
}

// ensembleByHand returns the nodes and the root that the top-level settings and any files give.
func (f *Form) ensembleByHand() (nodes []ZooKeeperNode, root string) {
	for _, file := range slices.Concat(f.HostFiles, f.Common.Files) {
		if !strings.Contains(file.Text, "zookeeper") {
			continue
		}
		section := configfile.Read(file.Name, file.Text).Child("zookeeper")
		for _, node := range section.Items() {
			if host := node.Child("host").Value(); host != "" {
				// Zero matches no other.
				port, _ := strconv.ParseUint(cmp.Or(node.Child("port").Value(), "2181"), 10, 16)
				nodes = append(nodes, ZooKeeperNode{Host: host, Port: int32(port)})
			}
		}
		root = cmp.Or(section.Child("root").Value(), root)
	}
	for _, setting := range f.Common.Settings {
		if setting.Path == "zookeeper/root" && len(setting.Values) > 0 {
			root = setting.Values[0]
		}
	}
	return nodes, root
}

// HasEnsemble reports whether the form names a ZooKeeper or Keeper that another resource could have too.
func (f *Form) HasEnsemble() bool {
	return len(f.endpoints()) > 0
}

func (f *Form) endpoints() []endpoint {
	var endpoints []endpoint
	nodesByHand, rootByHand := f.ensembleByHand()
	for _, cluster := range f.Clusters {
		ensemble := cmp.Or(cluster.ZooKeeper, &ZooKeeper{})
		root := cmp.Or(rootByHand, ensemble.Option("root"))
		root = strings.TrimSuffix(root, "/")
		if ref := ensemble.Keeper; ref != nil {
			endpoints = append(endpoints, endpoint{
				root: root, service: types.NamespacedName{Namespace: ref.Namespace, Name: "keeper-" + ref.Name},
			})
		}
		for _, node := range slices.Concat(ensemble.Nodes, nodesByHand) {
			service, inCluster := ServiceOf(node.Host, f.Namespace)
			address, _ := netip.ParseAddr(node.Host) // The zero value is no loopback.
			switch {
			case inCluster:
				endpoints = append(endpoints, endpoint{root: root, service: service})
			case !address.IsLoopback():
				host := strings.TrimSuffix(strings.ToLower(node.Host), ".")
				endpoints = append(endpoints, endpoint{
					root: root, service: types.NamespacedName{Name: host}, port: node.Port,
				})
			}
		}
	}
	return endpoints
}
