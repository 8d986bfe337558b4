package topology

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/keeper"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// Host is one server, as it was observed.
type Host struct {
	// Name is that of its StatefulSet.
	Name string
	// Position is the zero value for a removed host.
	Position normalized.Position
	// Cluster has the policy under which it runs, also if the form no longer has that cluster.
	Cluster *normalized.Cluster
	Shard   *Shard

	// StatefulSet and Pod may be nil.
	StatefulSet *appsv1.StatefulSet
	Pod         *corev1.Pod
	// ServerRun changes whenever its server may have been started anew.
	ServerRun string
	// Files are those that its live ConfigMaps and Secrets hold.
	Files state.Files

	Stage    state.Stage
	Drain    state.Drain
	Paused   state.Writers
	Adoption state.Adoption
	// Member is its stored entry in the membership, or nil.
	Member *state.Member

	// PodReady follows the cluster's policy on readiness.
	PodReady bool
	// PodOutdated says that the pod is not what the form asks for.
	PodOutdated bool
	// HasEndpoint says that its server runs, and has a port for the reconciler.
	HasEndpoint bool
	// InService says that the shared Services select its pod.
	InService bool
	// Listed says that its peers' files name it.
	Listed bool
	// Hold, unless it is nil, is why its StatefulSet must stay as it is.
	Hold *Wait

	Condition
}

// Condition is what a host's pod and its server's own answers show together.
type Condition struct {
	// Up is PodReady, or for a Keeper's member that it is in a quorum, of which its probes tell only later.
	Up bool
	// Reachable is HasEndpoint, unless the server has a certificate that we cannot accept.
	Reachable bool
	// Outdated is PodOutdated, or that the server does not load a new certificate while it runs.
	Outdated bool
	// Config, unless it is nil, is why the server is not known to have loaded its files.
	Config *Wait
	// Obstacle is why it is not up, where more is known of that than its pod shows. It may be nil.
	Obstacle *Wait

	// Role is that of a Keeper's member.
	Role keeper.Role
	// Vote, unless it is nil, is what a member with a ready pod and no role waits for.
	Vote *Wait
}

// IsRemoved reports whether the form no longer has the host.
func (h *Host) IsRemoved() bool {
	return h.Position.Host == nil
}

// CanBeAsked reports whether it is up, and its server can be reached.
func (h *Host) CanBeAsked() bool {
	return h.Up && h.Reachable
}

// IsBeingReplaced reports whether its stored stage names its present pod as one to be restarted.
func (h *Host) IsBeingReplaced() bool {
	return h.Pod != nil && h.Stage.Replaces == h.Pod.UID
}

// HasLivePod reports whether it has a pod that is not terminating.
func (h *Host) HasLivePod() bool {
	return h.Pod != nil && !kube.IsTerminating(h.Pod)
}

// IsScaledToZero reports whether it has a StatefulSet that runs no pod.
func (h *Host) IsScaledToZero() bool {
	return h.StatefulSet != nil && ptr.Deref(h.StatefulSet.Spec.Replicas, 1) == 0
}

// IsCutOff reports whether a sibling has another kind of TLS. The two cannot fetch from each
// other until both have been restarted, so waiting for their lag would never end.
func (h *Host) IsCutOff() bool {
	return slices.ContainsFunc(h.Shard.All(), func(other *Host) bool {
		return other.Pod != nil && (!other.IsRemoved() || other.Listed) &&
			other.Pod.Annotations[state.AuthorityKey] != h.Pod.Annotations[state.AuthorityKey]
	})
}

// FilesSince returns when its server last got files to load.
func (h *Host) FilesSince() time.Time {
	refreshed, started := state.RefreshOf(h.Pod).Since, kube.ReadinessChangedAt(h.Pod)
	if refreshed.After(started) {
		return refreshed
	}
	return started
}
