package render

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// GraceSeconds covers the wait for queries that the stock files set, and then the shutdown of the tables.
const GraceSeconds = 120

// PodTemplate renders a host's pod. What it adds follows what the user wrote, so an
// index into a list of the written template is also one into the result.
func PodTemplate(form *normalized.Form, position normalized.Position) corev1.PodTemplateSpec {
	pod := &form.Pods[position.Host.Pod]
	spec := pod.Spec.DeepCopy()
	if spec.Affinity != nil || spec.TopologySpreadConstraints != nil {
		expandPlacement(spec, form.Macros(position))
	}
	if IsSpread(&pod.Spec) {
		spread(spec, form, position)
	}
	// A server must recognize its own name before DNS knows it.
	alias(spec, "127.0.0.1", position.Host.Service.Name)
	mountConfiguration(spec, form, position.Host)
	for _, name := range pod.Claims {
		if !isMadeByStatefulSet(form, form.Claim(name)) {
			source := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: position.Host.ClaimName(name)}
			spec.Volumes = append(spec.Volumes, corev1.Volume{
				Name: name, VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: source},
			})
		}
	}
	if form.Engine == engine.ClickHouse {
		guardOwnPod(spec, form)
		spec.TerminationGracePeriodSeconds = cmp.Or(spec.TerminationGracePeriodSeconds, new(int64(GraceSeconds)))
	}
	completeServer(&spec.Containers[pod.Server], form, position.Host)
	if secret := form.TLSSecret(position.Host); secret != "" {
		mountCertificate(spec, &spec.Containers[pod.Server], secret)
	}
	return corev1.PodTemplateSpec{ObjectMeta: podMeta(form, position), Spec: *spec}
}

func podMeta(form *normalized.Form, position normalized.Position) metav1.ObjectMeta {
	meta := objectMeta(form, position, "", form.Metadata, form.Pods[position.Host.Pod].Metadata)
	meta.Namespace = ""
	delete(meta.Labels, keys.Role)
	delete(meta.Labels, form.Engine.Label(engine.LabelReady))
	if form.Pods[position.Host.Pod].Metadata.Annotations[keys.RestartedAt] == "" {
		// The revision has the resource's. In a template, the key is left to kubectl rollout restart.
		delete(meta.Annotations, keys.RestartedAt)
	}
	meta.Annotations[state.DeclaredKeysKey] = strings.Join(slices.Sorted(maps.Keys(meta.Labels)), ",") +
		";" + strings.Join(slices.Sorted(maps.Keys(meta.Annotations)), ",")
	meta.Labels[form.Engine.Label(engine.LabelReady)] = engine.Ready
	meta.Annotations[keys.Revision] = form.PodRevision(position)
	meta.Annotations[state.EndpointKey] = NextEndpoint(form, position).Encode()
	return meta
}

// DeclaredKeys returns the keys of a live pod's labels and annotations that came from its resource.
func DeclaredKeys(pod *corev1.Pod) (labels, annotations []string) {
	labelList, annotationList, _ := strings.Cut(pod.Annotations[state.DeclaredKeysKey], ";")
	comma := func(r rune) bool { return r == ',' }
	return strings.FieldsFunc(labelList, comma), strings.FieldsFunc(annotationList, comma)
}

func alias(spec *corev1.PodSpec, ip, hostname string) {
	for i, alias := range spec.HostAliases {
		if alias.IP == ip {
			spec.HostAliases[i].Hostnames = append([]string{hostname}, alias.Hostnames...)
			return
		}
	}
	spec.HostAliases = append(spec.HostAliases, corev1.HostAlias{IP: ip, Hostnames: []string{hostname}})
}

const (
	// MeshAddress is the one from which the proxies of Istio and Kuma pass connections on.
	MeshAddress = "127.0.0.6"
	// ClientVolume is the name of the volume from which clickhouse-client has default's generated password.
	ClientVolume = "gatehouse-client"
)

// guardOwnPod gives a pod what normalized.OwnPod needs, whether or not that is in use yet.
func guardOwnPod(spec *corev1.PodSpec, form *normalized.Form) {
	// Some resolvers call all of 127/8 localhost.
	alias(spec, MeshAddress, "mesh-proxy")
	if !slices.ContainsFunc(form.Pods, form.SharesLoopback) {
		return
	}
	spec.Volumes = append(spec.Volumes, corev1.Volume{Name: ClientVolume, VolumeSource: corev1.VolumeSource{
		Secret: &corev1.SecretVolumeSource{
			SecretName: form.CredentialsSecret(), Items: []corev1.KeyToPath{{Key: clientFileKey, Path: clientFileKey}},
		},
	}})
	MountEverywhere(spec, corev1.VolumeMount{
		Name: ClientVolume, MountPath: "/etc/clickhouse-client/conf.d/", ReadOnly: true,
	})
}

func mountConfiguration(spec *corev1.PodSpec, form *normalized.Form, host *normalized.Host) {
	traits := form.Engine.Traits()
	mount(spec, corev1.VolumeMount{Name: form.Common.ConfigMap, MountPath: traits.CommonDir},
		directorySource(form.Common.ConfigMap))
	if name := form.Access.Secret; name != "" {
		mount(spec, corev1.VolumeMount{Name: name, MountPath: traits.UsersDir}, usersSource(name))
	}
	mount(spec, corev1.VolumeMount{Name: host.ConfigMap, MountPath: traits.HostDir}, directorySource(host.ConfigMap))
	for _, file := range form.SecretMounts(host) {
		source := &corev1.SecretVolumeSource{
			SecretName: file.Name, Items: []corev1.KeyToPath{{Key: file.Key, Path: file.Key}},
		}
		mount(spec, corev1.VolumeMount{Name: file.Volume, MountPath: file.Dir, ReadOnly: true},
			corev1.VolumeSource{Secret: source})
	}
}

// directorySource lays the Secret of a name, if there is one, over the ConfigMap of that name.
func directorySource(name string) corev1.VolumeSource {
	object := corev1.LocalObjectReference{Name: name}
	return corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{
		{ConfigMap: &corev1.ConfigMapProjection{LocalObjectReference: object}},
		{Secret: &corev1.SecretProjection{LocalObjectReference: object, Optional: new(true)}},
	}}}
}

// usersSource lays another file over the credentials that are kept beside the users, which no container is to read.
func usersSource(name string) corev1.VolumeSource {
	cover := corev1.DownwardAPIVolumeFile{
		Path: credentialsKey, FieldRef: &corev1.ObjectFieldSelector{APIVersion: "v1", FieldPath: "metadata.name"},
	}
	return corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{
		{Secret: &corev1.SecretProjection{LocalObjectReference: corev1.LocalObjectReference{Name: name}}},
		{DownwardAPI: &corev1.DownwardAPIProjection{Items: []corev1.DownwardAPIVolumeFile{cover}}},
	}}}
}

// Mounted returns the names of the ConfigMap and the Secret that a volume may have its files from.
func Mounted(volume corev1.Volume) (configMap, secret string) {
	switch {
	case volume.ConfigMap != nil:
		return volume.ConfigMap.Name, ""
	case volume.Secret != nil:
		return "", volume.Secret.SecretName
	case volume.Projected == nil:
		return "", ""
	}
	for _, source := range volume.Projected.Sources {
		if source.ConfigMap != nil {
			configMap = source.ConfigMap.Name
		}
		if source.Secret != nil {
			secret = source.Secret.Name
		}
	}
	return configMap, secret
}

func mount(spec *corev1.PodSpec, at corev1.VolumeMount, source corev1.VolumeSource) {
	if !slices.ContainsFunc(spec.Volumes, func(volume corev1.Volume) bool { return volume.Name == at.Name }) {
		spec.Volumes = append(spec.Volumes, corev1.Volume{Name: at.Name, VolumeSource: source})
	}
	MountEverywhere(spec, at)
}

// MountEverywhere adds a mount to each regular container that has neither its volume nor its path.
func MountEverywhere(spec *corev1.PodSpec, at corev1.VolumeMount) {
	taken := func(own corev1.VolumeMount) bool {
		return own.Name == at.Name || path.Clean(own.MountPath) == path.Clean(at.MountPath)
	}
	for i := range spec.Containers {
		if container := &spec.Containers[i]; !slices.ContainsFunc(container.VolumeMounts, taken) {
			container.VolumeMounts = append(container.VolumeMounts, at)
		}
	}
}
