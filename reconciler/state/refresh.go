package state

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Files identifies all that a server should have loaded.
type Files struct {
	// Common, Host and Users are the markers of its three directories.
	Common, Host, Users string
	// Certificate is a fingerprint. It is empty where there is none, or its Secret cannot be read.
	Certificate string
}

// Digest is short enough for a VolumeRefresh.
func (f Files) Digest() string {
	return fmt.Sprintf("%.8s-%.8s-%s-%.8s", f.Common, f.Host, f.Users, f.Certificate)
}

// MarkerOf returns the marker of a ConfigMap or Secret, or "" for nil.
func MarkerOf(object metav1.Object) string {
	if object == nil {
		return ""
	}
	return object.GetAnnotations()[MarkerKey]
}

// VolumeRefresh is an annotation whose change makes the kubelet refresh a pod's files at once.
type VolumeRefresh struct {
	// Files is the digest of those that the pod was to get.
	Files   string
	Since   time.Time
	Attempt int
}

// RefreshOf returns the last refresh of a pod, or the zero value.
func RefreshOf(pod *corev1.Pod) VolumeRefresh {
	var refresh VolumeRefresh
	if text := pod.Annotations[RefreshKey]; text != "" {
		var millis int64
		// What cannot be read differs from any wanted value, and so is replaced.
		_, _ = fmt.Sscan(text, &refresh.Files, &millis, &refresh.Attempt)
		refresh.Since = time.UnixMilli(millis)
	}
	return refresh
}

// Encode returns the value of RefreshKey.
func (r VolumeRefresh) Encode() string {
	return fmt.Sprint(r.Files, " ", r.Since.UnixMilli(), " ", r.Attempt)
}
