package validate

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/gatehouse-operator/gatehouse/api/manifest"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
)

const (
	required  = "requiredDuringSchedulingIgnoredDuringExecution"
	preferred = "preferredDuringSchedulingIgnoredDuringExecution"
)

func placementRules(s subject) {
	for _, template := range s.spec.Pods {
		if zone := template.Value.Zone; zone.Key != "" && len(zone.Values) == 0 {
			s.Add(finding.NoEffect, template.Path.Child("zone"), "has no effect without values")
		}
		for i, rule := range template.Value.PodDistribution {
			at := template.Path.Child("podDistribution").Index(i)
			switch limits := rule.Type == manifest.MaxNumberPerNode; {
			case s.Covers(at):
			case rule.Type == "":
				s.Add(finding.NoEffect, at, "has no effect without a type")
			case limits && rule.Number == 0:
				s.Add(finding.DoubtfulPod, at, "has no number, and so allows one host on each node")
			case !limits && rule.Number != 0:
				s.Add(finding.NoEffect, at.Child("number"),
					"has an effect only with the type %s", manifest.MaxNumberPerNode)
			}
		}
	}
}

func (s subject) scheduling(spec *corev1.PodSpec, at finding.Path) {
	for _, key := range slices.Sorted(maps.Keys(spec.NodeSelector)) {
		s.check(finding.BadPod, at.Child("nodeSelector", key), key, validation.IsQualifiedName)
		s.check(finding.BadPod, at.Child("nodeSelector", key), spec.NodeSelector[key], validation.IsValidLabelValue)
	}
	for i, toleration := range spec.Tolerations {
		switch entry := at.Child("tolerations").Index(i); {
		case s.Covers(entry):
		case toleration.Operator == corev1.TolerationOpExists && toleration.Value != "":
			s.Add(finding.BadPod, entry.Child("value"), "must be empty when the operator is Exists")
		case toleration.Key == "" && toleration.Operator != corev1.TolerationOpExists:
			s.missing(finding.BadPod, entry, "key")
		case toleration.TolerationSeconds != nil && toleration.Effect != corev1.TaintEffectNoExecute:
			s.Add(finding.BadPod, entry.Child("tolerationSeconds"), "needs the effect NoExecute")
		}
	}
	for i, constraint := range spec.TopologySpreadConstraints {
		switch entry := at.Child("topologySpreadConstraints").Index(i); {
		case constraint.MaxSkew <= 0:
			s.missing(finding.BadPod, entry, "maxSkew")
		case constraint.TopologyKey == "":
			s.missing(finding.BadPod, entry, "topologyKey")
		case constraint.WhenUnsatisfiable == "":
			s.missing(finding.BadPod, entry, "whenUnsatisfiable")
		}
	}
}

// affinity takes a rendered pod, in which macros have been filled in.
func (s subject) affinity(spec *corev1.PodSpec, pod finding.Path) {
	for i, constraint := range spec.TopologySpreadConstraints {
		s.selector(constraint.LabelSelector, pod.Child("topologySpreadConstraints").Index(i).Child("labelSelector"))
	}
	at := pod.Child("affinity")
	if spec.Affinity == nil || s.Covers(at) {
		return
	}
	if near := spec.Affinity.PodAffinity; near != nil {
		s.podTerms(near.RequiredDuringSchedulingIgnoredDuringExecution,
			near.PreferredDuringSchedulingIgnoredDuringExecution, at.Child("podAffinity"))
	}
	if away := spec.Affinity.PodAntiAffinity; away != nil {
		s.podTerms(away.RequiredDuringSchedulingIgnoredDuringExecution,
			away.PreferredDuringSchedulingIgnoredDuringExecution, at.Child("podAntiAffinity"))
	}
	if nodes := spec.Affinity.NodeAffinity; nodes != nil {
		at = at.Child("nodeAffinity")
		if must := nodes.RequiredDuringSchedulingIgnoredDuringExecution; must != nil {
			if len(must.NodeSelectorTerms) == 0 {
				s.missing(finding.BadPod, at, required, "nodeSelectorTerms")
			}
			for i, term := range must.NodeSelectorTerms {
				s.nodeTerm(term, at.Child(required, "nodeSelectorTerms").Index(i))
			}
		}
		for i, wish := range nodes.PreferredDuringSchedulingIgnoredDuringExecution {
			s.weight(wish.Weight, at.Child(preferred).Index(i))
			s.nodeTerm(wish.Preference, at.Child(preferred).Index(i).Child("preference"))
		}
	}
}

func (s subject) podTerms(musts []corev1.PodAffinityTerm, wishes []corev1.WeightedPodAffinityTerm, at finding.Path) {
	term := func(term corev1.PodAffinityTerm, at finding.Path) {
		if term.TopologyKey == "" {
			s.missing(finding.BadPod, at, "topologyKey")
		} else {
			s.check(finding.BadPod, at.Child("topologyKey"), term.TopologyKey, validation.IsQualifiedName)
		}
		s.selector(term.LabelSelector, at.Child("labelSelector"))
	}
	for i, must := range musts {
		term(must, at.Child(required).Index(i))
	}
	for i, wish := range wishes {
		s.weight(wish.Weight, at.Child(preferred).Index(i))
		term(wish.PodAffinityTerm, at.Child(preferred).Index(i).Child("podAffinityTerm"))
	}
}

func (s subject) weight(weight int32, at finding.Path) {
	if weight < 1 || weight > 100 {
		s.Add(finding.BadPod, at.Child("weight"), "%d is not between 1 and 100", weight)
	}
}

func (s subject) selector(selector *metav1.LabelSelector, at finding.Path) {
	complaints := metavalidation.ValidateLabelSelector(selector, metavalidation.LabelSelectorValidationOptions{}, nil)
	if len(complaints) > 0 && !s.Covers(at) && !s.Has(finding.BadName) {
		bodies := make([]string, len(complaints))
		for i, complaint := range complaints {
			bodies[i] = finding.Brief(complaint.ErrorBody())
		}
		s.Add(finding.BadPod, at, "%s", slices.Min(bodies))
	}
}

func (s subject) nodeTerm(term corev1.NodeSelectorTerm, at finding.Path) {
	for i, requirement := range term.MatchExpressions {
		entry := at.Child("matchExpressions").Index(i)
		s.check(finding.BadPod, entry.Child("key"), requirement.Key, validation.IsQualifiedName)
		bare := requirement.Operator == corev1.NodeSelectorOpExists ||
			requirement.Operator == corev1.NodeSelectorOpDoesNotExist
		switch {
		case requirement.Operator == "":
			s.missing(finding.BadPod, entry, "operator")
		case bare && len(requirement.Values) > 0:
			s.Add(finding.BadPod, entry.Child("values"), "must be empty when the operator is %s", requirement.Operator)
		case !bare && len(requirement.Values) == 0:
			s.missing(finding.BadPod, entry, "values")
		}
	}
}
