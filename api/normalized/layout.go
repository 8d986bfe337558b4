package normalized

import (
	"slices"
	"strings"

	"github.com/gatehouse-operator/gatehouse/api/engine"
)

// Cluster is a ClickHouse cluster, or a Keeper ensemble with its one shard.
type Cluster struct {
	Name      string         `json:"name"`
	Service   *Service       `json:"service,omitempty"`
	PDB       *PDB           `json:"budget,omitempty"`
	Secret    *ClusterSecret `json:"secret,omitempty"`
	ZooKeeper *ZooKeeper     `json:"zookeeper,omitempty"`
	// ParallelShards is how many shards may be restarting at once.
	ParallelShards int           `json:"parallelShards"`
	HostLifecycle  HostLifecycle `json:"rollout,omitzero"`
	// ServerTrust and KeeperTrust are for the reconciler's connections to ClickHouse and to an ensemble.
	ServerTrust Trust `json:"serverTrust,omitzero"`
	KeeperTrust Trust `json:"keeperTrust,omitzero"`
	// CycleSize is how many consecutive hosts a placement rule keeps on different
	// nodes. Zero means all of them.
	CycleSize int     `json:"cycleSize,omitempty"`
	Shards    []Shard `json:"shards"`
}

// Shard is a set of hosts that hold the same data.
type Shard struct {
	Name                string   `json:"name"`
	Service             *Service `json:"service,omitempty"`
	PDB                 *PDB     `json:"budget,omitempty"`
	Weight              *int32   `json:"weight,omitempty"`
	InternalReplication bool     `json:"internalReplication,omitempty"`
	Hosts               []Host   `json:"hosts"`
}

// Host is one server.
type Host struct {
	Name        string                    `json:"name"`
	Replica     string                    `json:"replica"`
	StatefulSet string                    `json:"statefulSet"`
	ConfigMap   string                    `json:"configMap"`
	Service     Service                   `json:"service"`
	Ports       map[engine.PortName]int32 `json:"ports"`
	// ClientService names a second Service, which only an adopted Keeper has.
	ClientService string `json:"clientService,omitempty"`
	// Secure says whether peers reach the host over TLS.
	Secure bool `json:"secure,omitempty"`
	// NoPlainProtocols closes the ports for MySQL's and PostgreSQL's clients, which the image opens.
	NoPlainProtocols bool `json:"noPlainProtocols,omitempty"`
	// PredatesCredentials says that a pod with this revision may lack the generated credentials.
	PredatesCredentials bool `json:"predatesCredentials,omitempty"`
	// KeeperID is the host's id in its ensemble. It never changes.
	KeeperID *int `json:"keeperID,omitempty"`

	// Pod, Settings and Files are indexes into Form.Pods, Form.HostSettings and Form.HostFiles.
	Pod      int   `json:"pod"`
	Settings *int  `json:"settings,omitempty"`
	Files    []int `json:"files,omitempty"`

	// Revision identifies all that the user asked of the host and that only a new
	// pod can give. A pod with another revision is replaced.
	Revision string `json:"revision"`
}

// PodName returns the name of the host's pod.
func (h *Host) PodName() string {
	return h.StatefulSet + "-0"
}

// ClaimName returns the name of the host's claim from a template.
func (h *Host) ClaimName(template string) string {
	return template + "-" + h.PodName()
}

// Service is one Service.
type Service struct {
	Name string `json:"name"`
	// Template is an index into Form.ServiceTemplates.
	Template int `json:"template"`
}

// PDB is a PodDisruptionBudget.
type PDB struct {
	Name           string `json:"name"`
	MaxUnavailable int32  `json:"maxUnavailable"`
}

// ClusterSecret is the secret with which a cluster's hosts trust each other.
type ClusterSecret struct {
	Value string     `json:"value,omitempty"`
	From  *SecretEnv `json:"from,omitempty"`
	// Generated says that the reconciler makes the Secret which From names.
	Generated bool `json:"generated,omitempty"`
}

// IsImplicit reports whether it is the one that is generated for all clusters which name none.
func (s *ClusterSecret) IsImplicit() bool {
	return s.Value == "" && s.From == nil
}

// ZooKeeper says how a cluster reaches its ensemble.
type ZooKeeper struct {
	Nodes []ZooKeeperNode `json:"nodes,omitempty"`
	// Keeper adds the hosts that a Keeper resource has at the time.
	Keeper *KeeperRef `json:"keeper,omitempty"`
	// Options are the other elements of the zookeeper section.
	Options []Setting `json:"options,omitempty"`
}

// Option returns the value of another element of the zookeeper section, or "".
func (z *ZooKeeper) Option(name string) string {
	if z == nil {
		return ""
	}
	for _, option := range z.Options {
		if option.Path == name && len(option.Values) > 0 {
			return option.Values[0]
		}
	}
	return ""
}

// IsSameAs reports whether both name an ensemble, and the same root in the same one.
func (z *ZooKeeper) IsSameAs(other *ZooKeeper) bool {
	if z == nil || other == nil ||
		strings.TrimSuffix(z.Option("root"), "/") != strings.TrimSuffix(other.Option("root"), "/") {
		return false
	}
	if z.Keeper != nil && other.Keeper != nil {
		return z.Keeper.Namespace == other.Keeper.Namespace && z.Keeper.Name == other.Keeper.Name
	}
	return slices.ContainsFunc(z.Nodes, func(own ZooKeeperNode) bool {
		return slices.ContainsFunc(other.Nodes, func(node ZooKeeperNode) bool {
			return node.Host == own.Host && node.Port == own.Port
		})
	})
}

// ZooKeeperNode is one member of an ensemble.
type ZooKeeperNode struct {
	Host             string `json:"host"`
	Port             int32  `json:"port"`
	Secure           *bool  `json:"secure,omitempty"`
	AvailabilityZone string `json:"availabilityZone,omitempty"`
}

// KeeperRef names a Keeper resource.
type KeeperRef struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// ThroughService lists the installation-wide Service instead of each host.
	ThroughService bool `json:"throughService,omitempty"`
}

// KeeperRefs returns the Keepers that the form's clusters refer to.
func (f *Form) KeeperRefs() []KeeperRef {
	var refs []KeeperRef
	for _, cluster := range f.Clusters {
		if cluster.ZooKeeper != nil && cluster.ZooKeeper.Keeper != nil {
			refs = append(refs, *cluster.ZooKeeper.Keeper)
		}
	}
	return refs
}

// MayReplicate reports whether anything could make the hosts of a cluster's shard copies of each other.
func (f *Form) MayReplicate(cluster *Cluster) bool {
	if f.Engine == engine.Keeper || cluster.ZooKeeper != nil {
		return true
	}
	namesEnsemble := func(text string) bool {
		return strings.Contains(text, "zookeeper") || strings.Contains(text, "keeper_server")
	}
	settings := slices.Concat(f.Common.Settings, slices.Concat(f.HostSettings...))
	return slices.ContainsFunc(settings, func(setting Setting) bool { return namesEnsemble(setting.Path) }) ||
		slices.ContainsFunc(slices.Concat(f.Common.Files, f.HostFiles), func(file File) bool {
			return namesEnsemble(file.Text)
		})
}
