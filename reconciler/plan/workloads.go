package plan

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
)

func (p *planner) workloads(hosts []*host) {
	// Every new pod changes the list of peers, so running pods hear of it once things are calm.
	// Until then the kubelet's periodic refresh serves.
	peers := ""
	settling := slices.ContainsFunc(hosts, func(h *host) bool { return h.pod == nil || h.outdated || len(h.pod.Status.PodIPs) == 0 })
	if !settling && p.Form.Engine == engine.ClickHouse {
		peers = normalized.Hash(p.PeerIPs)
	}
	for _, h := range hosts {
		if h.held == "" && (!h.outdated || h.turn || h.set == nil) {
			p.statefulSet(h)
		}
		if h.pod != nil && !isTerminating(h.pod) {
			p.markPod(h, peers)
		}
		p.Hosts = append(p.Hosts, p.state(h))
	}
}

// statefulSet writes a host's StatefulSet and, in the host's turn, then deletes its pod.
// Outside its turn an outdated host keeps its old template, so that an eviction does
// not spread an unproven change.
func (p *planner) statefulSet(h *host) {
	desired := own(h.StatefulSet, p.Owner)
	if h.set == nil {
		p.Workloads = append(p.Workloads, Step{Action: Create, Object: desired, Host: h.name})
		return
	}
	if field := frozenField(h.set, desired); field != "" {
		h.held = "its StatefulSet to be made anew"
		p.Disruptions = append(p.Disruptions, Step{
			Action: Delete, Object: h.set, Orphan: true, Successor: desired, Host: h.name,
			Reason: "RecreatingStatefulSet", Message: "Recreating the StatefulSet " + h.name + " around its pod, since " + field + " cannot change in place",
		})
		return
	}
	desired.Spec.VolumeClaimTemplates = h.set.Spec.VolumeClaimTemplates
	switch {
	case !satisfies(h.set, desired):
		step := update(desired, h.set)
		step.Host, step.Patch = h.name, resetPodSpec(desired, h.set)
		p.Workloads = append(p.Workloads, step)
	case h.turn && h.set.Status.ObservedGeneration >= h.set.Generation, p.Form.Stop && isStrayPod(h.pod) && !isTerminating(h.pod):
		p.Disruptions = append(p.Disruptions, Step{
			Action: Delete, Object: h.pod, Host: h.name, Reason: "Restarting", Message: "Restarting " + h.name,
		})
	}
}

func resetPodSpec(desired, live *appsv1.StatefulSet) []byte {
	var spec struct {
		Template       corev1.PodTemplateSpec `json:"template"`
		UpdateStrategy changes                `json:"updateStrategy"`
	}
	spec.Template.Spec = desired.Spec.Template.Spec
	spec.UpdateStrategy = changes{"type": new(string(desired.Spec.UpdateStrategy.Type)), "rollingUpdate": nil}
	return patchSpec(live, spec)
}

func frozenField(live, desired *appsv1.StatefulSet) string {
	switch {
	case live.Spec.ServiceName != desired.Spec.ServiceName:
		return "serviceName"
	case !equality.Semantic.DeepEqual(live.Spec.Selector, desired.Spec.Selector):
		return "selector"
	case !equality.Semantic.DeepEqual(claimShapes(live), claimShapes(desired)):
		return "volumeClaimTemplates"
	}
	return ""
}

// claimShapes leaves out what is changed on the claims themselves.
func claimShapes(set *appsv1.StatefulSet) map[string]corev1.PersistentVolumeClaimSpec {
	shapes := map[string]corev1.PersistentVolumeClaimSpec{}
	for _, template := range set.Spec.VolumeClaimTemplates {
		spec := template.Spec
		shapes[template.Name] = corev1.PersistentVolumeClaimSpec{
			AccessModes: spec.AccessModes, Selector: spec.Selector, VolumeName: spec.VolumeName, StorageClassName: spec.StorageClassName,
			VolumeMode: new(ptr.Deref(spec.VolumeMode, corev1.PersistentVolumeFilesystem)), DataSource: spec.DataSource,
		}
	}
	return shapes
}

// markPod brings a live pod's labels and annotations up to date, which restarts nothing.
// Any change to them also makes the kubelet refresh the pod's files at once.
func (p *planner) markPod(h *host, peers string) {
	labels, annotations := map[string]string{}, map[string]string{}
	staleLabels, staleAnnotations := []string{keys.Role}, []string(nil)
	// The labels of an outdated pod may be what its StatefulSet still selects it by.
	if h.pod.Annotations[keys.Revision] == h.StatefulSet.Spec.Template.Annotations[keys.Revision] {
		maps.Copy(labels, h.StatefulSet.Spec.Template.Labels)
		maps.Copy(annotations, h.StatefulSet.Spec.Template.Annotations)
		declaredLabels, declaredAnnotations := render.DeclaredKeys(h.pod)
		staleLabels, staleAnnotations = append(staleLabels, declaredLabels...), declaredAnnotations
	}
	if h.role != "" {
		labels[keys.Role] = h.role
	}
	// A pod that has not started will mount the latest files anyway.
	if h.pod.Status.Phase == corev1.PodRunning && !h.turn {
		annotations[keys.MountedFiles] = h.MountedFiles
		if peers != "" {
			annotations[keys.MountedPeers] = peers
		}
	}
	patch := metadataPatch{
		UID:    string(h.pod.UID),
		Labels: difference(h.pod.Labels, labels, staleLabels), Annotations: difference(h.pod.Annotations, annotations, staleAnnotations),
	}
	if len(patch.Labels)+len(patch.Annotations) > 0 {
		p.Workloads = append(p.Workloads, Step{Action: Patch, Object: h.pod, Patch: metadataOnly{Metadata: patch}.encode(), Host: h.name})
	}
}

// difference sets what is wanted, and removes the keys that were ours and no longer are.
func difference(have, want map[string]string, ours []string) changes {
	diff := changes{}
	for _, key := range ours {
		_, present := have[key]
		if _, wanted := want[key]; present && !wanted {
			diff[key] = nil
		}
	}
	for key, value := range want {
		if current, present := have[key]; !present || current != value {
			diff[key] = &value
		}
	}
	return diff
}
