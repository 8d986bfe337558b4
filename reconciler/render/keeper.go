package render

import (
	"fmt"
	"slices"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

func raftFile(files directory, form *normalized.Form, membership *state.Membership) {
	raft := node("raft_configuration")
	if len(form.Clusters) > 0 && form.Clusters[0].Shards[0].Hosts[0].Secure {
		// Keeper reads this switch beside the members, not inside each.
		raft.add(flag("secure", true))
	}
	listed := slices.DeleteFunc(slices.Clone(membership.Members), func(member state.Member) bool {
		return !member.IsListed()
	})
	founded := slices.ContainsFunc(listed, func(member state.Member) bool {
		return member.Change == state.MemberSettled
	})
	for _, member := range listed {
		server := node("server", number("id", member.ID), leaf("hostname", member.Hostname()),
			number("port", member.Port))
		if member.Change == state.MemberJoining && founded {
			server.add(leaf("start_as_follower", "true"))
		}
		raft.add(server)
	}
	files.generate("raft", node("keeper_server", raft))
	if membership.Attempt > 0 {
		files[GeneratedName("raft")] += fmt.Sprintf("<!-- attempt %d -->\n", membership.Attempt)
	}
}

func keeperHostFiles(files directory, host *normalized.Host, membership *state.Membership) {
	id := *host.KeeperID
	index := slices.IndexFunc(membership.Members, func(member state.Member) bool {
		return member.Name == host.StatefulSet
	})
	if index >= 0 {
		id = membership.Members[index].ID
	}
	files.generate("server-id", node("keeper_server", number("server_id", id)))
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
