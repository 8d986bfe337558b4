package plan

import (
	"slices"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/keys"
)

func (p *planner) assignRoles(hosts []*host) {
	for i, h := range hosts {
		switch {
		case p.Form.Engine == engine.Keeper:
			h.role = p.KeeperRoles[h.Place.Host.PodName()]
		case h.ReplicaIndex == 0:
			assignPrimary(hosts[i : i+len(h.Shard.Hosts)])
		}
	}
}

// assignPrimary moves a shard's primary only if it is down or about to be, and another host is up.
func assignPrimary(shard []*host) {
	wasPrimary := func(h *host) bool { return h.pod != nil && h.pod.Labels[keys.Role] == keys.Primary }
	primary := -1
	for _, fits := range []func(*host) bool{
		func(h *host) bool { return h.isUp() && wasPrimary(h) },
		// One that need not be restarted spares a second move.
		func(h *host) bool { return h.isUp() && !h.outdated },
		(*host).isUp,
		wasPrimary,
	} {
		if primary < 0 {
			primary = slices.IndexFunc(shard, fits)
		}
	}
	for i, h := range shard {
		switch {
		case i == primary:
			h.role = keys.Primary
		case h.pod != nil && (IsReady(h.pod) || h.pod.Labels[keys.Role] != ""):
			h.role = keys.Replica
		}
	}
}
