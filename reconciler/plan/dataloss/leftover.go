package dataloss

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/lifecycle"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// Leftovers judges the PVCs that the form does not describe. Admission has judged
// the same, but a restore or an outage of the webhook passes no update through it.
type Leftovers struct {
	*topology.Snapshot
	Decided lifecycle.Decisions
	PVCs    []*corev1.PersistentVolumeClaim
	// InUse holds what any live pod, or any StatefulSet's next pod, needs.
	InUse map[kube.Key]bool
}

// Judge returns what becomes of each, and the names of those that are kept for good.
func (l Leftovers) Judge() (effects topology.Effects, retained []string) {
	for _, pvc := range l.PVCs {
		claim, ours := state.ClaimOf(pvc, l.Owner.UID)
		switch {
		case kube.IsTerminating(pvc):
			continue
		case !ours:
			retained = append(retained, pvc.Name)
			continue
		}
		if why := l.whyKept(pvc, claim); why != deletable {
			retained = append(retained, pvc.Name)
			effects.Prerequisites = append(effects.Prerequisites, l.retain(pvc, why))
		} else if !l.isPaused(pvc, claim) {
			wait := l.awaitDeletable(pvc, claim)
			if wait == nil {
				wait = &topology.Wait{Reason: topology.ForClaimDeletion, Detail: pvc.Name}
				effects.Disruptions = append(effects.Disruptions, deleteClaim(pvc))
			}
			effects.Await(wait)
		}
	}
	return effects, retained
}

// keptBecause is why a PVC is never deleted, as its event says it.
type keptBecause string

const (
	deletable         keptBecause = ""
	policyIsRetain    keptBecause = "its policy is Retain"
	statefulSetIsKept keptBecause = "its StatefulSet is kept"
	mayBeLastCopy     keptBecause = "it may be the last copy of its data"
	wasNotCleared     keptBecause = "its server went before it had been asked what only it holds"
)

func (l Leftovers) whyKept(pvc *corev1.PersistentVolumeClaim, claim state.Claim) keptBecause {
	host := l.Host(claim.Host)
	switch {
	case isRetained(l.Form, pvc, claim):
		return policyIsRetain
	case l.KeepsStatefulSets() && l.InUse[kube.KeyOf(pvc)] && (host == nil || host.IsRemoved()):
		return statefulSetIsKept
	case l.needsCopy(claim) && len(l.otherCopies(pvc, claim)) == 0:
		return mayBeLastCopy
	case !l.InUse[kube.KeyOf(pvc)] && !isCleared(l.Snapshot, pvc, claim):
		return wasNotCleared
	}
	return deletable
}

// isCleared reports whether the gate has let a PVC go, or has no say in that.
func isCleared(snapshot *topology.Snapshot, pvc *corev1.PersistentVolumeClaim, claim state.Claim) bool {
	return claim.Cleared || snapshot.Consents(claim.Host) || !mayHoldRows(pvc, claim) ||
		snapshot.Form.Engine == engine.Keeper
}

func (l Leftovers) needsCopy(claim state.Claim) bool {
	return !claim.Log && !l.Consents(claim.Host)
}

// isPaused reports whether a PVC's host can finish leaving only once the others run again.
func (l Leftovers) isPaused(pvc *corev1.PersistentVolumeClaim, claim state.Claim) bool {
	removal, leaving := l.Decided.Removals[claim.Host]
	return removal.IsParked() || (l.Form.Stop && leaving && !l.InUse[kube.KeyOf(pvc)])
}

// awaitDeletable is for a PVC that is to go.
func (l Leftovers) awaitDeletable(pvc *corev1.PersistentVolumeClaim, claim state.Claim) *topology.Wait {
	_, leaving := l.Decided.Removals[claim.Host]
	neverBound := pvc.Status.Phase == corev1.ClaimPending
	switch {
	case leaving:
		return &topology.Wait{Reason: topology.ForHostOfClaim, Host: claim.Host, Detail: pvc.Name}
	case l.InUse[kube.KeyOf(pvc)]:
		return &topology.Wait{Reason: topology.ForLastUserOfClaim, Detail: pvc.Name}
	case l.needsCopy(claim) && !neverBound && !slices.ContainsFunc(l.otherCopies(pvc, claim), l.showsItsData):
		return &topology.Wait{Reason: topology.ForCopyOfClaim, Detail: pvc.Name}
	}
	return nil
}

// retain gives a PVC up for good, so that no later edit can cause its deletion.
// A host that needs one of that name takes it up again.
func (l Leftovers) retain(pvc *corev1.PersistentVolumeClaim, why keptBecause) kube.Step {
	patch := kube.AsSeen(pvc)
	patch.Labels = retainLabel(l.Form)
	patch.Annotations = kube.Changes{state.ClaimKey: nil}
	return kube.Step{
		Action:  kube.Patch,
		Object:  pvc,
		Patch:   patch.Encode(),
		Reason:  "RetainingClaim",
		Message: "Keeping the claim " + pvc.Name + ": " + string(why),
	}
}

// otherCopies returns the other hosts of a PVC's shard that have had data since before this edit, and keep all of it.
func (l Leftovers) otherCopies(pvc *corev1.PersistentVolumeClaim, victim state.Claim) []*topology.Host {
	var copies []*topology.Host
	for _, host := range l.Shard(l.ShardKeyOf(pvc)).Hosts {
		holdsCopy := func(own *corev1.PersistentVolumeClaim) bool {
			if own == nil || kube.IsTerminating(own) {
				return false
			}
			claim, ours := state.ClaimOf(own, l.Owner.UID)
			predates := ours && !claim.Log && claim.Since < l.Generation
			return predates && (claim.Template == victim.Template || !l.losesData(host))
		}
		if host.Name != victim.Host && l.Form.MayReplicate(host.Cluster) &&
			slices.ContainsFunc(l.ClaimsOf(host), holdsCopy) {
			copies = append(copies, host)
		}
	}
	return copies
}

// losesData reports whether a host that stays has, or had, a PVC with data that it no longer wants.
func (l Leftovers) losesData(host *topology.Host) bool {
	return slices.ContainsFunc(l.PVCs, func(pvc *corev1.PersistentVolumeClaim) bool {
		if l.ShardKeyOf(pvc) != host.Shard.ShardKey || !kube.HasLabels(pvc, l.Form.Selector(host.Position)) {
			return false
		}
		claim, ours := state.ClaimOf(pvc, l.Owner.UID)
		return !ours || !claim.Log
	})
}

// showsItsData reports whether a host is evidently in possession of its volumes.
func (l Leftovers) showsItsData(host *topology.Host) bool {
	if !l.Form.Stop {
		return l.Decided.IsSteady(host)
	}
	return !slices.ContainsFunc(l.ClaimsOf(host), func(pvc *corev1.PersistentVolumeClaim) bool {
		return pvc == nil || pvc.Status.Phase != corev1.ClaimBound
	})
}
