// Package migration brings the form that an earlier release stored up to the present version.
//
// A form is never derived anew for this, since that would take in changed templates and restart pods.
// No migration changes a host's revision.
package migration

import (
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/api/manifest"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
)

// Written is the resource in which a form is stored. It tells the user's choices from old defaults.
type Written struct {
	Metadata *metav1.ObjectMeta
	Spec     json.RawMessage
}

// Apply changes a form in place. It leaves one of an unknown version as it is.
func Apply(form *normalized.Form, written Written) {
	if form.Version == 1 {
		toVersion2(form, written)
	}
}

func toVersion2(form *normalized.Form, written Written) {
	form.Version = 2
	// Version 1 did not record which entries had been used.
	form.Policy.SpentConsent = form.Policy.AllowDataLoss
	retainUnlessWritten(form, written.Spec)
	dropLeakedAnnotations(form, written.Metadata)
	dropShortGrace(form, written.Spec)
	mendStock(form)
	closeAccess(form)
}

// retainUnlessWritten keeps Delete only where the resource itself says so. One that came from a
// template returns with the next edit.
func retainUnlessWritten(form *normalized.Form, spec json.RawMessage) {
	type policy struct {
		ReclaimPolicy string `json:"reclaimPolicy"`
	}
	type claimTemplate struct {
		policy

		Name string `json:"name"`
		Spec policy `json:"spec"`
	}
	var written struct {
		Defaults struct {
			StorageManagement policy `json:"storageManagement"`
		} `json:"defaults"`
		Templates struct {
			Claims []claimTemplate `json:"volumeClaimTemplates"`
		} `json:"templates"`
	}
	_ = json.Unmarshal(spec, &written) // What cannot be read does not say Delete.

	for i := range form.Claims {
		claim := &form.Claims[i]
		// The form has Delete only if no policy that counts says otherwise.
		stated := written.Defaults.StorageManagement.ReclaimPolicy != "" ||
			slices.ContainsFunc(written.Templates.Claims, func(own claimTemplate) bool {
				return own.Name == claim.Name && own.ReclaimPolicy+own.Spec.ReclaimPolicy != ""
			})
		if !stated {
			claim.OnDeletion = manifest.Retain
		}
	}
}

// dropLeakedAnnotations leaves the metrics only what is known to be a label.
func dropLeakedAnnotations(form *normalized.Form, resource *metav1.ObjectMeta) {
	delete(form.Metadata.Annotations, keys.ChangeCause)
	for key := range form.Metrics.Labels {
		value, isLabel := resource.Labels[key]
		if !isLabel {
			value, isLabel = form.Metadata.Labels[key]
		}
		form.Metrics.Labels[key] = value
		if !isLabel {
			delete(form.Metrics.Labels, key)
		}
	}
}

// dropShortGrace takes out version 1's default, which would kill a server that still waits for its queries.
// The same value from a template returns with the next edit.
func dropShortGrace(form *normalized.Form, spec json.RawMessage) {
	var written struct {
		Templates struct {
			Pods []struct {
				Name string `json:"name"`
				Spec struct {
					Grace *int64 `json:"terminationGracePeriodSeconds"`
				} `json:"spec"`
			} `json:"podTemplates"`
		} `json:"templates"`
	}
	_ = json.Unmarshal(spec, &written) // What cannot be read states no grace period.
	stated := map[string]bool{}
	for _, template := range written.Templates.Pods {
		stated[template.Name] = template.Spec.Grace != nil
	}
	const formerDefault = 30
	for i, pod := range form.Pods {
		grace := ptr.Deref(pod.Spec.TerminationGracePeriodSeconds, 0)
		if form.Engine == engine.ClickHouse && grace == formerDefault && !stated[pod.Template] {
			form.Pods[i].Spec.TerminationGracePeriodSeconds = nil
		}
	}
}
