package scaleout

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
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

// diskCheck is the zero value while nothing is known.
type diskCheck struct {
	settled, lost bool
	// failure is nil unless the check was made, and failed.
	failure *topology.Wait
}

// checkDisk looks, once for each start of a server, for a loss that no PVC shows: a volume that was
// wiped, or a pod that has none. Such a host has no replicated table, although Keeper lists it for some.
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
