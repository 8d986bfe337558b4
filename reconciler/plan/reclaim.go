package plan

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/api/manifest"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
)

func claimKey(name string) Key {
	return Key{normalized.ClaimKind, name}
}

// leftoverClaim decides about a claim that the spec does not describe. Admission has
// judged the same, but a restore or an outage of the webhook passes no update through it.
func (p *planner) leftoverClaim(claim *corev1.PersistentVolumeClaim, left remains) {
	record, ours := recordOf(claim, p.Owner.UID)
	consented := record.Log || p.consents(record.Host)
	copies := p.otherCopies(claim, record, left)
	switch {
	case isTerminating(claim):
	case !ours:
		p.Retained = append(p.Retained, claim.Name)
	case p.isRetained(claim, record):
		p.release(claim, "its policy is Retain")
	case left.inUse[claimKey(claim.Name)] && slices.Contains(p.Form.Policy.Keep, "StatefulSet") && !left.desired[Key{"StatefulSet", record.Host}]:
		p.release(claim, "its StatefulSet is kept")
	case !consented && len(copies) == 0:
		p.release(claim, "it may be the last copy of its data")
	case p.parked[record.Host], p.Form.Stop && p.departing[record.Host] && !left.inUse[claimKey(claim.Name)]:
		// Its host can finish leaving only once the others run.
	case p.departing[record.Host]:
		p.await("%s to have left, before the claim %s is deleted", record.Host, claim.Name)
	case left.inUse[claimKey(claim.Name)]:
		p.await("the last pod that uses the claim %s to go", claim.Name)
	// A claim that was never bound has no data to wait for.
	case !consented && claim.Status.Phase != corev1.ClaimPending && !slices.ContainsFunc(copies, p.showsItsData):
		p.await("another host of its shard to be ready, before the claim %s is deleted", claim.Name)
	default:
		p.await("the removal of the claim %s", claim.Name)
		p.Disruptions = append(p.Disruptions, deleteClaim(claim))
	}
}

// isRetained never takes a missing label for Delete.
func (c *Course) isRetained(claim *corev1.PersistentVolumeClaim, record claimRecord) bool {
	labelled := manifest.ReclaimPolicy(claim.Labels[c.Form.Engine.Label(engine.LabelReclaimPolicy)])
	return labelled == "" || c.Form.Retains(record.Template, labelled)
}

func deleteClaim(claim *corev1.PersistentVolumeClaim) Step {
	return Step{Action: Delete, Object: claim, Reason: "DeletingClaim", Message: "Deleting the claim " + claim.Name}
}

// release gives a claim up for good, so that no later edit can cause its deletion.
// A host that needs a claim of that name takes it up again.
func (p *planner) release(claim *corev1.PersistentVolumeClaim, why string) {
	patch := asSeen(claim)
	patch.Labels = changes{p.Form.Engine.Label(engine.LabelReclaimPolicy): new(string(manifest.Retain))}
	patch.Annotations = changes{keys.ClaimedBy: nil}
	p.Retained = append(p.Retained, claim.Name)
	p.Support = append(p.Support, Step{
		Action: Patch, Object: claim, Patch: metadataOnly{Metadata: patch}.encode(),
		Reason: "RetainingClaim", Message: "Keeping the claim " + claim.Name + ": " + why,
	})
}

// otherCopies returns the other hosts of a claim's shard that have had data since before
// this edit, and keep all of it.
func (p *planner) otherCopies(claim *corev1.PersistentVolumeClaim, victim claimRecord, left remains) []*host {
	return slices.DeleteFunc(slices.Clone(p.shardOf(claim).hosts), func(h *host) bool {
		predates := slices.ContainsFunc(p.desired.Hosts[h.InResource].Claims, func(desired *corev1.PersistentVolumeClaim) bool {
			live := Get[*corev1.PersistentVolumeClaim](p.Live, desired.Name)
			if live == nil || isTerminating(live) {
				return false
			}
			record, ours := recordOf(live, p.Owner.UID)
			return ours && !record.Log && record.Since < p.Generation && (record.Template == victim.Template || !p.losesData(h, left))
		})
		return h.name == victim.Host || !predates || !p.Form.MayReplicate(h.Cluster)
	})
}

// losesData reports whether a host that stays has, or had, a data claim that it no longer wants.
func (p *planner) losesData(h *host, left remains) bool {
	for _, claim := range left.claims {
		if p.shardOf(claim) != h.shard || !hasLabels(claim, p.Form.Selector(h.Place)) {
			continue
		}
		if record, ours := recordOf(claim, p.Owner.UID); !ours || !record.Log {
			return true
		}
	}
	return false
}

// showsItsData reports whether a host is evidently in possession of its volumes.
func (p *planner) showsItsData(h *host) bool {
	if !p.Form.Stop {
		return h.isSteady()
	}
	return !slices.ContainsFunc(p.desired.Hosts[h.InResource].Claims, func(desired *corev1.PersistentVolumeClaim) bool {
		live := Get[*corev1.PersistentVolumeClaim](p.Live, desired.Name)
		return live == nil || live.Status.Phase != corev1.ClaimBound
	})
}
