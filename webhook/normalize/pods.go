package normalize

import (
	"cmp"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/api/manifest"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/webhook/source"
)

// DefaultImages are of a long-term-support release. A resource keeps the one that it was first given.
var DefaultImages = map[engine.Engine]string{
	engine.ClickHouse: "clickhouse/clickhouse-server:26.3.35.3",
	engine.Keeper:     "clickhouse/clickhouse-keeper:26.3.35.3",
}

// LogContainer is the name of the container that keeps the logs within reach.
const LogContainer = "clickhouse-log"

// LogCommand is what that container runs, unless it is the user's own.
var LogCommand = []string{"/bin/sh", "-c", "trap 'exit 0' TERM; while true; do sleep 3600 & wait $!; done"}

func (n *normalizer) assignPods(positions []normalized.Position) {
	for _, position := range positions {
		template := n.Spec.Pod(n.ref(position, source.PodRef))
		data, log := n.ref(position, source.DataClaimRef), n.ref(position, source.LogClaimRef)
		var written manifest.PodTemplate
		if template != nil {
			written = template.Value
		}
		position.Host.Pod = share(n.pods, &n.form.Pods, strings.Join([]string{written.Name, data, log}, "\x00"),
			func() normalized.Pod {
				n.trace.Pods = append(n.trace.Pods, template)
				return n.pod(&written, data, log)
			})
		if size := cycleSize(written.PodDistribution, position.Cluster); size > 0 && !n.placesAsAltinity(&written) {
			position.Cluster.CycleSize = size
		}
	}
}

func (n *normalizer) pod(written *manifest.PodTemplate, data, log string) normalized.Pod {
	pod := normalized.Pod{
		Template: written.Name,
		Metadata: normalized.Metadata{Labels: written.Metadata.Labels, Annotations: written.Metadata.Annotations},
		Spec:     *written.Spec.DeepCopy(),
		Written: normalized.Hash(struct {
			Spec        corev1.PodSpec
			Zone        manifest.Zone
			Placement   []manifest.Placement
			RestartedAt string
		}{written.Spec, written.Zone, written.PodDistribution, written.Metadata.Annotations[keys.RestartedAt]}),
	}
	spec := &pod.Spec
	pod.Server = n.server(spec)
	if !n.Legacy.PodDefaults {
		n.restrict(&pod, &written.Spec)
	}
	if n.Spec.Claim(log) != nil && n.form.Engine == engine.ClickHouse && !normalized.IsDistroless(pod.Image()) {
		addLogContainer(spec, spec.Containers[pod.Server])
	}
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			containers[i].Env = lastOfEach(containers[i].Env)
		}
	}
	if spec.TerminationGracePeriodSeconds == nil && n.Defaults.GraceSeconds > 0 {
		spec.TerminationGracePeriodSeconds = new(int64(n.Defaults.GraceSeconds))
	}
	if spec.HostNetwork {
		spec.DNSPolicy = cmp.Or(spec.DNSPolicy, corev1.DNSClusterFirstWithHostNet)
	}
	n.position(&pod, written)
	n.mountClaims(&pod, data, log)
	if !n.Legacy.PodDefaults {
		n.makeWritable(&pod)
	}
	traits := n.form.Engine.Traits()
	pod.OwnConfiguration = slices.ContainsFunc(spec.Containers[pod.Server].VolumeMounts,
		func(mount corev1.VolumeMount) bool {
			return slices.Contains([]string{traits.CommonDir, traits.UsersDir, traits.HostDir},
				path.Clean(mount.MountPath)+"/")
		})
	return pod
}

// serverIn returns the index of the container that runs the server, or -1.
func serverIn(spec *corev1.PodSpec, e engine.Engine) int {
	isNamed := func(container corev1.Container) bool { return container.Name == e.Traits().Container }
	if index := slices.IndexFunc(spec.Containers, isNamed); index >= 0 {
		return index
	}
	return slices.IndexFunc(spec.Containers, func(container corev1.Container) bool {
		if e == engine.Keeper {
			return strings.Contains(path.Base(container.Image), "keeper")
		}
		return container.Name != LogContainer
	})
}

// server finds or adds that container, and gives it an image.
func (n *normalizer) server(spec *corev1.PodSpec) int {
	name, index := n.form.Engine.Traits().Container, serverIn(spec, n.form.Engine)
	if index < 0 {
		index, spec.Containers = len(spec.Containers), append(spec.Containers, corev1.Container{Name: name})
	}
	if spec.Containers[index].Image == "" {
		n.form.DefaultImage = cmp.Or(n.Previous.DefaultImage, DefaultImages[n.form.Engine])
		if repository, _, _ := strings.Cut(DefaultImages[n.form.Engine], ":"); n.Legacy.PodDefaults {
			n.form.DefaultImage = repository + ":latest"
		}
		spec.Containers[index].Image = n.form.DefaultImage
	}
	return index
}

// addLogContainer uses the server's image, which the node has pulled anyway.
func addLogContainer(spec *corev1.PodSpec, server corev1.Container) {
	isLog := func(container corev1.Container) bool { return container.Name == LogContainer }
	if slices.ContainsFunc(spec.Containers, isLog) {
		return
	}
	spec.Containers = append(spec.Containers, corev1.Container{
		Name: LogContainer, Image: server.Image, ImagePullPolicy: server.ImagePullPolicy,
		Command:         LogCommand,
		SecurityContext: server.SecurityContext.DeepCopy(),
	})
}

// lastOfEach drops the variables that a later one hides, since a server-side apply refuses repeats.
func lastOfEach(env []corev1.EnvVar) []corev1.EnvVar {
	var kept []corev1.EnvVar
	positions := map[string]int{}
	for _, variable := range env {
		position := share(positions, &kept, variable.Name, func() corev1.EnvVar { return variable })
		kept[position] = variable
	}
	return kept
}
