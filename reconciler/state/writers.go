package state

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
)

// Writer is a stream consumer or a refreshable view that was paused for a drain, or is about to be.
type Writer struct {
	Database string `json:"database"`
	Name     string `json:"name"`
	PausedBy string `json:"by"`
}

// Writers are those that must be resumed if their pod does not go after all.
type Writers []Writer

// PausedIn returns those of a pod.
func PausedIn(pod *corev1.Pod) (Writers, error) {
	var writers Writers
	if text := pod.Annotations[PausedKey]; text != "" && json.Unmarshal([]byte(text), &writers) != nil {
		return nil, unreadableAnnotation(PausedKey, "pod", pod)
	}
	return writers, nil
}

// Encode returns the value of PausedKey, or "" if there are none.
func (w Writers) Encode() string {
	if len(w) == 0 {
		return ""
	}
	return encode(w)
}
