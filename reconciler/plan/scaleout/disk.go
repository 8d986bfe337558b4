package scaleout

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/clickhouse"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// hasNewDisk reports whether the PVC that a host ran on has gone, or was made anew by its StatefulSet.
func (s starter) hasNewDisk(host *topology.Host) bool {
	name, set := s.DataClaim(host), host.StatefulSet
	pvc := kube.Get[*corev1.PersistentVolumeClaim](s.Live, name)
	switch {
	case name == "", pvc != nil && pvc.Annotations[state.ClaimKey] != "":
		return false
	case set == nil:
		return pvc == nil && host.Pod == nil
	case !slices.Contains(kube.ClaimsOf(set), name):
		return false
	case pvc == nil:
		return !host.Up && s.Now.Sub(set.CreationTimestamp.Time) > topology.CacheLag
	}
	// The PVCs of an adopted StatefulSet are younger than it, and have yet to be marked.
	return pvc.CreationTimestamp.After(set.CreationTimestamp.Time) && pvc.CreationTimestamp.Unix() > host.Adoption.At
}

// awaitsOtherDisk reports whether a host has never had a disk, and is to get a PVC of another kind.
func (s starter) awaitsOtherDisk(host *topology.Host) bool {
	return slices.ContainsFunc(s.MisfitClaims(host), func(pvc *corev1.PersistentVolumeClaim) bool {
		return pvc.Name == s.DataClaim(host)
	})
}

// lastStatus returns the latest that a host's present server has said with its tables loaded, and whether it has.
func (s starter) lastStatus(host *topology.Host) (clickhouse.Status, bool) {
	server, known := s.Ask.LastSeen(host).Value()
	if !known {
		server, known = s.Ask.LastInspection(host).Value()
	}
	return server.ClickHouse, known && server.ClickHouse.Loading == 0
}

// hasOtherDirectory reports whether a host's data directory is known not to be the one that had its tables.
func (s starter) hasOtherDirectory(host *topology.Host) bool {
	server, _ := s.lastStatus(host)
	return server.DataID != "" && host.Stage.DataID != "" && server.DataID != host.Stage.DataID
}

// countTables leaves out those of another directory, until the host is being rebuilt in that.
func (s starter) countTables(host *topology.Host) (count int, known bool) {
	server, known := s.lastStatus(host)
	if host.Stage.HasSchema() && s.hasOtherDirectory(host) {
		return 0, known
	}
	return server.Tables, known
}

// owesTables reports whether an earlier run of a host's server had tables, and the present one has yet to show any.
func (s starter) owesTables(host *topology.Host) bool {
	count, _ := s.countTables(host)
	return count == 0 && host.Stage.TablesSeenIn != "" && host.Stage.TablesSeenIn != host.ServerRun
}

func (s starter) cameBackEmpty(host *topology.Host) bool {
	_, known := s.countTables(host)
	return known && s.owesTables(host)
}

// sighting returns that of a host's next stage.
func (s starter) sighting(host *topology.Host, stage state.Stage) state.Sighting {
	next := host.Stage.Sighting
	server, _ := s.lastStatus(host)
	switch count, known := s.countTables(host); {
	case !known || !host.HasLivePod() || s.Form.Stop && host.IsScaledToZero():
	case count > 0 && stage.LacksSchema():
		// The old directory may yet be put back.
		next.TablesSeenIn = host.ServerRun
	case count > 0:
		next = state.Sighting{TablesSeenIn: host.ServerRun, DataID: server.DataID, RowPolicies: s.rowPolicies(host)}
		if next.RowPolicies == state.PoliciesSeen {
			next.PoliciesSince = cmp.Or(host.Stage.PoliciesSince, s.Now.Unix())
		}
	case stage.LacksSchema():
		next.TablesSeenIn = ""
	case next.TablesSeenIn == host.ServerRun, next.TablesSeenIn == "":
		next = state.Sighting{}
	}
	if stage.Phase == state.Serving && next.TablesSeenIn == "" {
		return state.Sighting{}
	}
	return next
}

// diskCheck is the zero value while nothing is known.
type diskCheck struct {
	settled, lost bool
	// failure is nil unless the check was made, and failed.
	failure *topology.Wait
}

// checkDisk looks, once for each start of a server, for a loss that neither a PVC nor its stage shows.
// Such a host has no replicated table, although Keeper lists it for some.
func (s starter) checkDisk(host *topology.Host) diskCheck {
	policy := host.Cluster.HostLifecycle
	if s.Form.Engine == engine.Keeper || !host.CanBeAsked() || policy.ReplicaSchema == normalized.NoSchema {
		return diskCheck{settled: true}
	}
	server, known := s.Ask.LastInspection(host).Value()
	if !known || server.ClickHouse.Loading > 0 {
		return diskCheck{settled: !policy.AwaitAll}
	}
	if server.ClickHouse.Replicated > 0 || s.Ask.HasTriedSchemaCopy(host) {
		return diskCheck{settled: true}
	}
	peers := s.decided.Sources(s.withSchema(host, host.Shard.All()))
	if len(peers) == 0 {
		return diskCheck{settled: true}
	}
	answer := s.Ask.IsListedInKeeper(host, peers)
	if answer.Err != nil {
		return diskCheck{failure: answer.Await(topology.Wait{Reason: topology.ForDiskCheck})}
	}
	listed, known := answer.Value()
	return diskCheck{settled: known, lost: listed}
}
