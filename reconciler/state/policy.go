package state

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
)

// PoliciesKey is the key of the credentials Secret that holds Policies. They are in a Secret
// because hooks and a ZooKeeper's identity can hold passwords.
const PoliciesKey = "cluster-policies.json"

// Policies are by the name of their cluster. One stays after the form has lost its cluster, until the
// last of its hosts has been removed.
type Policies map[string]ClusterPolicy

// ClusterPolicy is all that the removal of a host needs to know of the cluster in which it ran.
type ClusterPolicy struct {
	HostLifecycle normalized.HostLifecycle `json:"rollout"`
	ZooKeeper     *normalized.ZooKeeper    `json:"zookeeper,omitempty"`
	ServerTrust   normalized.Trust         `json:"serverTrust,omitzero"`
	KeeperTrust   normalized.Trust         `json:"keeperTrust,omitzero"`
}

// PolicyOf returns the policy of a cluster.
func PolicyOf(cluster *normalized.Cluster) ClusterPolicy {
	return ClusterPolicy{
		HostLifecycle: cluster.HostLifecycle,
		ZooKeeper:     cluster.ZooKeeper,
		ServerTrust:   cluster.ServerTrust,
		KeeperTrust:   cluster.KeeperTrust,
	}
}

// Cluster returns a cluster that has this policy, and no hosts.
func (p ClusterPolicy) Cluster(name string) *normalized.Cluster {
	return &normalized.Cluster{
		Name:          name,
		HostLifecycle: p.HostLifecycle,
		ZooKeeper:     p.ZooKeeper,
		ServerTrust:   p.ServerTrust,
		KeeperTrust:   p.KeeperTrust,
	}
}

// PoliciesOf reads the credentials Secret, which may be nil.
func PoliciesOf(credentials *corev1.Secret) (Policies, error) {
	var policies Policies
	if credentials == nil || len(credentials.Data[PoliciesKey]) == 0 {
		return policies, nil
	}
	if json.Unmarshal(credentials.Data[PoliciesKey], &policies) != nil {
		return nil, &UnreadableError{Part: "the key " + PoliciesKey, Object: "the Secret " + credentials.Name}
	}
	return policies, nil
}

// Encode returns the value of PoliciesKey, or "" if there are none.
func (p Policies) Encode() string {
	if len(p) == 0 {
		return ""
	}
	return encode(p)
}
