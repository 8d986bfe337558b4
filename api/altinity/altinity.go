// Package altinity recognizes what the Altinity operator has left in a cluster.
package altinity

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/api/status"
)

// FieldManager is the name under which that operator writes.
const FieldManager = "clickhouse-operator"

const (
	// LabelVersion is on most of its objects, and on none of Gatehouse's.
	LabelVersion engine.Label = "object-version"
	// labelRelease is on its own pod.
	labelRelease engine.Label = "chop"
)

// LastWrite returns when it last wrote an object, if the object still says so.
func LastWrite(object metav1.Object) (at time.Time, wrote bool) {
	for _, entry := range object.GetManagedFields() {
		if entry.Manager == FieldManager && entry.Subresource == "" {
			wrote = true
			if entry.Time != nil && entry.Time.After(at) {
				at = entry.Time.Time
			}
		}
	}
	return at, wrote
}

// Holds reports whether a child of a resource has yet to be taken over. The label counts
// too, since a restore from a backup may have dropped the record of who wrote what.
func Holds(e engine.Engine, child metav1.Object) bool {
	if _, wrote := LastWrite(child); wrote {
		return true
	}
	return child.GetAnnotations()[keys.AppliedHash] == "" && child.GetLabels()[e.Label(LabelVersion)] != ""
}

// Release returns the release of that operator which wrote a status, or "" if none did.
func Release(written *status.Status) string {
	if strings.HasPrefix(written.OperatorVersion, status.VersionPrefix) {
		return ""
	}
	return written.OperatorVersion
}

// PodSelectors returns selectors that together match its pod: by the label that it gives
// itself, and by those of its manifests and of its chart.
func PodSelectors() []labels.Selector {
	var selectors []labels.Selector
	for _, text := range []string{
		engine.ClickHouse.Label(labelRelease), "app=clickhouse-operator",
		"app.kubernetes.io/name=altinity-clickhouse-operator",
	} {
		selector, _ := labels.Parse(text) // Each is valid.
		selectors = append(selectors, selector)
	}
	return selectors
}

// IsRunning reports whether a pod that those select is that operator's, and has not ended.
// Gatehouse's reconciler has one of the labels too, for the sake of alert rules.
func IsRunning(pod *corev1.Pod) bool {
	ended := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	return !ended && (pod.Labels[engine.ClickHouse.Label(labelRelease)] != "" ||
		slices.ContainsFunc(pod.Spec.Containers, IsOperator))
}

// IsOperator reports whether a container is that operator's.
func IsOperator(container corev1.Container) bool {
	return strings.HasSuffix(container.Name, "clickhouse-operator") ||
		strings.Contains(container.Image, "altinity/clickhouse-operator")
}
