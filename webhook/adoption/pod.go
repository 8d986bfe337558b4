package adoption

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
	"github.com/gatehouse-operator/gatehouse/webhook/normalize"
)

// podDifferences compares what the user asked of a host's pod with a live template, by meaning.
func podDifferences(form *normalized.Form, position normalized.Position, live, wanted *corev1.PodSpec) []string {
	if written := &form.Pods[position.Host.Pod].Spec; render.IsSpread(written) && render.IsSpread(live) {
		wanted = wanted.DeepCopy()
		wanted.Affinity.PodAntiAffinity = nil
	}
	return differing(intent(form, position, live), intent(form, position, wanted),
		func(path string, live, wanted []string) bool {
			// The API server chooses by the image's tag.
			return strings.HasSuffix(path, ".imagePullPolicy") && len(wanted) == 0 &&
				!slices.Contains(live, string(corev1.PullNever))
		})
}

// altinityGrace is that operator's default, in seconds. It ends before a server has waited for its queries.
const altinityGrace = 30

// operatorsVariable matches what an operator adds for its own purposes. The reconciler reads passwords itself.
var operatorsVariable = regexp.MustCompile(
	`^(CLICKHOUSE_SKIP_USER_SETUP|CLICKHOUSE_DATA_DIR|GATEHOUSE_.*|CONFIGURATION_USERS_.*PASSWORD.*)$`)

// intent returns the fields of a pod, less what either operator adds of its own accord.
func intent(form *normalized.Form, position normalized.Position, rendered *corev1.PodSpec) map[string][]string {
	pod, spec := &form.Pods[position.Host.Pod], rendered.DeepCopy()
	written := pod.Spec.Containers[pod.Server]
	isAdded := func(volume string) bool { return volume == form.UsersObject() || volume == render.ClientVolume }
	spec.Volumes = slices.DeleteFunc(spec.Volumes, func(volume corev1.Volume) bool {
		configuration := volume.Name == form.Common.ConfigMap || volume.Name == position.Host.ConfigMap
		return configuration || isAdded(volume.Name) || slices.Contains(pod.Claims, volume.Name)
	})
	spec.HostAliases = slices.DeleteFunc(spec.HostAliases, func(alias corev1.HostAlias) bool {
		return alias.IP == "127.0.0.1" || alias.IP == render.MeshAddress
	})
	grace := ptr.Deref(spec.TerminationGracePeriodSeconds, 0)
	if pod.Spec.TerminationGracePeriodSeconds == nil && (grace == altinityGrace || grace == render.GraceSeconds) {
		spec.TerminationGracePeriodSeconds = nil
	}
	if spec.ServiceAccountName == "" {
		spec.ServiceAccountName = spec.DeprecatedServiceAccount
	}
	spec.DeprecatedServiceAccount = ""
	ownLogContainer := slices.ContainsFunc(pod.Spec.Containers, func(container corev1.Container) bool {
		return container.Name == normalize.LogContainer && slices.Equal(container.Command, normalize.LogCommand)
	})
	spec.Containers = slices.DeleteFunc(spec.Containers, func(container corev1.Container) bool {
		return ownLogContainer && container.Name == normalize.LogContainer
	})
	for i := range spec.Containers {
		container := &spec.Containers[i]
		container.VolumeMounts = slices.DeleteFunc(container.VolumeMounts, func(mount corev1.VolumeMount) bool {
			return isAdded(mount.Name)
		})
		if container.Name == written.Name {
			withoutAdditions(container, &written, form.Troubleshoot)
			container.Ports = slices.DeleteFunc(container.Ports, func(port corev1.ContainerPort) bool {
				return isSpare(form, position, port)
			})
		}
	}
	fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(spec) // It has only plain types.
	leaves := map[string][]string{}
	flatten(leaves, "", "", fields)
	return leaves
}

func withoutAdditions(server, written *corev1.Container, troubleshoot bool) {
	for probe, own := range map[**corev1.Probe]*corev1.Probe{
		&server.StartupProbe:   written.StartupProbe,
		&server.LivenessProbe:  written.LivenessProbe,
		&server.ReadinessProbe: written.ReadinessProbe,
	} {
		if own == nil || troubleshoot {
			*probe = nil
		}
	}
	if troubleshoot {
		server.Command, server.Args = nil, nil
	}
	server.Env = slices.DeleteFunc(server.Env, func(variable corev1.EnvVar) bool {
		return operatorsVariable.MatchString(variable.Name) &&
			!slices.ContainsFunc(written.Env, func(own corev1.EnvVar) bool { return own.Name == variable.Name })
	})
}

// isSpare reports whether a port has one of the engine's names, but is closed, or listed under another name too.
func isSpare(form *normalized.Form, position normalized.Position, port corev1.ContainerPort) bool {
	named := func(known engine.Port) bool { return string(known.Name) == port.Name }
	return slices.ContainsFunc(form.Engine.Traits().Ports, named) &&
		!slices.ContainsFunc(render.ServerPorts(form, position.Host), func(own corev1.ContainerPort) bool {
			return own.Name == port.Name
		})
}

// apiDefaults holds, by the name of a field, the value that the API server gives it.
var apiDefaults = map[string]string{
	"protocol":                 "TCP",
	"scheme":                   "HTTP",
	"dnsPolicy":                "ClusterFirst",
	"restartPolicy":            "Always",
	"schedulerName":            "default-scheduler",
	"terminationMessagePath":   "/dev/termination-log",
	"terminationMessagePolicy": "File",
	"enableServiceLinks":       "true",
	"timeoutSeconds":           "1",
	"periodSeconds":            "10",
	"successThreshold":         "1",
	"failureThreshold":         "3",
	"defaultMode":              "420",
	"expirationSeconds":        "3600",
	"apiVersion":               "v1",
	"divisor":                  "0",
	"volumeMode":               "Filesystem",
	"path":                     "/",
}

// flatten names the items of a list by what identifies them, since some are in a random order.
// A later item hides an earlier one of the same name.
func flatten(into map[string][]string, at, field string, value any) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for key, child := range value {
			flatten(into, strings.TrimPrefix(at+"."+key, "."), key, child)
		}
	case []any:
		items := map[string]any{}
		for i, item := range value {
			fields, _ := item.(map[string]any)
			name := fmt.Sprint(i)
			for _, key := range []string{"name", "containerPort", "mountPath"} {
				if fields[key] != nil {
					name = strings.TrimSuffix(fmt.Sprint(fields[key]), "/")
				}
			}
			delete(fields, "mountPath")
			if field == "ports" {
				delete(fields, "name")
			}
			items[name] = item
		}
		for name, item := range items {
			flatten(into, at+"["+name+"]", "", item)
		}
	default:
		if text := fmt.Sprint(value); text != apiDefaults[field] && text != "" {
			into[at] = []string{text}
		}
	}
}
