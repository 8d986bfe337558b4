package manifest

// Enum is a string with a fixed set of values. The webhook accepts them in any letter case.
// +kubebuilder:object:generate=false
type Enum interface {
	Values() []string
}

// ReclaimPolicy says whether an object outlives its use.
type ReclaimPolicy string

// The reclaim policies.
const (
	Retain ReclaimPolicy = "Retain"
	Delete ReclaimPolicy = "Delete"
)

// Values implements Enum.
func (ReclaimPolicy) Values() []string { return []string{string(Retain), string(Delete)} }

// Provisioner says how a pod refers to a claim.
type Provisioner string

// The provisioners.
const (
	ByStatefulSet Provisioner = "StatefulSet"
	ByOperator    Provisioner = "Operator"
)

// Values implements Enum.
func (Provisioner) Values() []string { return []string{string(ByStatefulSet), string(ByOperator)} }

// WaitPolicy says whether a rollout waits for running queries.
type WaitPolicy string

// Values implements Enum.
func (WaitPolicy) Values() []string { return []string{"wait", "nowait", "unspecified"} }

// PortDistributionType says how hosts derive their ports from a host template.
type PortDistributionType string

// ClusterScopeIndex adds a host's index in its cluster to each port.
const ClusterScopeIndex PortDistributionType = "ClusterScopeIndex"

// Values implements Enum.
func (PortDistributionType) Values() []string {
	return []string{"Unspecified", string(ClusterScopeIndex)}
}

// PlacementType names a rule for placing pods on nodes.
type PlacementType string

// The placement rules.
const (
	ClickHouseAntiAffinity          PlacementType = "ClickHouseAntiAffinity"
	ShardAntiAffinity               PlacementType = "ShardAntiAffinity"
	ReplicaAntiAffinity             PlacementType = "ReplicaAntiAffinity"
	AnotherNamespaceAntiAffinity    PlacementType = "AnotherNamespaceAntiAffinity"
	AnotherInstallationAntiAffinity PlacementType = "AnotherClickHouseInstallationAntiAffinity"
	AnotherClusterAntiAffinity      PlacementType = "AnotherClusterAntiAffinity"
	MaxNumberPerNode                PlacementType = "MaxNumberPerNode"
	NamespaceAffinity               PlacementType = "NamespaceAffinity"
	InstallationAffinity            PlacementType = "ClickHouseInstallationAffinity"
	ClusterAffinity                 PlacementType = "ClusterAffinity"
	ShardAffinity                   PlacementType = "ShardAffinity"
	ReplicaAffinity                 PlacementType = "ReplicaAffinity"
	PreviousTailAffinity            PlacementType = "PreviousTailAffinity"
	CircularReplication             PlacementType = "CircularReplication"
)

// Values implements Enum.
func (PlacementType) Values() []string {
	return []string{
		"Unspecified", string(ClickHouseAntiAffinity), string(ShardAntiAffinity), string(ReplicaAntiAffinity),
		string(AnotherNamespaceAntiAffinity), string(AnotherInstallationAntiAffinity),
		string(AnotherClusterAntiAffinity), string(MaxNumberPerNode), string(NamespaceAffinity),
		string(InstallationAffinity), string(ClusterAffinity), string(ShardAffinity), string(ReplicaAffinity),
		string(PreviousTailAffinity), string(CircularReplication),
	}
}

// PlacementScope limits the pods that a placement rule looks at.
type PlacementScope string

// The placement scopes.
const (
	ScopeNamespace    PlacementScope = "Namespace"
	ScopeInstallation PlacementScope = "ClickHouseInstallation"
	ScopeCluster      PlacementScope = "Cluster"
	ScopeShard        PlacementScope = "Shard"
	ScopeReplica      PlacementScope = "Replica"
)

// Values implements Enum.
func (PlacementScope) Values() []string {
	return []string{
		"Unspecified", string(ScopeNamespace), string(ScopeInstallation),
		string(ScopeCluster), string(ScopeShard), string(ScopeReplica),
	}
}
