package render

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
)

// expandPlacement fills in the macros of a pod's affinities and spread constraints.
func expandPlacement(spec *corev1.PodSpec, macros normalized.Macros) {
	for _, constraint := range spec.TopologySpreadConstraints {
		expandSelector(constraint.LabelSelector, macros)
	}
	if spec.Affinity == nil {
		return
	}
	if near := spec.Affinity.PodAffinity; near != nil {
		expandPodTerms(near.RequiredDuringSchedulingIgnoredDuringExecution,
			near.PreferredDuringSchedulingIgnoredDuringExecution, macros)
	}
	if away := spec.Affinity.PodAntiAffinity; away != nil {
		expandPodTerms(away.RequiredDuringSchedulingIgnoredDuringExecution,
			away.PreferredDuringSchedulingIgnoredDuringExecution, macros)
	}
	if nodes := spec.Affinity.NodeAffinity; nodes != nil {
		if required := nodes.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
			for _, term := range required.NodeSelectorTerms {
				expandNodeTerm(term, macros)
			}
		}
		for _, preferred := range nodes.PreferredDuringSchedulingIgnoredDuringExecution {
			expandNodeTerm(preferred.Preference, macros)
		}
	}
}

func expandPodTerms(
	required []corev1.PodAffinityTerm, preferred []corev1.WeightedPodAffinityTerm, macros normalized.Macros,
) {
	expand := func(term *corev1.PodAffinityTerm) {
		expandSelector(term.LabelSelector, macros)
		expandAll(term.Namespaces, macros)
		term.TopologyKey = macros.Expand(term.TopologyKey)
	}
	for i := range required {
		expand(&required[i])
	}
	for i := range preferred {
		expand(&preferred[i].PodAffinityTerm)
	}
}

func expandSelector(selector *metav1.LabelSelector, macros normalized.Macros) {
	if selector == nil {
		return
	}
	if len(selector.MatchLabels) > 0 {
		selector.MatchLabels = macros.Merge(selector.MatchLabels)
	}
	for i, expression := range selector.MatchExpressions {
		selector.MatchExpressions[i].Key = macros.Expand(expression.Key)
		expandAll(expression.Values, macros)
	}
}

func expandNodeTerm(term corev1.NodeSelectorTerm, macros normalized.Macros) {
	for _, requirements := range [][]corev1.NodeSelectorRequirement{term.MatchExpressions, term.MatchFields} {
		for i, requirement := range requirements {
			requirements[i].Key = macros.Expand(requirement.Key)
			expandAll(requirement.Values, macros)
		}
	}
}

func expandAll(texts []string, macros normalized.Macros) {
	for i, text := range texts {
		texts[i] = macros.Expand(text)
	}
}
