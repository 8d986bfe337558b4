package normalize

import (
	"cmp"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/api/manifest"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
)

func (n *normalizer) mountClaims(pod *normalized.Pod, data, log string) {
	traits := n.form.Engine.Traits()
	for _, mount := range []corev1.VolumeMount{
		{Name: data, MountPath: traits.DataDir}, {Name: log, MountPath: traits.LogDir},
	} {
		if n.Spec.Claim(mount.Name) != nil {
			render.MountEverywhere(&pod.Spec, mount)
		}
	}
	holdsData := map[string]bool{}
	use := func(name string, data bool) {
		isVolume := slices.ContainsFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool {
			return volume.Name == name
		})
		if template := n.Spec.Claim(name); template != nil && !isVolume && !slices.Contains(pod.Claims, name) {
			pod.Claims = append(pod.Claims, name)
			n.addClaim(&template.Value)
		}
		holdsData[name] = holdsData[name] || data
	}
	for i, container := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
		for _, mount := range container.VolumeMounts {
			use(mount.Name, i == pod.Server && path.Clean(mount.MountPath) != traits.LogDir)
		}
		for _, device := range container.VolumeDevices {
			use(device.Name, true)
		}
	}
	for _, mount := range pod.Spec.Containers[pod.Server].VolumeMounts {
		if !holdsData[mount.Name] && slices.Contains(pod.Claims, mount.Name) {
			pod.LogClaim = mount.Name
		}
	}
}

func (n *normalizer) addClaim(written *manifest.ClaimTemplate) {
	if n.form.Claim(written.Name) != nil {
		return
	}
	policy := cmp.Or(written.ReclaimPolicy, n.Spec.Storage.ReclaimPolicy)
	n.form.Claims = append(n.form.Claims, normalized.Claim{
		Name:          written.Name,
		Provisioner:   cmp.Or(written.Provisioner, n.Spec.Storage.Provisioner, manifest.ByStatefulSet),
		ReclaimPolicy: cmp.Or(policy, manifest.Delete),
		OnDeletion:    cmp.Or(policy, manifest.Retain),
		Metadata:      normalized.Metadata{Labels: written.Metadata.Labels, Annotations: written.Metadata.Annotations},
		Spec:          written.Spec.PersistentVolumeClaimSpec,
	})
}

// retireClaims remembers a Retain that leaves the form, also one that is written in the same edit.
func (n *normalizer) retireClaims() {
	retired := slices.Clone(n.Previous.Policy.RetiredClaims)
	for _, old := range n.Previous.Claims {
		now := n.Spec.Storage.ReclaimPolicy
		if template := n.Spec.Claim(old.Name); template != nil {
			now = cmp.Or(template.Value.ReclaimPolicy, now)
		}
		if old.ReclaimPolicy == manifest.Retain || now == manifest.Retain {
			retired = append(retired, old.Name)
		}
	}
	retired = slices.DeleteFunc(retired, func(name string) bool { return n.form.Claim(name) != nil })
	n.form.Policy.RetiredClaims = slices.Compact(slices.Sorted(slices.Values(retired)))
}
