package render

import (
	"cmp"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
)

// Roster lists the hosts that the servers are told about, in remote_servers or in the Raft
// configuration. It follows the form at the pace that is safe. It is stored as an annotation
// beside the file that it gives, so that the two change together.
type Roster struct {
	Members []Member `json:"members"`
	// Attempt changes the Raft file without changing its meaning, since a leader acts only on a change.
	Attempt int `json:"attempt,omitempty"`
	// ChangedAt is the Unix time of the last change to the Raft file.
	ChangedAt int64 `json:"changedAt,omitempty"`
	// Hooks records, by cluster, for which edits its hooks have run.
	Hooks   map[string]HookRecord `json:"hooks,omitempty"`
	Peering Peering               `json:"peering,omitzero"`
}

// Member is one host of a roster.
type Member struct {
	// Name is that of the StatefulSet.
	Name    string `json:"name"`
	Cluster string `json:"cluster"`
	Shard   string `json:"shard"`
	// Address is empty if it is the same as the name.
	Address string `json:"address,omitempty"`
	Port    int32  `json:"port"`
	Secure  bool   `json:"secure,omitempty"`

	// ID is a Keeper's.
	ID     int          `json:"id,omitempty"`
	Change MemberChange `json:"change,omitempty"`
	// Since is the Unix time at which the change began.
	Since int64 `json:"since,omitempty"`
}

// MemberChange is a change of membership that is not confirmed yet.
type MemberChange string

// The changes. Only a joiner, which only a Keeper has, is in the file.
const (
	Joining MemberChange = "Joining"
	Leaving MemberChange = "Leaving"
	// Withdrawn is a joiner that is no longer wanted, and that the leader may still be adding.
	Withdrawn MemberChange = "Withdrawn"
)

// IsListed reports whether the servers' files name the member.
func (m Member) IsListed() bool {
	return m.Change == "" || m.Change == Joining
}

// Hostname returns the name by which peers reach the member.
func (m Member) Hostname() string {
	return cmp.Or(m.Address, m.Name)
}

// Identity returns the member as the annotation keys.Member has it.
func (m Member) Identity() string {
	m.Change, m.Since = "", 0
	encoded, _ := json.Marshal(m) // It has only plain types.
	return string(encoded)
}

// HookRecord holds the generations of the resource for which a cluster's hooks last ran.
type HookRecord struct {
	Pre  int64 `json:"pre"`
	Post int64 `json:"post,omitempty"`
	// New says that the cluster has not been complete yet.
	New bool `json:"new,omitempty"`
}

// MemberOf returns a host as the form describes it.
func MemberOf(form *normalized.Form, place normalized.Place) Member {
	host := place.Host
	member := Member{Name: host.StatefulSet, Cluster: place.Cluster.Name, Shard: place.Shard.Name, Port: host.Ports[engine.TCP]}
	if address := form.PeerName(host); address != member.Name {
		member.Address = address
	}
	switch {
	case form.Engine == engine.Keeper:
		member.ID, member.Port = *host.KeeperID, host.Ports[engine.Raft]
	case host.Secure:
		member.Port, member.Secure = host.Ports[engine.TLS], true
	}
	return member
}

// RosterOf returns the roster of a live common ConfigMap, or nil.
func RosterOf(common *corev1.ConfigMap) *Roster {
	var roster *Roster
	if common == nil || json.Unmarshal([]byte(common.Annotations[keys.Roster]), &roster) != nil {
		return nil
	}
	return roster
}

// EveryHost returns the roster of a form that has taken full effect.
func EveryHost(form *normalized.Form) *Roster {
	roster := &Roster{}
	for _, place := range form.Hosts() {
		roster.Members = append(roster.Members, MemberOf(form, place))
	}
	return roster
}

func (r *Roster) encode() string {
	encoded, _ := json.Marshal(r) // It has only plain types.
	return string(encoded)
}
