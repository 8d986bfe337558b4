package manifest

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Templates holds the named pod, claim and Service templates.
// +kubebuilder:pruning:PreserveUnknownFields
type Templates struct {
	// Pods that hosts can run.
	PodTemplates []PodTemplate `json:"podTemplates,omitempty"`
	// Claims that pods can mount. Each host gets its own.
	VolumeClaimTemplates []ClaimTemplate `json:"volumeClaimTemplates,omitempty"`
	// Services for the installation, its clusters, its shards or its hosts.
	ServiceTemplates []ServiceTemplate `json:"serviceTemplates,omitempty"`
}

// PodTemplate describes a host's pod.
// +kubebuilder:pruning:PreserveUnknownFields
type PodTemplate struct {
	// The name by which podTemplate selects this entry.
	Name string `json:"name,omitempty"`
	// The name of the host's StatefulSet, with macros. Default: chi-{chi}-{cluster}-{host},
	// or chk-{chk}-{cluster}-{host}.
	GenerateName string `json:"generateName,omitempty"`
	// Restricts the pod to nodes with one of these label values.
	Zone Zone `json:"zone,omitzero"`
	// Replaced by podDistribution.
	Distribution string `json:"distribution,omitempty" inert:"obsolete"`
	// Rules that place the pod near, or away from, other hosts.
	PodDistribution []Placement `json:"podDistribution,omitempty"`
	// Labels and annotations for the pod, with macros.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Metadata metav1.ObjectMeta `json:"metadata,omitzero"`
	// A Kubernetes PodSpec: see kubectl explain pod.spec. Ports, probes and mounts that
	// the server needs are added.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Spec corev1.PodSpec `json:"spec,omitzero"`
}

// Zone selects nodes by a label.
// +kubebuilder:pruning:PreserveUnknownFields
type Zone struct {
	// The node label. Default: topology.kubernetes.io/zone.
	Key string `json:"key,omitempty"`
	// The accepted values.
	Values []string `json:"values,omitempty"`
}

// Placement is one rule for placing pods.
// +kubebuilder:pruning:PreserveUnknownFields
type Placement struct {
	// ClickHouseAntiAffinity, ShardAntiAffinity, ReplicaAntiAffinity, AnotherNamespaceAntiAffinity,
	// AnotherClickHouseInstallationAntiAffinity, AnotherClusterAntiAffinity, MaxNumberPerNode,
	// NamespaceAffinity, ClickHouseInstallationAffinity, ClusterAffinity, ShardAffinity,
	// ReplicaAffinity, PreviousTailAffinity or CircularReplication.
	Type PlacementType `json:"type,omitempty"`
	// The pods that an anti-affinity looks at: those of the same Namespace,
	// ClickHouseInstallation, Cluster, Shard or Replica.
	Scope PlacementScope `json:"scope,omitempty"`
	// The limit of MaxNumberPerNode.
	Number Int `json:"number,omitempty" range:"0,65535"`
	// The node label that defines "the same place". Default: kubernetes.io/hostname.
	TopologyKey string `json:"topologyKey,omitempty"`
}

// ClaimTemplate describes a PersistentVolumeClaim.
// +kubebuilder:pruning:PreserveUnknownFields
type ClaimTemplate struct {
	// The name by which dataVolumeClaimTemplate, logVolumeClaimTemplate or a
	// container's volumeMounts select this entry. It starts the name of each claim.
	Name string `json:"name,omitempty"`

	StorageManagement `json:",inline"`

	// Labels and annotations for the claim, with macros.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Metadata metav1.ObjectMeta `json:"metadata,omitzero"`
	// A Kubernetes PersistentVolumeClaimSpec: see kubectl explain pvc.spec.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Spec ClaimSpec `json:"spec,omitzero"`
}

// ClaimSpec is a PersistentVolumeClaimSpec that also catches a misplaced reclaim policy.
type ClaimSpec struct {
	corev1.PersistentVolumeClaimSpec `json:",inline"`

	// Belongs beside the template's name. Honoured here too, with a warning,
	// because ignoring it would delete data.
	ReclaimPolicy ReclaimPolicy `json:"reclaimPolicy,omitempty"`
}

// ServiceTemplate describes a Service.
// +kubebuilder:pruning:PreserveUnknownFields
type ServiceTemplate struct {
	// The name by which serviceTemplate and its relatives select this entry.
	Name string `json:"name,omitempty"`
	// The name of the Service, with macros.
	GenerateName string `json:"generateName,omitempty"`
	// Labels, annotations and finalizers for the Service. Labels and annotations may hold macros.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Metadata metav1.ObjectMeta `json:"metadata,omitzero"`
	// A Kubernetes ServiceSpec: see kubectl explain service.spec. Without ports, it gets those
	// of its hosts. A selector narrows the pods that the Service would otherwise select.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Spec corev1.ServiceSpec `json:"spec,omitzero"`
}

// PortDistribution says how hosts derive their ports from a host template.
// +kubebuilder:pruning:PreserveUnknownFields
type PortDistribution struct {
	// Unspecified gives every host the template's ports. ClusterScopeIndex adds the host's
	// index in its cluster to each, so that hosts can share a node's network.
	Type PortDistributionType `json:"type,omitempty"`
}
