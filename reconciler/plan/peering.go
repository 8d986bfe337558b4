package plan

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
)

// steerPeering brings in the ways in which hosts prove themselves, all at once and only when every
// pod can follow. A server that sends a secret is refused by one that has none.
func (c *Course) steerPeering() {
	peering := &c.Roster.Peering
	var outdated []string
	lacking, replaced := sets.New[string](), sets.New[string]()
	wanted := c.sharedVariables()
	for _, h := range c.peers() {
		for _, spec := range h.podSpecs() {
			server := c.serverIn(spec, h)
			if !hasVariable(server, render.ClusterSecretVariable) {
				lacking.Insert(render.ClusterSecretVariable)
				outdated = append(outdated, h.name)
			}
			for _, variable := range wanted {
				if !hasVariable(server, variable.Variable) {
					lacking.Insert(variable.Variable)
				} else if c.hasOtherSource(h, server, variable) {
					replaced.Insert(variable.Variable)
				}
			}
		}
	}
	if len(outdated) == 0 {
		// Without a stand-in, a value that some hosts share is better than none.
		lacking = lacking.Union(replaced)
	}
	if lacking.Len() > 0 {
		peering.Lacking = sets.List(lacking)
	}
	peering.Release = c.oldestRelease()
	peering.Default = c.defaultUse(*peering)
	c.noteWaitForCredentials(slices.Compact(outdated))
}

// oldestRelease goes by the tags of the live images, and by the servers' own word where there is no tag.
// It is empty if the form tells as much.
func (c *Course) oldestRelease() string {
	var oldest *version.Version
	untold := false
	for _, h := range c.peers() {
		for _, spec := range h.podSpecs() {
			release := normalized.ImageRelease(c.serverIn(spec, h).Image)
			if release == nil && h.pod != nil {
				release, _ = version.ParseGeneric(c.Known.Servers[h.pod.Name].Version) // It is nil until the server has answered.
			}
			oldest, untold = normalized.Older(oldest, release), untold || release == nil
		}
	}
	if c.was != nil && untold {
		earlier, _ := version.ParseGeneric(c.was.Peering.Release) // It is nil for the empty string.
		oldest = normalized.Older(oldest, earlier)
	}
	if written := c.Form.OldestRelease(); oldest == nil || written != nil && !oldest.LessThan(written) {
		return ""
	}
	return oldest.String()
}

// peers returns the hosts that read the shared files, and whose pods follow the form or will go.
func (c *Course) peers() []*host {
	if slices.Contains(c.Form.Policy.Keep, "StatefulSet") {
		return c.hosts
	}
	return slices.Concat(c.hosts, c.leavers)
}

// sharedVariables returns the written values that the shared files give all hosts to prove themselves with.
func (c *Course) sharedVariables() []normalized.SecretEnv {
	var variables []normalized.SecretEnv
	for _, cluster := range c.Form.Clusters {
		if cluster.Secret != nil && cluster.Secret.From != nil {
			variables = append(variables, *cluster.Secret.From)
		}
	}
	for _, setting := range c.Form.Common.Settings {
		if setting.From != nil && render.IsInterserverCredential(setting) {
			variables = append(variables, *setting.From)
		}
	}
	return variables
}

// podSpecs returns that of the host's pod, and that of its next one.
func (h *host) podSpecs() []*corev1.PodSpec {
	var specs []*corev1.PodSpec
	if h.pod != nil {
		specs = append(specs, &h.pod.Spec)
	}
	if h.set != nil {
		specs = append(specs, &h.set.Spec.Template.Spec)
	}
	return specs
}

// serverIn finds the server among containers that a mesh may have added to, or an edit renamed.
func (c *Course) serverIn(spec *corev1.PodSpec, h *host) *corev1.Container {
	index := slices.IndexFunc(spec.Containers, func(container corev1.Container) bool {
		return hasVariable(&container, render.ClusterSecretVariable)
	})
	if index < 0 {
		index = slices.IndexFunc(spec.Containers, func(container corev1.Container) bool {
			return container.Name == c.writtenServer(h).Name
		})
	}
	return &spec.Containers[max(index, 0)]
}

// writtenServer returns a host's server as the form has it. A leaver gets that of the first pod.
func (c *Course) writtenServer(h *host) *corev1.Container {
	pod := &c.Form.Pods[0]
	if h.Host != nil {
		pod = &c.Form.Pods[h.Host.Pod]
	}
	return &pod.Spec.Containers[pod.Server]
}

func hasVariable(container *corev1.Container, name string) bool {
	return slices.ContainsFunc(container.Env, func(variable corev1.EnvVar) bool { return variable.Name == name })
}

// hasOtherSource reports whether a server has a variable from another Secret than its next pod will.
func (c *Course) hasOtherSource(h *host, server *corev1.Container, wanted normalized.SecretEnv) bool {
	fromWanted := slices.ContainsFunc(server.Env, func(variable corev1.EnvVar) bool {
		if variable.Name != wanted.Variable || variable.ValueFrom == nil || variable.ValueFrom.SecretKeyRef == nil {
			return false
		}
		source := variable.ValueFrom.SecretKeyRef
		return source.Name == wanted.Name && source.Key == wanted.Key
	})
	return !fromWanted && !hasVariable(c.writtenServer(h), wanted.Variable)
}

// defaultUse keeps default open to the hosts until none of them relies on that. It never opens one that was closed.
func (c *Course) defaultUse(peering render.Peering) render.DefaultUse {
	was := render.Unused
	if c.was != nil {
		was = c.was.Peering.Default
	}
	closes := peering.ClosesDefault(c.Form)
	switch {
	case closes && (was == render.Unused || len(c.hosts) == 1):
		return render.Unused
	case peering.NeedsDefault(c.Form):
		return render.InUse
	case was == render.InUse:
		return render.Retiring
	case was == render.Retiring && slices.ContainsFunc(c.hosts, func(h *host) bool { return h.unproven != "" }):
		return render.Retiring
	}
	return render.Unused
}

// noteWaitForCredentials tells of a protection that no rollout is going to bring.
func (c *Course) noteWaitForCredentials(hosts []string) {
	implicit := func(cluster normalized.Cluster) bool { return cluster.Secret != nil && cluster.Secret.IsImplicit() }
	wanted := c.Form.Peers != normalized.Peers{} || slices.ContainsFunc(c.Form.Clusters, implicit)
	if wanted && len(hosts) > 0 && !slices.ContainsFunc(c.hosts, func(h *host) bool { return h.outdated }) {
		c.notes.Warnings = append(c.notes.Warnings, fmt.Sprintf(
			"the hosts use their generated credentials once all pods have them; %d have yet to be restarted, such as %s; "+
				"set spec.restart to RollingUpdate to have that done now", len(hosts), hosts[0]))
	}
}
