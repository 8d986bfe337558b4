package state

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
)

// Claim records which resource uses a PVC, and for what. It explains a PVC after the spec has ceased
// to. PVCs have no owner reference, so that garbage collection can never delete one.
type Claim struct {
	UID types.UID `json:"uid"`
	// Since is the generation of the resource in which it began to use the PVC.
	Since    int64  `json:"since"`
	Host     string `json:"host"`
	Template string `json:"template"`
	Log      bool   `json:"log,omitempty"`
	// MadeFrom identifies what its template asked for, if the reconciler made it.
	MadeFrom string `json:"madeFrom,omitempty"`
	// Cleared says that its server was found to hold nothing alone, just before it was stopped.
	Cleared bool `json:"cleared,omitempty"`
}

// ClaimOf reports too whether a resource is known to use the PVC. One that is not is never deleted.
func ClaimOf(pvc *corev1.PersistentVolumeClaim, resource types.UID) (claim Claim, ours bool) {
	err := json.Unmarshal([]byte(pvc.Annotations[ClaimKey]), &claim)
	return claim, err == nil && claim.UID == resource
}

// Encode returns the value of ClaimKey.
func (c Claim) Encode() string {
	return encode(c)
}

// ShapeOf identifies those parts of a PVC's spec that cannot be changed.
func ShapeOf(spec corev1.PersistentVolumeClaimSpec) string {
	spec.Resources, spec.VolumeAttributesClassName = corev1.VolumeResourceRequirements{}, nil
	return normalized.Hash(spec)[:8]
}
