package render

import (
	"encoding/xml"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/api/status"
)

// Ensembles holds, by name, all the nodes of each cluster that refers to a Keeper.
type Ensembles map[string][]normalized.ZooKeeperNode

// Of returns the nodes that a cluster's servers connect to.
func (e Ensembles) Of(cluster *normalized.Cluster) []normalized.ZooKeeperNode {
	if nodes, resolved := e[cluster.Name]; resolved || cluster.ZooKeeper == nil {
		return nodes
	}
	return cluster.ZooKeeper.Nodes
}

// LiveNodes returns the nodes that a host's live ConfigMap lists.
func LiveNodes(host *corev1.ConfigMap) []normalized.ZooKeeperNode {
	var file struct {
		Nodes []struct {
			Host             string `xml:"host"`
			Port             int32  `xml:"port"`
			Secure           *bool  `xml:"secure"`
			AvailabilityZone string `xml:"availability_zone"`
		} `xml:"zookeeper>node"`
	}
	if host == nil || xml.Unmarshal([]byte(host.Data[GeneratedName("zookeeper")]), &file) != nil {
		return nil
	}
	var nodes []normalized.ZooKeeperNode
	for _, node := range file.Nodes {
		nodes = append(nodes, normalized.ZooKeeperNode(node))
	}
	return nodes
}

// KeeperMembers adds the members of a Keeper's form to earlier ones. Those keep their
// order, since a server ends its session at any change to the list.
func KeeperMembers(keeper *normalized.Form, earlier []status.Member) []status.Member {
	members := slices.Clone(earlier)
	for _, position := range keeper.Hosts() {
		host := position.Host
		member := status.Member{
			Host: keeper.FQDN(host.Service.Name), Port: host.Ports[engine.ZK], SecurePort: host.Ports[engine.ZKSecure],
		}
		if !slices.Contains(members, member) {
			members = append(members, member)
		}
	}
	return members
}

// KeeperNodes returns the addresses at which ClickHouse reaches a Keeper: those that its status
// has reported, and those of its form. For a Keeper that does not exist yet, keeper is nil and
// the address is that of its default Service.
func KeeperNodes(
	from *normalized.Form, ref normalized.KeeperRef, keeper *normalized.Form, reported []status.Member,
) []normalized.ZooKeeperNode {
	traits := engine.Keeper.Traits()
	if keeper == nil || len(keeper.Hosts()) == 0 {
		host := traits.ServicePrefix + "-" + ref.Name + "." + ref.Namespace + ".svc"
		if ref.Namespace == from.Namespace {
			host = from.FQDN(traits.ServicePrefix + "-" + ref.Name)
		}
		return []normalized.ZooKeeperNode{{Host: host, Port: traits.Ports[0].Default}}
	}
	members := KeeperMembers(keeper, reported)
	if ref.ThroughService && len(keeper.Services) > 0 {
		// The Service has the ports of the first member.
		members = KeeperMembers(keeper, nil)[:1]
		members[0].Host = keeper.FQDN(keeper.Services[0].Name)
	}
	var nodes []normalized.ZooKeeperNode
	for _, member := range members {
		node := normalized.ZooKeeperNode{Host: member.Host, Port: member.Port}
		// A server without spec.tls does not know the authority of a Keeper that has it.
		if trusted := keeper.TLS == nil || from.TLS != nil || member.Port == 0; trusted && member.SecurePort != 0 {
			node.Port, node.Secure = member.SecurePort, new(true)
		}
		isSame := func(other normalized.ZooKeeperNode) bool {
			return other.Host == node.Host && other.Port == node.Port
		}
		if !slices.ContainsFunc(nodes, isSame) {
			nodes = append(nodes, node)
		}
	}
	return nodes
}
