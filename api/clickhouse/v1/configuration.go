package v1

import "github.com/gatehouse-operator/gatehouse/api/manifest"

// Configuration describes the servers.
// +kubebuilder:pruning:PreserveUnknownFields
type Configuration struct {
	// The Keeper or ZooKeeper ensemble through which tables replicate.
	ZooKeeper ZooKeeper `json:"zookeeper,omitzero"`
	// Users by path, such as app/password or app/networks/ip.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Users manifest.Settings `json:"users,omitempty"`
	// Settings profiles by path, such as default/max_threads.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Profiles manifest.Settings `json:"profiles,omitempty"`
	// Quotas by path, such as default/interval/duration.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Quotas manifest.Settings `json:"quotas,omitempty"`
	// Server settings by path, such as logger/level.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Settings manifest.Settings `json:"settings,omitempty"`
	// Files by name. The prefix config.d/ (default), users.d/ or conf.d/ picks the directory.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Files manifest.Settings `json:"files,omitempty"`
	// The clusters. Default: one named "cluster", with one host.
	Clusters []Cluster `json:"clusters,omitempty"`
}

// ZooKeeper says how to reach a Keeper or ZooKeeper ensemble.
// +kubebuilder:pruning:PreserveUnknownFields
type ZooKeeper struct {
	// The ensemble's members.
	Nodes []ZooKeeperNode `json:"nodes,omitempty"`
	// A ClickHouseKeeperInstallation whose hosts are added to nodes.
	Keeper KeeperRef `json:"keeper,omitzero"`
	// How long a session survives without contact.
	SessionTimeoutMs manifest.Int `json:"session_timeout_ms,omitempty" range:"0,2147483647"`
	// How long one operation may take.
	OperationTimeoutMs manifest.Int `json:"operation_timeout_ms,omitempty" range:"0,2147483647"`
	// The path under which all of the installation's nodes live.
	Root string `json:"root,omitempty"`
	// Digest credentials, as user:password.
	Identity string `json:"identity,omitempty"`
	// Whether traffic to Keeper is compressed.
	UseCompression manifest.Bool `json:"use_compression,omitempty"`
}

// ZooKeeperNode is one member of an ensemble.
// +kubebuilder:pruning:PreserveUnknownFields
type ZooKeeperNode struct {
	// Its DNS name or address.
	Host string `json:"host,omitempty"`
	// Its client port. Default: 2181.
	Port manifest.Int `json:"port,omitempty" range:"0,65535"`
	// Whether that port speaks TLS.
	Secure manifest.Bool `json:"secure,omitempty"`
	// Its zone, so that servers can prefer a member nearby.
	AvailabilityZone string `json:"availabilityZone,omitempty"`
}

// KeeperRef names a ClickHouseKeeperInstallation.
// +kubebuilder:pruning:PreserveUnknownFields
type KeeperRef struct {
	// The resource's name.
	Name string `json:"name,omitempty"`
	// The resource's namespace. Default: the installation's.
	Namespace string `json:"namespace,omitempty"`
	// Replicas (default) lists each host; Service lists only the installation-wide Service.
	ServiceType KeeperServiceType `json:"serviceType,omitempty"`
}

// KeeperServiceType says through which Services a Keeper is reached.
type KeeperServiceType string

// ThroughService reaches a Keeper through its installation-wide Service.
const ThroughService KeeperServiceType = "Service"

// Values implements manifest.Enum.
func (KeeperServiceType) Values() []string { return []string{"Replicas", string(ThroughService)} }
