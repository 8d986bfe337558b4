package plan

import (
	"cmp"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
)

// HostState is what is reported of one host.
type HostState struct {
	Name  string
	Ready bool
	// Awaits is empty once the host matches the spec.
	Awaits string
	// Failing says that the pod has an error, rather than just being slow.
	Failing bool
	// Missing says that there should be a pod, and nothing live tells since when.
	Missing bool
	// DownSince is when the pod ceased to be ready. It is zero if the host is up, or meant to be down.
	DownSince time.Time
}

// host is a desired host with what is live of it.
type host struct {
	render.Host

	name string
	set  *appsv1.StatefulSet
	pod  *corev1.Pod
	// outdated says that the pod must be replaced.
	outdated bool
	// turn says that it may be, now.
	turn bool
	// held says what stops the host from being worked on.
	held string
	role string
}

func (p *planner) observeHosts() []*host {
	hosts := make([]*host, len(p.Desired.Hosts))
	for i, desired := range p.Desired.Hosts {
		h := &host{Host: desired, name: desired.Host.StatefulSet}
		h.held = cmp.Or(p.blocked[""], p.blocked[h.name])
		live, usable := p.lookUp(desired.StatefulSet)
		if !usable {
			h.held = "the StatefulSet's name to be free"
		}
		if live == nil || p.mayWrite(live) {
			h.set, _ = live.(*appsv1.StatefulSet)
			h.pod = Get[*corev1.Pod](p.Live, desired.Host.PodName())
		}
		h.outdated = h.pod != nil && !p.Form.Stop && !h.isCurrent()
		if claim := p.doomed[h.name]; claim != "" && h.outdated && IsReady(h.pod) {
			h.held = "you to delete its pod, since the claim " + claim + " goes with it"
		}
		hosts[i] = h
	}
	return hosts
}

func (h *host) isCurrent() bool {
	if h.pod.Annotations[keys.Revision] != h.StatefulSet.Spec.Template.Annotations[keys.Revision] {
		return false
	}
	// kubectl rollout restart writes its request into the live template.
	_, declared := h.StatefulSet.Spec.Template.Annotations[keys.RestartedAt]
	if h.set == nil || declared {
		return true
	}
	requested := h.set.Spec.Template.Annotations[keys.RestartedAt]
	return requested == "" || requested == h.pod.Annotations[keys.RestartedAt]
}

// isUp reports whether the host serves, and is not about to be restarted.
func (h *host) isUp() bool {
	return IsReady(h.pod) && !h.turn
}

// IsReady reports whether a pod, which may be nil, is ready and not terminating.
func IsReady(pod *corev1.Pod) bool {
	return pod != nil && !isTerminating(pod) && condition(pod, corev1.PodReady).Status == corev1.ConditionTrue
}

func condition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, candidate := range pod.Status.Conditions {
		if candidate.Type == kind {
			return candidate
		}
	}
	return corev1.PodCondition{}
}

func (p *planner) state(h *host) HostState {
	state := HostState{Name: h.name, Ready: IsReady(h.pod)}
	switch {
	case h.held != "":
		state.Awaits = h.held
	case h.set == nil:
		state.Awaits = "its StatefulSet"
	case p.Form.Stop && h.pod != nil:
		state.Awaits = "its pod to stop"
	case p.Form.Stop:
	case h.pod == nil:
		state.Awaits = "its pod to be created (if that takes long, see the StatefulSet's events)"
		state.Missing = true
	case isTerminating(h.pod):
		state.Awaits, state.DownSince = "its old pod to stop", h.pod.DeletionTimestamp.Time
	case h.outdated:
		state.Awaits = "its restart"
	case !state.Ready:
		state.Awaits, state.Failing = diagnose(h.pod)
		if state.DownSince = condition(h.pod, corev1.PodReady).LastTransitionTime.Time; state.DownSince.IsZero() {
			state.DownSince = h.pod.CreationTimestamp.Time
		}
	}
	return state
}

var failures = []string{
	"CrashLoopBackOff", "CreateContainerConfigError", "CreateContainerError", "ErrImageNeverPull",
	"ErrImagePull", "ImagePullBackOff", "InvalidImageName", "RunContainerError",
}

// diagnose says why a pod is not ready. It leaves out what a container wrote, which may hold secrets.
func diagnose(pod *corev1.Pod) (awaits string, failing bool) {
	if scheduled := condition(pod, corev1.PodScheduled); scheduled.Status == corev1.ConditionFalse {
		return "a node: " + strings.TrimSpace(cmp.Or(scheduled.Message, scheduled.Reason)), false
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		waiting := container.State.Waiting
		switch {
		case waiting != nil && waiting.Reason == "CreateContainerConfigError":
			return "the container " + container.Name + ": " + waiting.Message, true
		case waiting != nil && slices.Contains(failures, waiting.Reason):
			return "the container " + container.Name + ": " + waiting.Reason, true
		case container.RestartCount > 1 && container.State.Terminated != nil && container.State.Terminated.ExitCode != 0:
			return "the container " + container.Name + ": CrashLoopBackOff", true
		}
	}
	if pod.Spec.NodeName == "" && len(pod.Status.ContainerStatuses) == 0 {
		return "a node", false
	}
	return "its pod to be ready", false
}
