package v1

import "github.com/gatehouse-operator/gatehouse/api/manifest"

// Cluster is a set of shards that distributed queries span.
// +kubebuilder:pruning:PreserveUnknownFields
type Cluster struct {
	// The name in remote_servers and in the names of objects: up to 15 lower-case
	// letters, digits and hyphens, starting with a letter.
	Name string `json:"name,omitempty"`

	manifest.Inherited `json:",inline"`
	manifest.Listeners `json:",inline"`
	manifest.PDB       `json:",inline"`

	// This cluster's own ensemble. With nodes or keeper, it replaces the top-level block.
	ZooKeeper ZooKeeper `json:"zookeeper,omitzero"`
	// What a new host copies from the others.
	SchemaPolicy SchemaPolicy `json:"schemaPolicy,omitzero"`
	// A shared secret with which distributed queries run as the user who began them.
	Secret ClusterSecret `json:"secret,omitzero"`
	// TLS for the operator's own connections to this cluster.
	Security manifest.Security `json:"security,omitzero"`
	// How changes are rolled out to this cluster.
	Reconcile ClusterReconcile `json:"reconcile,omitzero"`
	// The shards and their replicas.
	Layout Layout `json:"layout,omitzero"`
}

// SchemaPolicy says what a new host copies from the others.
// +kubebuilder:pruning:PreserveUnknownFields
type SchemaPolicy struct {
	// For a new replica: All (default) or None.
	Replica ReplicaSchemaPolicy `json:"replica,omitempty"`
	// For a new shard: All (default), DistributedTablesOnly or None.
	Shard ShardSchemaPolicy `json:"shard,omitempty"`
}

// ReplicaSchemaPolicy says what a new replica copies.
type ReplicaSchemaPolicy string

// Values implements manifest.Enum.
func (ReplicaSchemaPolicy) Values() []string { return []string{"All", "None"} }

// ShardSchemaPolicy says what a new shard copies.
type ShardSchemaPolicy string

// Values implements manifest.Enum.
func (ShardSchemaPolicy) Values() []string { return []string{"All", "DistributedTablesOnly", "None"} }

// ClusterSecret is a cluster's shared secret. The first of value, valueFrom and auto applies.
// +kubebuilder:pruning:PreserveUnknownFields
type ClusterSecret struct {
	// The secret itself.
	Value string `json:"value,omitempty"`
	// The Secret that holds it.
	ValueFrom manifest.ValueSource `json:"valueFrom,omitzero"`
	// Whether to generate one. With yes, it is in the Secret <name>-<cluster>-auto-secret. With no, hosts
	// admit each other by name. Default: one for all clusters, in the Secret chi-<name>-common-credentials.
	Auto manifest.Bool `json:"auto,omitempty"`
}

// Layout is a grid of hosts, given by counts, by lists, or by both.
// +kubebuilder:pruning:PreserveUnknownFields
type Layout struct {
	// The number of shards. Default: 1. A longer list of shards wins.
	// +nullable
	ShardsCount manifest.Int `json:"shardsCount,omitempty" range:"0,2147483647" count:"true"`
	// The number of hosts in each shard that does not say otherwise. Default: 1.
	// +nullable
	ReplicasCount manifest.Int `json:"replicasCount,omitempty" range:"0,2147483647" count:"true"`
	// Particulars of each shard, by position.
	Shards []Shard `json:"shards,omitempty"`
	// Particulars of the nth host of every shard, by position.
	Replicas []Replica `json:"replicas,omitempty"`
}

// Shard is a set of hosts that hold the same data.
// +kubebuilder:pruning:PreserveUnknownFields
type Shard struct {
	// The value of the {shard} macro. Default: the shard's position, from 0.
	Name string `json:"name,omitempty"`

	manifest.Inherited `json:",inline"`

	// No longer needed: the layout is inferred.
	DefinitionType string `json:"definitionType,omitempty" inert:"obsolete"`
	// The shard's share of the rows inserted into a Distributed table. Default: 1.
	Weight *manifest.Int `json:"weight,omitempty" range:"0,2147483647"`
	// Whether the tables replicate by themselves, so that an insert goes to one
	// host only. Default: yes, if the shard has several hosts.
	InternalReplication manifest.Bool `json:"internalReplication,omitempty"`
	// The number of hosts in this shard. Default: the length of replicas, else the layout's count.
	// +nullable
	ReplicasCount manifest.Int `json:"replicasCount,omitempty" range:"0,2147483647" count:"true"`
	// Particulars of each host, by position.
	Replicas []Host `json:"replicas,omitempty"`
}

// Replica is the nth host of every shard.
// +kubebuilder:pruning:PreserveUnknownFields
type Replica struct {
	// The second half of its hosts' names. Default: the replica's position, from 0.
	Name string `json:"name,omitempty"`

	manifest.Inherited `json:",inline"`

	// The least number of shards.
	// +nullable
	ShardsCount manifest.Int `json:"shardsCount,omitempty" range:"0,2147483647" count:"true"`
	// Particulars of this replica's host in each shard, by position.
	Shards []Host `json:"shards,omitempty"`
}

// Host is one server.
// +kubebuilder:pruning:PreserveUnknownFields
type Host struct {
	// The end of the names of the host's objects. Default: <shard>-<replica>.
	Name string `json:"name,omitempty"`

	manifest.Inherited `json:",inline"`
	manifest.Listeners `json:",inline"`

	// The native protocol's port. Default: 9000.
	TCPPort manifest.Int `json:"tcpPort,omitempty" range:"1,65535"`
	// The native protocol's TLS port. Default: 9440, if secure.
	TLSPort manifest.Int `json:"tlsPort,omitempty" range:"1,65535"`
	// The HTTP port. Default: 8123.
	HTTPPort manifest.Int `json:"httpPort,omitempty" range:"1,65535"`
	// The HTTPS port. Default: 8443, if secure.
	HTTPSPort manifest.Int `json:"httpsPort,omitempty" range:"1,65535"`
	// The port from which replicas fetch parts. Default: 9009, or 9010 with spec.tls.
	InterserverHTTPPort manifest.Int `json:"interserverHTTPPort,omitempty" range:"1,65535"`
}
