package probe

import (
	"context"
	"fmt"
	"time"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/reconciler/clickhouse"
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
	} else if host.Member != nil {
		inspection.RaftPort = host.Member.Port
		inspection.RaftCertificate = host.Files.Certificate != "" && server.Certificate != host.Files.Certificate
	}
	c := a.inspection(host)
	c.isOrder = inspection.Reload
	c.do = func(ctx context.Context, servers Servers) (Server, error) {
		return servers.Inspect(ctx, targetOf(host), inspection)
	}
	queue(a, c)
	return Answer[Server]{}
}

// LastSeen returns the later of LastInspection and the last check-up. It queues nothing.
func (a *Asker) LastSeen(host *topology.Host) Answer[Server] {
	if host.Pod == nil {
		return Answer[Server]{}
	}
	inspected, checked := a.LastInspection(host), a.checkUp(host).last()
	if checked.At.After(inspected.At) {
		return checked
	}
	return inspected
}

func (a *Asker) checkUp(host *topology.Host) call[Server] {
	return call[Server]{
		Key: keyOf(CheckUp, host), occasion: host.ServerRun, cache: &a.session.Cache.servers,
		do: func(ctx context.Context, servers Servers) (Server, error) {
			return servers.Inspect(ctx, targetOf(host), Inspection{})
		},
	}
}

// CheckUp asks a server about itself if it has not been asked for a while. The answer is kept apart from
// those of Inspect, so that one which fails does not undo what is known of the server's files.
func (a *Asker) CheckUp(host *topology.Host, every time.Duration) {
	last := a.LastSeen(host)
	// All hosts are due at the same moments, which costs one reconcile and not one for each.
	// Those are whole seconds, so that a fleet wakes the reconciler once a second and not once for each resource.
	offset := time.Duration(a.inputs.TaskStart.Unix()) * time.Second % every
	next := last.At.Add(-offset).Truncate(every).Add(every + offset)
	a.alarm.Set(every)
	if !last.IsPending() && a.alarm.Due(next) && !a.IsFresh(last.At) {
		queue(a, a.checkUp(host))
	}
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
		Key: keyOf(CheckDisk, host), occasion: host.ServerRun, cache: &a.session.Cache.checks,
		do: func(ctx context.Context, servers Servers) (bool, error) {
			return servers.IsListedInKeeper(ctx, targetOf(host), TargetsOf(peers))
		},
	})
}

// DateAccessStorage asks once, after a host's row policies have gone, when their place in Keeper was made.
func (a *Asker) DateAccessStorage(host *topology.Host, root string) Answer[int64] {
	return ensure(a, call[int64]{
		Key: keyOf(DateAccessStorage, host), occasion: fmt.Sprint(host.Stage.PoliciesSince),
		cache: &a.session.Cache.indexes,
		do: func(ctx context.Context, servers Servers) (int64, error) {
			return servers.DateAccessStorage(ctx, targetOf(host), root)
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

// holdingsLast is how long a preview of a host's holdings stands. Its counts go into status, and each
// write of that brings another reconcile.
const holdingsLast = 10 * time.Second

func (a *Asker) holdings(host *topology.Host, purpose string) call[clickhouse.Holdings] {
	return call[clickhouse.Holdings]{
		Key:      Key{Kind: ListHoldings, Pod: host.Pod.Name, Detail: purpose},
		occasion: fmt.Sprint(host.ServerRun, " ", a.inputs.Generation), cache: &a.session.Cache.holdings,
		do: func(ctx context.Context, servers Servers) (clickhouse.Holdings, error) {
			return servers.ListHoldings(ctx, targetOf(host))
		},
	}
}

// PreviewHoldings returns the data that a host has had of late. The subject is the host that it is asked for.
func (a *Asker) PreviewHoldings(host, subject *topology.Host) Answer[clickhouse.Holdings] {
	preview := a.holdings(host, "preview for "+subject.Name)
	latest := preview.last()
	if final := a.holdings(host, subject.Name).last(); !final.IsPending() && !final.At.Before(latest.At) {
		latest = final
	}
	if latest.IsKnown() && !a.alarm.Due(latest.At.Add(holdingsLast)) {
		return latest
	}
	return fetch(a, preview)
}

// ListHoldings returns the data that a host has now. Each subject gets an answer of its own, which is
// therefore no older than what the decision went through before it asked.
func (a *Asker) ListHoldings(host, subject *topology.Host) Answer[clickhouse.Holdings] {
	return fetch(a, a.holdings(host, subject.Name))
}
