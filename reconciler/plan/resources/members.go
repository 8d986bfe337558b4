package resources

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/lifecycle"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// writeKeeperClaim is for the PVC with a member's data, which remembers the ensemble.
func (b *builder) writeKeeperClaim(host *topology.Host, rendered *corev1.PersistentVolumeClaim, claim state.Claim) {
	live, has := kube.Get[*corev1.PersistentVolumeClaim](b.Live, rendered.Name), b.Decided.Ensemble.Disks[host]
	if live != nil {
		b.writeClaim(remembering(rendered, b.nextDisk(host, live)), claim)
		return
	}
	creation := b.createClaim(remembering(rendered, state.KeeperDisk{Host: host.Name, Content: state.NoLog}), claim)
	if has == lifecycle.DiskReplaced {
		creation.Reason, creation.Loss = status.DataLost, true
		creation.Message = host.Name + " has no claim with data, and gets the other members' on a new one"
	}
	// A claim that waited for a member which runs without one would let it start empty after an eviction.
	runsWithout := host.Pod != nil && !kube.UsesClaim(host.Pod, rendered.Name) ||
		host.Pod == nil && host.StatefulSet != nil && kube.IsGated(&host.StatefulSet.Spec.Template.Spec)
	if has != lifecycle.DiskWithheld && !runsWithout {
		b.require(creation)
	}
}

func (b *builder) nextDisk(host *topology.Host, live *corev1.PersistentVolumeClaim) state.KeeperDisk {
	disk := state.DiskOf(live)
	disk.Host = host.Name
	// The host may still run on another claim.
	isInUse := host.Pod != nil && kube.UsesClaim(host.Pod, live.Name)
	if b.Membership.Member(host.Name) != nil && b.Decided.Ensemble.Disks[host] == lifecycle.DiskKept &&
		(isInUse || disk.Content != state.NoLog) && (disk.Content != state.WholeLog || !b.Form.Stop) {
		disk.Content, disk.Ensemble = state.SomeLog, b.Membership
	}
	return disk
}

func remembering(rendered *corev1.PersistentVolumeClaim, disk state.KeeperDisk) *corev1.PersistentVolumeClaim {
	pvc := rendered.DeepCopy()
	kube.Annotate(pvc, state.DiskKey, disk.Encode())
	return pvc
}

// releaseMember lets the pod of a member without a claim be scheduled, or ends one from before a recovery.
func (b *builder) releaseMember(host *topology.Host) {
	type release struct {
		Gates []corev1.PodSchedulingGate `json:"schedulingGates"`
	}
	switch ensemble := b.Decided.Ensemble; {
	case ensemble.Ended[host]:
		b.Disruptions = append(b.Disruptions, b.Gate.DeletePod(host)...)
	case kube.IsGated(&host.Pod.Spec) && ensemble.Disks[host] != lifecycle.DiskWithheld:
		others := slices.DeleteFunc(slices.Clone(host.Pod.Spec.SchedulingGates),
			func(gate corev1.PodSchedulingGate) bool { return gate == kube.EmptyMemberGate })
		patch := kube.WithSpec(kube.MetadataPatch{UID: string(host.Pod.UID)}, release{Gates: others})
		b.Workloads = append(b.Workloads, kube.Step{
			Action: kube.Patch, Object: host.Pod, Patch: patch, Host: host.Name,
		})
	}
}

// tellingOfEnsemble is for the step that stores the membership.
func (b *builder) tellingOfEnsemble(step kube.Step) kube.Step {
	switch was, next := b.Ensemble, b.Membership; {
	case was.Founded != 0 && next.Founded == 0:
		step.Reason, step.Loss = status.DataLost, true
		step.Message = "No member has any data left, so the ensemble starts empty"
	case next.Forced && !was.Forced:
		step.Reason, step.Loss = "Recovering", next.Founded != was.Founded
		step.Message = "Making " + next.Members[0].Name + " the only member, with the data that it has"
	}
	return step
}
