package probe

import (
	"context"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// LastInspection returns the latest answer of a host's present server, however old. It queues nothing.
func (a *Asker) LastInspection(host *topology.Host) Answer[Server] {
	if host.Pod == nil {
		return Answer[Server]{}
	}
	return a.inspection(host).last()
}

func (a *Asker) inspection(host *topology.Host) call[Server] {
	return call[Server]{Key: keyOf(Inspect, host), occasion: host.ServerRun, cache: &a.session.Cache.servers}
}

// Inspect returns what a server says now. A recent failure stands, so that a dead host does not slow every reconcile.
func (a *Asker) Inspect(host *topology.Host) Answer[Server] {
	last := a.LastInspection(host)
	current := !last.IsPending() && !last.At.Before(a.session.InspectedSince)
	if current || (last.Err != nil && a.inputs.Now.Sub(last.At) < retryAfter) {
		return last
	}

	var inspection Inspection
	server, _ := last.Value()
	if a.inputs.Form.Engine == engine.ClickHouse {
		// The server polls its files too, but tells only its log if it refuses them.
		inspection.Reload = state.RefreshOf(host.Pod).Files != "" && !a.HasLoaded(host, host.Files)
	} else if host.Member != nil && host.Files.Certificate != "" && server.Certificate != host.Files.Certificate {
		inspection.RaftPort = host.Member.Port
	}
	c := a.inspection(host)
	c.isOrder = inspection.Reload
	c.do = func(ctx context.Context, servers Servers) (Server, error) {
		return servers.Inspect(ctx, targetOf(host), inspection)
	}
	queue(a, c)
	return Answer[Server]{}
}

// HasLoaded reports whether a host's server last showed that it runs with some files. It queues nothing.
func (a *Asker) HasLoaded(host *topology.Host, files state.Files) bool {
	server, isKnown := a.LastInspection(host).Value()
	certified := files.Certificate == "" || server.Certificate == "" || server.Certificate == files.Certificate
	if host.IsRemoved() {
		// Its own files are no longer kept up to date.
		files.Host = server.ClickHouse.HostMarker
	}
	// A Keeper shows only its certificate.
	return isKnown && certified && (a.inputs.Form.Engine == engine.Keeper || server.HasMarkers(files))
}

// HasMarkers reports whether ClickHouse has loaded the three directories that some files stand for.
func (s Server) HasMarkers(files state.Files) bool {
	status := s.ClickHouse
	// A file of the user's may replace all macros that were read before it, the host's among them.
	own := status.HostMarker == files.Host || status.HostMarker == ""
	return status.ConfigError == nil && own && status.CommonMarker == files.Common && status.UsersMarker == files.Users
}

// IsListedInKeeper asks, once for each run of a server, whether Keeper lists it for tables that only its peers have.
func (a *Asker) IsListedInKeeper(host *topology.Host, peers []*topology.Host) Answer[bool] {
	return ensure(a, call[bool]{
		Key: keyOf(CheckDisk, host), occasion: host.ServerRun, cache: &a.session.Cache.disks,
		do: func(ctx context.Context, servers Servers) (bool, error) {
			return servers.IsListedInKeeper(ctx, targetOf(host), targetsOf(peers))
		},
	})
}

// ListReplicas returns a host's entries in Keeper.
func (a *Asker) ListReplicas(host *topology.Host) Answer[[]state.Replica] {
	return fetch(a, call[[]state.Replica]{
		Key: keyOf(ListReplicas, host), occasion: host.ServerRun, cache: &a.session.Cache.replicas,
		do: func(ctx context.Context, servers Servers) ([]state.Replica, error) {
			return servers.ListReplicas(ctx, targetOf(host))
		},
	})
}

// ReadMembers returns the ids of the members that a leader has committed.
func (a *Asker) ReadMembers(leader *topology.Host) Answer[[]int] {
	return fetch(a, call[[]int]{
		Key: keyOf(ReadMembers, leader), occasion: leader.ServerRun, cache: &a.session.Cache.members,
		do: func(ctx context.Context, servers Servers) ([]int, error) {
			return servers.ReadMembers(ctx, targetOf(leader))
		},
	})
}
