package validate

import (
	"net/netip"
	"path"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/webhook/decode"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
	"github.com/gatehouse-operator/gatehouse/webhook/source"
)

// podPath returns where a pod's spec was written, or would be.
func (s subject) podPath(index int) finding.Path {
	if template := s.trace.Pods[index]; template != nil {
		return template.Path.Child("spec")
	}
	return s.spec.Root.Child("templates", "podTemplates")
}

func pods(s subject) {
	checked := map[int]bool{}
	for _, host := range s.distinctHosts() {
		index, rendered := host.Host.Pod, &host.StatefulSet.Spec.Template.Spec
		pod, at := &s.form.Pods[index], s.podPath(index)
		if !checked[index] {
			checked[index] = true
			s.podSpec(&pod.Spec, at)
			s.affinity(rendered, at)
		}
		s.mountedVolumes(rendered, pod.Claims, at)
		if server := at.Child("containers").Index(pod.Server); !s.Has(finding.BadPorts) && !s.Covers(server.Child("ports")) {
			s.containerPorts(rendered.Containers[pod.Server].Ports, rendered.HostNetwork, server.Child("ports"))
		}
	}
}

func (s subject) podSpec(spec *corev1.PodSpec, at finding.Path) {
	names := map[string]bool{}
	eachContainer(spec, at, func(container *corev1.Container, at finding.Path) {
		s.uniqueName(names, container.Name, at, "container")
		s.container(container, spec.HostNetwork, at)
	})
	clear(names)
	for i := range spec.Volumes {
		s.uniqueName(names, spec.Volumes[i].Name, at.Child("volumes").Index(i), "volume")
		s.volume(&spec.Volumes[i], at.Child("volumes").Index(i))
	}
	if spec.ActiveDeadlineSeconds != nil {
		s.Add(finding.BadPod, at.Child("activeDeadlineSeconds"), "is not allowed in a StatefulSet")
	}
	if len(spec.EphemeralContainers) > 0 {
		s.Add(finding.BadPod, at.Child("ephemeralContainers"), "is not allowed in a template")
	}
	if spec.DNSPolicy == corev1.DNSNone && spec.DNSConfig == nil {
		s.missing(finding.BadPod, at, "dnsConfig")
	}
	for _, field := range [][2]string{{"serviceAccountName", spec.ServiceAccountName}, {"priorityClassName", spec.PriorityClassName}} {
		if field[1] != "" {
			s.check(finding.BadPod, at.Child(field[0]), field[1], validation.IsDNS1123Subdomain)
		}
	}
	if spec.Hostname != "" || spec.Subdomain != "" {
		s.Add(finding.NoEffect, at, "hostname and subdomain have no effect: the StatefulSet sets them")
	}
	s.hostAliases(spec.HostAliases, at.Child("hostAliases"))
	s.scheduling(spec, at)
}

func eachContainer(spec *corev1.PodSpec, at finding.Path, visit func(*corev1.Container, finding.Path)) {
	for i := range spec.Containers {
		visit(&spec.Containers[i], at.Child("containers").Index(i))
	}
	for i := range spec.InitContainers {
		visit(&spec.InitContainers[i], at.Child("initContainers").Index(i))
	}
}

func (s subject) uniqueName(taken map[string]bool, name string, at finding.Path, noun string) {
	switch {
	case name == "":
		s.missing(finding.BadPod, at, "name")
	case taken[name]:
		s.Add(finding.BadPod, at.Child("name"), "another %s is also named %s", noun, finding.Quote(name))
	default:
		s.check(finding.BadPod, at.Child("name"), name, validation.IsDNS1123Label)
	}
	taken[name] = true
}

func (s subject) hostAliases(aliases []corev1.HostAlias, at finding.Path) {
	seen := map[string]bool{}
	for i, alias := range aliases {
		if _, err := netip.ParseAddr(alias.IP); err != nil {
			s.Add(finding.BadPod, at.Index(i).Child("ip"), "%s is not an address", finding.Quote(alias.IP))
		} else if seen[alias.IP] {
			s.Add(finding.BadPod, at.Index(i).Child("ip"), "%s is listed twice", alias.IP).Fix("put its hostnames in one entry")
		}
		seen[alias.IP] = true
	}
}

// chosen returns the keys that are set in a struct of alternatives.
func chosen[T any](alternatives T) []string {
	value := reflect.ValueOf(alternatives)
	fields := decode.Fields(value.Type())
	return slices.DeleteFunc(slices.Clone(fields.Names), func(name string) bool {
		field := value.FieldByIndex(fields.Field(name).Index)
		return field.Kind() != reflect.Pointer || field.IsNil()
	})
}

// exactlyOne checks a struct of alternatives.
func (s subject) exactlyOne(set []string, at finding.Path, example string) {
	if len(set) > 1 {
		s.Add(finding.BadPod, at, "has %s, but can have only one of them", strings.Join(set, " and "))
	} else if len(set) == 0 && s.form != nil && !s.Covers(at) {
		s.Add(finding.BadPod, at, "needs a key such as %s", example)
	}
}

func (s subject) volume(volume *corev1.Volume, at finding.Path) {
	if set := chosen(volume.VolumeSource); len(set) > 1 {
		s.exactlyOne(set, at, "")
	}
	switch {
	case volume.ConfigMap != nil && volume.ConfigMap.Name == "":
		s.missing(finding.BadPod, at, "configMap", "name")
	case volume.Secret != nil && volume.Secret.SecretName == "":
		s.missing(finding.BadPod, at, "secret", "secretName")
	case volume.HostPath != nil && volume.HostPath.Path == "":
		s.missing(finding.BadPod, at, "hostPath", "path")
	case volume.PersistentVolumeClaim != nil && volume.PersistentVolumeClaim.ClaimName == "":
		s.missing(finding.BadPod, at, "persistentVolumeClaim", "claimName")
	case volume.ConfigMap != nil:
		s.fileMode(volume.ConfigMap.DefaultMode, at.Child("configMap", "defaultMode"))
	case volume.Secret != nil:
		s.fileMode(volume.Secret.DefaultMode, at.Child("secret", "defaultMode"))
	}
}

func (s subject) fileMode(mode *int32, at finding.Path) {
	if mode != nil && (*mode < 0 || *mode > 0o777) {
		s.Add(finding.BadPod, at, "%d is not a file mode", *mode).Fix("write an octal number with its leading 0, such as 0644")
	}
}

func (s subject) mountedVolumes(spec *corev1.PodSpec, claims []string, at finding.Path) {
	if s.Covers(at.Child("volumes")) {
		return
	}
	_, offered := s.templateNames(source.DataClaimRef)
	names := slices.Clone(claims)
	for _, volume := range spec.Volumes {
		names = append(names, volume.Name)
	}
	eachContainer(spec, at, func(container *corev1.Container, at finding.Path) {
		for i, mount := range container.VolumeMounts {
			if mount.Name != "" && !slices.Contains(names, mount.Name) {
				found := s.Add(finding.BadPod, at.Child("volumeMounts").Index(i).Child("name"),
					"%s is neither a volume of the pod nor in spec.templates.volumeClaimTemplates", finding.Quote(mount.Name))
				if near := finding.Nearest(mount.Name, slices.Concat(offered, names)); near != "" {
					found.Fix("did you mean %q?", near)
				}
			}
		}
	})
}

func serverContainers(s subject) {
	want := s.form.Engine.Traits().Container
	for i, pod := range s.form.Pods {
		template, server := s.trace.Pods[i], pod.Spec.Containers[pod.Server]
		if template == nil || server.Name == want {
			if template != nil && s.form.Engine == engine.Keeper && len(template.Value.Spec.Containers) > 0 && pod.Server == len(template.Value.Spec.Containers) {
				s.Add(finding.DoubtfulPod, s.podPath(i).Child("containers"), "has no container named %s, so a default one is added", want)
			}
			continue
		}
		if s.form.Engine == engine.Keeper || !strings.Contains(server.Image, "clickhouse") {
			s.Add(finding.DoubtfulPod, s.podPath(i).Child("containers").Index(pod.Server), "is taken to run the server, since no container is named %s", want)
		}
	}
}

func floatingImages(s subject) {
	for i, pod := range s.form.Pods {
		image := pod.Image()
		if tag := normalized.ImageTag(image); !strings.Contains(image, "@") && !strings.ContainsAny(tag, "0123456789") {
			s.Add(finding.FloatingImage, s.podPath(i).Child("containers").Index(pod.Server).Child("image"),
				"%s follows the latest release, so any restart may upgrade the database", finding.Quote(image)).Fix("pin a version")
		}
	}
}

// storage looks at what is really mounted at the data directory.
func storage(s subject) {
	dataDir, checked := s.form.Engine.Traits().DataDir, map[int]bool{}
	for _, host := range s.objects.Hosts {
		if checked[host.Host.Pod] || s.Has(finding.UnknownTemplate) {
			continue
		}
		checked[host.Host.Pod] = true
		pod := &s.form.Pods[host.Host.Pod]
		ref := source.Ref(source.DataClaimRef, s.trace.Hosts[host.InResource].Levels...)
		mounts := pod.Spec.Containers[pod.Server].VolumeMounts
		atData := slices.IndexFunc(mounts, func(mount corev1.VolumeMount) bool {
			return strings.HasPrefix(dataDir+"/", path.Clean(mount.MountPath)+"/")
		})
		switch {
		case ref.Value != "" && !slices.Contains(pod.Claims, ref.Value):
			s.Add(finding.DoubtfulPod, ref.Path, "has no effect: the pod has a volume of its own with that name, or at %s", dataDir)
		case atData >= 0 && !isEmptyDir(&pod.Spec, mounts[atData].Name):
		case len(pod.DataClaims()) > 0:
			s.Add(finding.NoStorage, s.podPath(host.Host.Pod), "no claim is mounted at %s, so what the server keeps there is lost with the pod", dataDir)
		default:
			s.Add(finding.NoStorage, s.spec.Root.Child("defaults", "templates", string(source.DataClaimRef)),
				"is not set, so the data of hosts without a claim is lost whenever their pod is replaced")
		}
	}
}

func isEmptyDir(spec *corev1.PodSpec, name string) bool {
	return slices.ContainsFunc(spec.Volumes, func(volume corev1.Volume) bool {
		return volume.Name == name && (volume.EmptyDir != nil || volume.Ephemeral != nil || len(chosen(volume.VolumeSource)) == 0)
	})
}
