package peering

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
)

// server is the container of a host's pod, or of its next one.
type server struct {
	host *topology.Host
	live *corev1.Container
	// written is as the form has it. A removed host gets that of the first pod.
	written *corev1.Container
}

// liveServers returns those that read the shared files, and whose pods follow the form or will go.
func liveServers(snapshot *topology.Snapshot) []server {
	hosts := snapshot.All()
	if snapshot.KeepsStatefulSets() {
		hosts = snapshot.Hosts
	}
	var servers []server
	for _, host := range hosts {
		pod := &snapshot.Form.Pods[0]
		if !host.IsRemoved() {
			pod = &snapshot.Form.Pods[host.Position.Host.Pod]
		}
		written := &pod.Spec.Containers[pod.Server]
		if host.Pod != nil {
			servers = append(servers, server{host, serverIn(&host.Pod.Spec, written), written})
		}
		if host.StatefulSet != nil {
			servers = append(servers, server{host, serverIn(&host.StatefulSet.Spec.Template.Spec, written), written})
		}
	}
	return servers
}

// serverIn finds the server among containers that a mesh may have added to, or an edit renamed.
func serverIn(spec *corev1.PodSpec, written *corev1.Container) *corev1.Container {
	index := slices.IndexFunc(spec.Containers, func(container corev1.Container) bool {
		return hasVariable(&container, render.ClusterSecretVariable)
	})
	if index < 0 {
		index = slices.IndexFunc(spec.Containers, func(container corev1.Container) bool {
			return container.Name == written.Name
		})
	}
	return &spec.Containers[max(index, 0)]
}

func hasVariable(container *corev1.Container, name string) bool {
	return slices.ContainsFunc(container.Env, func(variable corev1.EnvVar) bool { return variable.Name == name })
}

// hasOtherSource reports whether the server has a variable from another Secret than its next pod will.
func (s server) hasOtherSource(wanted normalized.SecretEnv) bool {
	fromWanted := slices.ContainsFunc(s.live.Env, func(variable corev1.EnvVar) bool {
		if variable.Name != wanted.Variable || variable.ValueFrom == nil || variable.ValueFrom.SecretKeyRef == nil {
			return false
		}
		source := variable.ValueFrom.SecretKeyRef
		return source.Name == wanted.Name && source.Key == wanted.Key
	})
	return !fromWanted && !hasVariable(s.written, wanted.Variable)
}
