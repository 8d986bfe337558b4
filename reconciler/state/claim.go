package state

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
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
