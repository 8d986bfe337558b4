package manifest

// Inherited is what a cluster, shard or replica hands down to its hosts, and what
// a host may set for itself. The lowest level that sets a key wins.
// +kubebuilder:pruning:PreserveUnknownFields
type Inherited struct {
	// Server settings by path, such as logger/level, for the hosts at and below this level.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Settings Settings `json:"settings,omitempty"`
	// Files by name, placed in conf.d on the hosts at and below this level.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Files Settings `json:"files,omitempty"`
	// The entries of spec.templates that apply at and below this level.
	Templates TemplateRefs `json:"templates,omitzero"`
}

// TemplateRefs selects entries of spec.templates by name.
// +kubebuilder:pruning:PreserveUnknownFields
type TemplateRefs struct {
	// The host template that gives hosts their ports.
	HostTemplate string `json:"hostTemplate,omitempty"`
	// The pod template that hosts run.
	PodTemplate string `json:"podTemplate,omitempty"`
	// The claim template mounted at the data directory.
	DataVolumeClaimTemplate string `json:"dataVolumeClaimTemplate,omitempty"`
	// The claim template mounted at the log directory. ClickHouse pods also get a
	// container named clickhouse-log, from which the files can be read.
	LogVolumeClaimTemplate string `json:"logVolumeClaimTemplate,omitempty"`
	// An older name of dataVolumeClaimTemplate.
	VolumeClaimTemplate string `json:"volumeClaimTemplate,omitempty"`
	// The template of the installation-wide Service. Only read under spec.defaults.
	ServiceTemplate string `json:"serviceTemplate,omitempty"`
	// Templates of further installation-wide Services. Only read under spec.defaults.
	ServiceTemplates []string `json:"serviceTemplates,omitempty"`
	// The template of one Service for each cluster.
	ClusterServiceTemplate string `json:"clusterServiceTemplate,omitempty"`
	// The template of one Service for each shard.
	ShardServiceTemplate string `json:"shardServiceTemplate,omitempty"`
	// The template of each host's own Service.
	ReplicaServiceTemplate string `json:"replicaServiceTemplate,omitempty"`
}

// Defaults is the base from which every cluster inherits.
// +kubebuilder:pruning:PreserveUnknownFields
type Defaults struct {
	// Whether hosts name each other by full DNS name. Default: no.
	ReplicasUseFQDN Bool `json:"replicasUseFQDN,omitempty"`
	// How ON CLUSTER statements run. ClickHouse only.
	DistributedDDL DistributedDDL `json:"distributedDDL,omitzero"`
	// Applies to the claim templates that do not say otherwise.
	StorageManagement StorageManagement `json:"storageManagement,omitzero"`
	// The entries of spec.templates that apply unless a lower level names another.
	Templates TemplateRefs `json:"templates,omitzero"`
}

// DistributedDDL configures the queue of ON CLUSTER statements.
// +kubebuilder:pruning:PreserveUnknownFields
type DistributedDDL struct {
	// The settings profile under which queued statements run.
	Profile string `json:"profile,omitempty"`
}

// StorageManagement says how claims are attached and when they are deleted.
// +kubebuilder:pruning:PreserveUnknownFields
type StorageManagement struct {
	// StatefulSet (default) lists the claim among the StatefulSet's volumeClaimTemplates;
	// Operator mounts it as a plain volume, as is always done for a Keeper. The claim has the same name either way.
	Provisioner Provisioner `json:"provisioner,omitempty"`
	// Retain keeps a claim when its host or resource is removed; Delete does not. Default:
	// Delete, except that deleting the resource keeps its claims.
	ReclaimPolicy ReclaimPolicy `json:"reclaimPolicy,omitempty"`
}

// PDB configures a cluster's PodDisruptionBudget.
// +kubebuilder:pruning:PreserveUnknownFields
type PDB struct {
	// Whether the cluster gets PodDisruptionBudgets. Default: yes.
	PDBManaged Bool `json:"pdbManaged,omitempty"`
	// How many of the whole cluster's pods may be evicted at once. Default: one of each shard.
	PDBMaxUnavailable *Int `json:"pdbMaxUnavailable,omitempty" range:"0,65535"`
}

// Listeners chooses between plain and TLS ports.
// +kubebuilder:pruning:PreserveUnknownFields
type Listeners struct {
	// Whether the plain ports are open. Default: yes. An empty string means no.
	Insecure *Bool `json:"insecure,omitempty"`
	// Whether the TLS ports are open and peers use them. Default: yes with spec.tls,
	// else no. Without spec.tls, certificates go in the openSSL settings.
	Secure *Bool `json:"secure,omitempty"`
}
