package state

import (
	"encoding/json"

	appsv1 "k8s.io/api/apps/v1"
)

// Adoption says what the pod of a StatefulSet was found to be when that was adopted.
type Adoption struct {
	// At is a Unix time. It is zero for a StatefulSet that was not adopted.
	At       int64  `json:"at"`
	Revision string `json:"revision"`
	Endpoint string `json:"endpoint"`
	// A pod has that revision only if it came from this template, and its server has started since that time.
	Template     string `json:"template,omitempty"`
	StartedSince int64  `json:"startedSince,omitempty"`
}

// AdoptionOf returns the zero value for a StatefulSet that was not adopted, or is nil.
func AdoptionOf(set *appsv1.StatefulSet) (Adoption, error) {
	var adoption Adoption
	if set == nil || set.Annotations[AdoptionKey] == "" {
		return adoption, nil
	}
	if json.Unmarshal([]byte(set.Annotations[AdoptionKey]), &adoption) != nil || adoption.At == 0 {
		return Adoption{}, unreadableAnnotation(AdoptionKey, "StatefulSet", set)
	}
	return adoption, nil
}

// Encode returns the value of AdoptionKey.
func (a Adoption) Encode() string {
	return encode(a)
}
