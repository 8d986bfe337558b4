package render

import (
	"slices"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/api/status"
)

// Of returns all members of an ensemble, which may be nil.
func (k KeeperNodesByRef) Of(ensemble *normalized.ZooKeeper) []normalized.ZooKeeperNode {
	switch {
	case ensemble == nil:
		return nil
	case ensemble.Keeper == nil:
		return ensemble.Nodes
	}
	return slices.Concat(ensemble.Nodes, k[*ensemble.Keeper])
}

// KeeperMembers adds the members of a Keeper's form to earlier ones. Those keep their
// order, since a server ends its session at any change to the list.
func KeeperMembers(keeper *normalized.Form, earlier []status.Member) []status.Member {
	members := slices.Clone(earlier)
	for _, place := range keeper.Hosts() {
		host := place.Host
		member := status.Member{Host: keeper.FQDN(host.Service.Name), Port: host.Ports[engine.ZK], SecurePort: host.Ports[engine.ZKSecure]}
		if !slices.Contains(members, member) {
			members = append(members, member)
		}
	}
	return members
}

// KeeperNodes returns the addresses at which ClickHouse reaches a Keeper: those that its status
// has reported, and those of its form. For a Keeper that does not exist yet, keeper is nil and
// the address is that of its default Service.
func KeeperNodes(from *normalized.Form, ref normalized.KeeperRef, keeper *normalized.Form, reported []status.Member) []normalized.ZooKeeperNode {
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
		if !slices.ContainsFunc(nodes, func(other normalized.ZooKeeperNode) bool { return other.Host == node.Host && other.Port == node.Port }) {
			nodes = append(nodes, node)
		}
	}
	return nodes
}
