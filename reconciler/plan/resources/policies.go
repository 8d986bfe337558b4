package resources

import (
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
)

// writePolicies writes the objects that no pod waits for.
func (b *builder) writePolicies() {
	if policy := b.Desired.NetworkPolicy; policy != nil {
		b.write(owned(b, policy))
	}
	for _, rendered := range b.Desired.PDBs {
		b.writePDB(owned(b, rendered))
	}
}

func (b *builder) write(desired client.Object) {
	live, usable := b.lookUp(desired)
	if !usable {
		return
	}
	if step, needed := b.stepTowards(desired, live); needed {
		b.require(step)
	}
}

func (b *builder) writePDB(desired *policyv1.PodDisruptionBudget) {
	live, usable := b.lookUp(desired)
	if !usable {
		return
	}
	step, needed := b.stepTowards(desired, live)
	if step.Action == kube.Apply {
		// A PDB can have only one of the two, and the other may have been set by hand.
		type limits struct {
			MinAvailable   *intstr.IntOrString `json:"minAvailable"`
			MaxUnavailable *intstr.IntOrString `json:"maxUnavailable"`
		}
		step.Patch = kube.WithSpec(kube.AsSeen(live), limits{MaxUnavailable: desired.Spec.MaxUnavailable})
	}
	if needed {
		b.require(step)
	}
}
