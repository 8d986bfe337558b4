package kube

import (
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
)

// ClaimKey returns the key of a PVC.
func ClaimKey(name string) Key {
	return Key{Kind: normalized.ClaimKind, Name: name}
}

// ClaimsOf returns the names of the PVCs that a StatefulSet's next pod needs.
func ClaimsOf(set *appsv1.StatefulSet) []string {
	var names []string
	for _, template := range set.Spec.VolumeClaimTemplates {
		names = append(names, template.Name+"-"+PodName(set.Name))
	}
	return append(names, ClaimsIn(&set.Spec.Template.Spec)...)
}

// ClaimsIn returns the names of the PVCs among a pod's volumes.
func ClaimsIn(spec *corev1.PodSpec) []string {
	var names []string
	for _, volume := range spec.Volumes {
		if volume.PersistentVolumeClaim != nil {
			names = append(names, volume.PersistentVolumeClaim.ClaimName)
		}
	}
	return names
}

// MountsConfigMap reports whether a pod has, or would start with, a volume of one ConfigMap alone.
func MountsConfigMap(live Live, name string) bool {
	mounts := func(volume corev1.Volume) bool { return volume.ConfigMap != nil && volume.ConfigMap.Name == name }
	for _, object := range live {
		switch object := object.(type) {
		case *corev1.Pod:
			if slices.ContainsFunc(object.Spec.Volumes, mounts) {
				return true
			}
		case *appsv1.StatefulSet:
			if slices.ContainsFunc(object.Spec.Template.Spec.Volumes, mounts) {
				return true
			}
		}
	}
	return false
}

// Storage is how long the files in a container's directory last.
type Storage int

// The kinds of storage.
const (
	// InContainer is lost whenever the container ends.
	InContainer Storage = iota
	// InPod is lost with the pod.
	InPod
	Lasting
)

// StorageAt goes by the deepest mount of a pod's server that holds a directory.
func StorageAt(pod *corev1.Pod, directory string) Storage {
	var deepest corev1.VolumeMount
	for _, mount := range ServerContainer(pod).VolumeMounts {
		top := strings.TrimSuffix(path.Clean(mount.MountPath), "/") + "/"
		if strings.HasPrefix(path.Clean(directory)+"/", top) && len(mount.MountPath) > len(deepest.MountPath) {
			deepest = mount
		}
	}
	return storageOf(&pod.Spec, deepest)
}

// HasLastingMount reports whether a container can write to a lasting volume, other than at its logs' directory.
func HasLastingMount(spec *corev1.PodSpec, container *corev1.Container, logs string) bool {
	return slices.ContainsFunc(container.VolumeMounts, func(mount corev1.VolumeMount) bool {
		return !mount.ReadOnly && path.Clean(mount.MountPath) != logs && storageOf(spec, mount) == Lasting
	})
}

func storageOf(spec *corev1.PodSpec, mount corev1.VolumeMount) Storage {
	index := slices.IndexFunc(spec.Volumes, func(volume corev1.Volume) bool { return volume.Name == mount.Name })
	switch {
	case mount.Name == "" || index < 0:
		return InContainer
	case normalized.OutlastsPod(spec.Volumes[index].VolumeSource):
		return Lasting
	}
	return InPod
}

// UsesClaim reports whether a pod has the PVC of a name among its volumes.
func UsesClaim(pod *corev1.Pod, name string) bool {
	return slices.Contains(ClaimsIn(&pod.Spec), name)
}
