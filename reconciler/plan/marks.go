package plan

import (
	"maps"

	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
)

// markPod brings a live pod's labels and annotations up to date, which restarts nothing.
// Any change to them also makes the kubelet refresh the pod's files at once.
func (p *planner) markPod(h *host, template *corev1.PodTemplateSpec, touch string) {
	labels, annotations := map[string]string{}, map[string]string{}
	staleLabels, staleAnnotations := []string{keys.Role}, []string{keys.Draining}
	// The labels of an outdated pod may be what its StatefulSet still selects it by.
	if template != nil && h.pod.Annotations[keys.Revision] == template.Annotations[keys.Revision] {
		maps.Copy(labels, template.Labels)
		maps.Copy(annotations, template.Annotations)
		declaredLabels, declaredAnnotations := render.DeclaredKeys(h.pod)
		staleLabels, staleAnnotations = append(staleLabels, declaredLabels...), append(staleAnnotations, declaredAnnotations...)
	}
	ready := p.Form.Engine.Label(engine.LabelReady)
	if labels[ready] = engine.NotReady; h.serves {
		labels[ready] = engine.Ready
	}
	if !h.up && !h.stage.lacksSchema() && (h.stage.Kind != serving || h.Host == nil) {
		// No Service leads to it anyway, and things may look otherwise by the time it is ready.
		delete(labels, ready)
	}
	if h.role != "" {
		labels[keys.Role] = h.role
	}
	for key, value := range map[string]string{keys.Draining: string(h.drain), keys.MountedFiles: touch} {
		if value != "" {
			annotations[key] = value
		}
	}
	patch := metadataPatch{
		UID:    string(h.pod.UID),
		Labels: difference(h.pod.Labels, labels, staleLabels), Annotations: difference(h.pod.Annotations, annotations, staleAnnotations),
	}
	if len(patch.Labels)+len(patch.Annotations) == 0 {
		return
	}
	step := Step{Action: Patch, Object: h.pod, Patch: metadataOnly{Metadata: patch}.encode(), Host: h.name}
	if h.up && p.isServing(h) && !h.serves && !h.hasJustLostData() {
		// A cache that lags could otherwise have two hosts of a shard taken out at once. A loss of data cannot wait.
		p.Disruptions = append(p.Disruptions, step)
	} else {
		p.Workloads = append(p.Workloads, step)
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
