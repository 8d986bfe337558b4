package traffic

import (
	"slices"
	"time"

	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/probe"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
)

// The peers of a restarted host are told of its new address, or else given time to look it up.
const (
	// FewHosts is how many hosts there may be for each to be told of every restart.
	FewHosts = 32
	// dnsCacheLasts is how long a server goes on with an address.
	dnsCacheLasts = 20 * time.Second
)

// PublishAddress has the peers of a host look its name up again. Among many hosts, only its own shard does.
func PublishAddress(round probe.Round, host *topology.Host) *topology.Wait {
	if !host.Reachable || len(round.Hosts) == 1 {
		return nil
	}
	peers := round.Hosts
	if len(peers) > FewHosts {
		peers = host.Shard.Hosts
	}
	peers = slices.DeleteFunc(slices.Clone(peers), func(peer *topology.Host) bool {
		return peer == host || !peer.CanBeAsked()
	})
	return round.Ask.FlushPeerDNS(host, peers).Await(topology.Wait{Reason: topology.ForPeerDNS})
}

// IsAddressKnown reports whether all peers can be relied on to reach a host's present pod.
func IsAddressKnown(round probe.Round, host *topology.Host) bool {
	return len(round.Hosts) <= FewHosts || round.Alarm.Due(kube.ReadinessChangedAt(host.Pod).Add(dnsCacheLasts))
}
