package normalized

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/api/manifest"
)

// Pod is a pod template with its image, placement and claim mounts resolved.
type Pod struct {
	// Template is the name of the written template, if there is one.
	Template string         `json:"template,omitempty"`
	Metadata Metadata       `json:"metadata,omitzero"`
	Spec     corev1.PodSpec `json:"spec"`
	// Server is the index of the container that runs the server.
	Server int `json:"server,omitempty"`
	// Claims are the names of the entries of Form.Claims that the pod mounts.
	Claims []string `json:"claims,omitempty"`
	// LogClaim is the one of them that holds only logs, if any.
	LogClaim string `json:"logClaim,omitempty"`
	// ScopeLabels says that the pod's placement needs the labels with its position.
	ScopeLabels bool `json:"scopeLabels,omitempty"`
	// OwnConfiguration says that a mount of the user's hides one of our directories.
	OwnConfiguration bool `json:"ownConfiguration,omitempty"`
	// Written identifies the template as the user wrote it, without any default.
	Written string `json:"written"`
}

// Image returns the server's image.
func (p *Pod) Image() string {
	return p.Spec.Containers[p.Server].Image
}

// ImageTag returns the tag of an image, or "" if it has none.
func ImageTag(image string) string {
	name, _, _ := strings.Cut(image, "@")
	_, tag, _ := strings.Cut(name[strings.LastIndex(name, "/")+1:], ":")
	return tag
}

// DataClaims returns the names of the pod's claims that hold more than logs.
func (p *Pod) DataClaims() []string {
	var names []string
	for _, name := range p.Claims {
		if name != p.LogClaim {
			names = append(names, name)
		}
	}
	return names
}

// Claim is a claim template with its effective policies.
type Claim struct {
	Name        string               `json:"name"`
	Provisioner manifest.Provisioner `json:"provisioner"`
	// ReclaimPolicy applies when a host stops using the claim.
	ReclaimPolicy manifest.ReclaimPolicy `json:"reclaimPolicy"`
	// OnDeletion applies when the whole resource is deleted.
	OnDeletion manifest.ReclaimPolicy           `json:"onDeletion"`
	Metadata   Metadata                         `json:"metadata,omitzero"`
	Spec       corev1.PersistentVolumeClaimSpec `json:"spec"`
}

// Claim returns the claim template of that name, or nil.
func (f *Form) Claim(name string) *Claim {
	for i := range f.Claims {
		if f.Claims[i].Name == name {
			return &f.Claims[i]
		}
	}
	return nil
}

// ClaimKind is the entry of Policy.Keep for claims.
const ClaimKind = "PersistentVolumeClaim"

// Retains reports whether the claims of a template outlive their use. The fallback
// is the policy of a template that the form no longer has.
func (f *Form) Retains(template string, fallback manifest.ReclaimPolicy) bool {
	if claim := f.Claim(template); claim != nil {
		fallback = claim.ReclaimPolicy
	}
	return fallback != manifest.Delete || slices.Contains(f.Policy.RetiredClaims, template) ||
		slices.Contains(f.Policy.Keep, ClaimKind)
}

// DeletesWithResource reports whether the claims of a template go when the resource does.
func (f *Form) DeletesWithResource(template string) bool {
	claim := f.Claim(template)
	return claim != nil && claim.OnDeletion == manifest.Delete && f.Hold == nil &&
		!slices.Contains(f.Policy.Keep, ClaimKind)
}

// ServiceTemplate is a Service without its name and the selector of its place.
type ServiceTemplate struct {
	Metadata   Metadata `json:"metadata,omitzero"`
	Finalizers []string `json:"finalizers,omitempty"`
	// Spec has no ports where the Service is to have all those of its one host.
	Spec corev1.ServiceSpec `json:"spec"`
}

// OutlastsPod reports whether what a server writes to a volume is there for its next pod.
func OutlastsPod(source corev1.VolumeSource) bool {
	holdsFiles := source.ConfigMap != nil || source.Secret != nil || source.Projected != nil ||
		source.DownwardAPI != nil || source.Image != nil
	return source != corev1.VolumeSource{} && source.EmptyDir == nil && source.Ephemeral == nil && !holdsFiles
}
