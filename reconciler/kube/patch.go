package kube

import (
	"encoding/json"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Changes is a part of a merge patch, in which nil removes a key.
type Changes map[string]*string

// MetadataPatch is the metadata of a merge patch.
type MetadataPatch struct {
	// ResourceVersion or UID makes the patch fail if the object is not the one that was seen.
	ResourceVersion string  `json:"resourceVersion,omitempty"`
	UID             string  `json:"uid,omitempty"`
	Labels          Changes `json:"labels,omitempty"`
	Annotations     Changes `json:"annotations,omitempty"`
	// These replace the whole list, unless they are nil.
	OwnerReferences []metav1.OwnerReference     `json:"ownerReferences,omitzero"`
	ManagedFields   []metav1.ManagedFieldsEntry `json:"managedFields,omitempty"`
}

// TemplatePatch changes the metadata of a StatefulSet's pod template.
type TemplatePatch struct {
	Metadata MetadataPatch `json:"metadata"`
}

// OnDelete is the patch of a StatefulSet's updateStrategy that ends rolling updates.
func OnDelete() Changes {
	return Changes{"type": new(string(appsv1.OnDeleteStatefulSetStrategyType)), "rollingUpdate": nil}
}

// AsSeen starts a patch that applies only to the version that was seen.
func AsSeen(live client.Object) MetadataPatch {
	return MetadataPatch{ResourceVersion: live.GetResourceVersion()}
}

type mergePatch[S any] struct {
	Metadata MetadataPatch `json:"metadata"`
	Spec     *S            `json:"spec,omitempty"`
	Data     Changes       `json:"data,omitempty"`
}

func (p mergePatch[S]) encode() []byte {
	encoded, _ := json.Marshal(p) // It has only plain types.
	return encoded
}

// Encode returns a patch of the metadata alone.
func (p MetadataPatch) Encode() []byte {
	return p.WithData(nil)
}

// WithData returns a patch of the metadata and of a ConfigMap's or Secret's data.
func (p MetadataPatch) WithData(data Changes) []byte {
	return mergePatch[struct{}]{Metadata: p, Data: data}.encode()
}

// WithSpec returns a patch of the metadata and of some fields of the spec.
func WithSpec[S any](metadata MetadataPatch, spec S) []byte {
	return mergePatch[S]{Metadata: metadata, Spec: &spec}.encode()
}
