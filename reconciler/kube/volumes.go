package kube

import (
	"slices"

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
	for _, volume := range set.Spec.Template.Spec.Volumes {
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
