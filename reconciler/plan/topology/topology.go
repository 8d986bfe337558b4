// Package topology is what a reconcile has observed: the hosts and shards of one resource, with their
// live objects, their stored state and the condition of their servers. Nothing changes it after
// Observe. The package also has the words in which every decision says what it waits for.
package topology

import (
	"cmp"
	"path"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// Inputs are all that a reconcile has read from Kubernetes.
type Inputs struct {
	Form       *normalized.Form
	Owner      kube.Owner
	Generation int64
	Live       kube.Live
	// Certificates are by the name of their Secret.
	Certificates map[string]kube.Certificate

	Now time.Time
	// TaskStart is when work on this generation began.
	TaskStart     time.Time
	TaskCompleted bool
	// PodMissingSince is by the name of a host, as status remembers it.
	PodMissingSince map[string]time.Time

	// Restore is nil unless the form has one.
	Restore *state.Restore
	// BackingUp holds the backup that a host is taking, by the name of the host.
	BackingUp map[string]Backup
}

// Consents reports whether the user has agreed to the loss of a host's data.
func (in *Inputs) Consents(host string) bool {
	return slices.Contains(in.Form.Policy.AllowDataLoss, host)
}

// KeepsStatefulSets reports whether a host that the form no longer has is left running.
func (in *Inputs) KeepsStatefulSets() bool {
	return slices.Contains(in.Form.Policy.Keep, "StatefulSet")
}

// Snapshot is one resource at one moment.
type Snapshot struct {
	Inputs

	// Hosts are those of the form, in its order.
	Hosts []*Host
	// Removed are those that the form no longer has, and that still have a StatefulSet or a stray pod.
	Removed []*Host
	// Records are those of removals, in the order of their hosts' names.
	Records []*Record

	// Membership is nil if none is stored.
	Membership *state.Membership
	// Ensemble is a Keeper's membership, as far as anything remembers it. Leader is the member that leads, or nil.
	Ensemble state.Membership
	Leader   *Host
	// Policies are those of all clusters that have a host or a record.
	Policies state.Policies
	// Unreadable is the fault of stored state that concerns all hosts. With one, nothing may be decided.
	Unreadable error

	byName map[string]*Host
	shards map[ShardKey]*Shard
}

// ShardKey names a shard by the labels that its objects have.
type ShardKey struct {
	Cluster, Name string
}

// Shard holds the hosts that have the same data. A Keeper has one.
type Shard struct {
	ShardKey

	// Hosts are those that the form has, and Removed those that it no longer does.
	Hosts, Removed []*Host
}

// All returns the shard's hosts with the removed ones.
func (s *Shard) All() []*Host {
	return slices.Concat(s.Hosts, s.Removed)
}

// Record is the ConfigMap of a state.Removal.
type Record struct {
	state.Removal

	ConfigMap *corev1.ConfigMap
	// Policy is the cluster under which the host ran. It is nil with an Unreadable record.
	Policy     *normalized.Cluster
	Unreadable error
}

// All returns the hosts of the form with the removed ones.
func (s *Snapshot) All() []*Host {
	return slices.Concat(s.Hosts, s.Removed)
}

// Host returns the host with a StatefulSet's name, or nil.
func (s *Snapshot) Host(name string) *Host {
	return s.byName[name]
}

// RecordOf returns that of a host's removal, or nil.
func (s *Snapshot) RecordOf(host string) *Record {
	index := slices.IndexFunc(s.Records, func(record *Record) bool { return record.Host == host })
	if index < 0 {
		return nil
	}
	return s.Records[index]
}

// HostsOf returns those that the form has in a cluster.
func (s *Snapshot) HostsOf(cluster *normalized.Cluster) []*Host {
	return slices.DeleteFunc(slices.Clone(s.Hosts), func(host *Host) bool { return host.Cluster != cluster })
}

// AwaitsReload reports whether some server is not known to have loaded its files.
func (s *Snapshot) AwaitsReload() bool {
	return slices.ContainsFunc(s.Hosts, func(host *Host) bool { return host.Config != nil })
}

// Shard returns an empty one if no host has that key.
func (s *Snapshot) Shard(key ShardKey) *Shard {
	return cmp.Or(s.shards[key], &Shard{ShardKey: key})
}

// ShardKeyOf goes by the labels of a host's object.
func (s *Snapshot) ShardKeyOf(object client.Object) ShardKey {
	e, own := s.Form.Engine, object.GetLabels()
	return ShardKey{Cluster: own[e.Label(engine.LabelCluster)], Name: own[e.Label(engine.LabelShard)]}
}

// ClaimsOf returns the live PVCs of one of the form's hosts, with nil for each that is missing.
func (s *Snapshot) ClaimsOf(host *Host) []*corev1.PersistentVolumeClaim {
	var pvcs []*corev1.PersistentVolumeClaim
	for _, template := range s.Form.Pods[host.Position.Host.Pod].Claims {
		pvcs = append(pvcs, kube.Get[*corev1.PersistentVolumeClaim](s.Live, host.Position.Host.ClaimName(template)))
	}
	return pvcs
}

// DataClaim returns the name of the PVC at the data directory of one of the form's hosts, or "".
func (s *Snapshot) DataClaim(host *Host) string {
	pod := &s.Form.Pods[host.Position.Host.Pod]
	for _, mount := range pod.Spec.Containers[pod.Server].VolumeMounts {
		if path.Clean(mount.MountPath) == s.Form.Engine.Traits().DataDir && slices.Contains(pod.Claims, mount.Name) {
			return host.Position.Host.ClaimName(mount.Name)
		}
	}
	return ""
}

// MisfitClaims returns a host's PVCs that were never bound, and whose template has changed since they were made.
func (s *Snapshot) MisfitClaims(host *Host) []*corev1.PersistentVolumeClaim {
	return slices.DeleteFunc(s.ClaimsOf(host), func(pvc *corev1.PersistentVolumeClaim) bool {
		if pvc == nil || pvc.Status.Phase != corev1.ClaimPending {
			return true
		}
		claim, ours := state.ClaimOf(pvc, s.Owner.UID)
		template := s.Form.Claim(claim.Template)
		return !ours || claim.MadeFrom == "" || template == nil || claim.MadeFrom == state.ShapeOf(template.Spec)
	})
}
