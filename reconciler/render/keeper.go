package render

import (
	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
)

func raftMembers(form *normalized.Form, places []normalized.Place) *element {
	raft := node("raft_configuration")
	if len(places) > 0 && places[0].Host.Secure {
		// Keeper reads this switch beside the members, not inside each.
		raft.add(flag("secure", true))
	}
	for _, place := range places {
		raft.add(node("server",
			number("id", *place.Host.KeeperID),
			leaf("hostname", form.PeerName(place.Host)),
			number("port", place.Host.Ports[engine.Raft]),
		))
	}
	return node("keeper_server", raft)
}

func keeperHostFiles(files directory, host *normalized.Host) {
	files.generate("server-id", node("keeper_server", number("server_id", *host.KeeperID)))
	files.generate("listeners", node("keeper_server",
		keeperListener("tcp_port", host.Ports[engine.ZK]),
		keeperListener("tcp_port_secure", host.Ports[engine.ZKSecure]),
	))
}

func keeperListener(name string, port int32) *element {
	if port == 0 {
		return &element{name: name, attribute: removed}
	}
	return number(name, port)
}

// KeeperNodes returns the addresses at which ClickHouse reaches a Keeper. For a Keeper
// that does not exist yet, keeper is nil and the address is that of its default Service.
func KeeperNodes(from *normalized.Form, ref normalized.KeeperRef, keeper *normalized.Form) []normalized.ZooKeeperNode {
	traits := engine.Keeper.Traits()
	if keeper == nil || len(keeper.Clusters) == 0 {
		host := traits.ServicePrefix + "-" + ref.Name + "." + ref.Namespace + ".svc"
		if ref.Namespace == from.Namespace {
			host = from.FQDN(traits.ServicePrefix + "-" + ref.Name)
		}
		return []normalized.ZooKeeperNode{{Host: host, Port: traits.Ports[0].Default}}
	}
	var nodes []normalized.ZooKeeperNode
	for _, place := range keeper.Hosts() {
		member := normalized.ZooKeeperNode{Host: keeper.FQDN(place.Host.Service.Name), Port: place.Host.Ports[engine.ZK]}
		if port, secure := place.Host.Ports[engine.ZKSecure]; secure {
			member.Port, member.Secure = port, &secure
		}
		if ref.ThroughService && len(keeper.Services) > 0 {
			member.Host = keeper.FQDN(keeper.Services[0].Name)
			return []normalized.ZooKeeperNode{member}
		}
		nodes = append(nodes, member)
	}
	return nodes
}
