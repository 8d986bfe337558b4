package dataloss

import (
	"path"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/lifecycle"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// HasStakes reports whether some data goes for good with a host's pod, and the user has not agreed to that.
func (g Gate) HasStakes(host *topology.Host) bool {
	return !g.Consents(host.Name) && g.givesUpData(host)
}

// givesUpData reports whether a host's pod is the last to have some of its data.
func (g Gate) givesUpData(host *topology.Host) bool {
	if g.Form.Engine == engine.Keeper {
		// While there is a quorum, its members have all that is committed, and other guards see to it that it stays.
		uncovered := g.Form.Stop || g.Decided.Ensemble.Size == 1 || g.Leader == nil
		return uncovered && !g.Decided.Ensemble.NonVoters[host] && g.IsEphemeral(host)
	}
	return len(g.doomedClaims(host)) > 0 || g.IsEphemeral(host)
}

// PlannedLoss says whether a host that has passed the gate is meant to come back empty from its restart.
func (g Gate) PlannedLoss(host *topology.Host) state.Loss {
	next := g.DataClaim(host)
	movesToOtherClaim := next != "" && !kube.UsesClaim(host.Pod, next)
	stage := g.Decided.Stage(host)
	missesTables := host.Up && stage.TablesSeenIn != "" && stage.TablesSeenIn != host.ServerRun
	switch {
	case missesTables, !movesToOtherClaim && !g.givesUpData(host):
		// This pod does not have them, so it is the last one's verdict that counts.
		return stage.Loss
	case g.Consents(host.Name), len(host.Shard.Hosts) == 1:
		return state.Accepted
	}
	return state.Covered
}

// doomedClaims returns the PVCs with data that a host runs on, and that are deleted once it no longer does.
func (g Gate) doomedClaims(host *topology.Host) []*corev1.PersistentVolumeClaim {
	names := sets.New[string]()
	if host.StatefulSet != nil {
		names.Insert(kube.ClaimsOf(host.StatefulSet)...)
	}
	if host.Pod != nil {
		names.Insert(kube.ClaimsIn(&host.Pod.Spec)...)
	}
	if !host.IsRemoved() {
		for _, template := range g.Form.Pods[host.Position.Host.Pod].Claims {
			names.Delete(host.Position.Host.ClaimName(template))
		}
	}
	var doomed []*corev1.PersistentVolumeClaim
	for _, name := range sets.List(names) {
		pvc := kube.Get[*corev1.PersistentVolumeClaim](g.Live, name)
		if pvc == nil || kube.IsTerminating(pvc) {
			continue
		}
		claim, ours := state.ClaimOf(pvc, g.Owner.UID)
		if ours && mayHoldRows(pvc, claim) && !isRetained(g.Form, pvc, claim) {
			doomed = append(doomed, pvc)
		}
	}
	return doomed
}

func mayHoldRows(pvc *corev1.PersistentVolumeClaim, claim state.Claim) bool {
	return !claim.Log && pvc.Status.Phase != corev1.ClaimPending && pvc.Status.Phase != corev1.ClaimLost
}

// IsEphemeral reports whether a host may have data that is on no lasting volume.
func (g Gate) IsEphemeral(host *topology.Host) bool {
	if !host.HasLivePod() {
		return false
	}
	// Peers reach a server whose pod is not ready, too.
	if !host.Up && !kube.WasEverReady(host.Pod) && !kube.ServerIsReady(host.Pod) {
		return false
	}
	storage := g.storageOf(host)
	return storage == kube.InPod || (storage == kube.InContainer && (host.Up || kube.IsRunning(host.Pod)))
}

// storageOf goes by where the server says that it has its data. Without its word, that is
// taken to be any volume that could hold it, since admission wants it on one.
func (g Gate) storageOf(host *topology.Host) kube.Storage {
	if server, _ := g.Ask.LastInspection(host).Value(); path.IsAbs(server.ClickHouse.DataPath) {
		return kube.StorageAt(host.Pod, server.ClickHouse.DataPath)
	}
	traits := g.Form.Engine.Traits()
	if kube.HasLastingMount(&host.Pod.Spec, kube.ServerContainer(host.Pod), traits.LogDir) {
		return kube.Lasting
	}
	return kube.StorageAt(host.Pod, traits.DataDir)
}

// madeTogether is by how much a PVC can be older than the StatefulSet that it was made for.
const madeTogether = time.Minute

// isUnused reports whether a host has had neither clients nor peers, and no PVC from an earlier life.
func (g Gate) isUnused(host *topology.Host) bool {
	isOlder := func(pvc *corev1.PersistentVolumeClaim) bool {
		return host.StatefulSet.CreationTimestamp.Sub(pvc.CreationTimestamp.Time) > madeTogether
	}
	return host.Stage.Phase == state.Joining && host.Member == nil && !host.InService && host.StatefulSet != nil &&
		!slices.ContainsFunc(g.doomedClaims(host), isOlder)
}

// MarkClaims records on each doomed PVC whether its host has passed the gate and is being stopped. The server
// cannot be asked afterwards, so without that mark the PVC is kept.
func (g Gate) MarkClaims() (effects topology.Effects) {
	for _, host := range g.All() {
		cleared := g.Decided.Removals[host.Name].Phase == lifecycle.Stopping
		if !host.IsRemoved() {
			if !host.Outdated || !host.HasLivePod() {
				continue
			}
			cleared = g.Decided.Restarts[host].DeletesPod()
		}
		cleared = cleared && g.letsGo(host)
		for _, pvc := range g.doomedClaims(host) {
			claim, _ := state.ClaimOf(pvc, g.Owner.UID)
			if claim.Cleared == cleared {
				continue
			}
			claim.Cleared = cleared
			patch := kube.AsSeen(pvc)
			patch.Annotations = kube.Changes{state.ClaimKey: new(claim.Encode())}
			step := kube.Step{Action: kube.Patch, Object: pvc, Patch: patch.Encode(), Host: host.Name}
			if cleared {
				effects.Prerequisites = append(effects.Prerequisites, step)
			} else {
				// A cache that lags may still show a host that has gone.
				effects.Disruptions = append(effects.Disruptions, step)
			}
		}
	}
	return effects
}
