package render

import (
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
)

// objectMeta lays the user's metadata in order, and over it the labels that selectors need.
func objectMeta(form *normalized.Form, place normalized.Place, name string, layers ...normalized.Metadata) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{
		Name: name, Namespace: form.Namespace,
		Labels: map[string]string{}, Annotations: map[string]string{},
	}
	macros := form.Macros(place)
	for _, layer := range layers {
		maps.Copy(meta.Labels, macros.Merge(layer.Labels))
		maps.Copy(meta.Annotations, macros.Merge(layer.Annotations))
	}
	maps.Copy(meta.Labels, form.Selector(place))
	if place.Host != nil && (form.ScopeLabels || form.Pods[place.Host.Pod].ScopeLabels) {
		for name, value := range form.Position(place) {
			meta.Labels[form.Engine.Label(engine.Label(name))] = value
		}
	}
	return meta
}

func coreType(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: "v1", Kind: kind}
}
