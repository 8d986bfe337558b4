package render

import (
	"maps"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
)

// objectMeta lays the user's metadata in order, and over it the labels that selectors need.
func objectMeta(
	form *normalized.Form, position normalized.Position, name string, layers ...normalized.Metadata,
) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{
		Name: name, Namespace: form.Namespace,
		Labels: map[string]string{}, Annotations: map[string]string{},
	}
	for _, layer := range layers {
		expandInto(meta.Labels, layer.Labels, form, position)
		expandInto(meta.Annotations, layer.Annotations, form, position)
	}
	maps.Copy(meta.Labels, form.Selector(position))
	if position.Host != nil && (form.ScopeLabels || form.Pods[position.Host.Pod].ScopeLabels) {
		for name, value := range form.Position(position) {
			meta.Labels[form.Engine.Label(engine.Label(name))] = value
		}
	}
	return meta
}

// expandInto works a place's macros out only if there are any to fill in.
func expandInto(into, written map[string]string, form *normalized.Form, position normalized.Position) {
	var macros normalized.Macros
	for key, value := range written {
		if macros == nil && (strings.Contains(key, "{") || strings.Contains(value, "{")) {
			macros = form.Macros(position)
		}
		into[macros.Expand(key)] = macros.Expand(value)
	}
}

func coreType(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: "v1", Kind: kind}
}
