package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gatehouse-operator/gatehouse/api/manifest"
)

// ClickHouseOperatorConfiguration changes the defaults of every installation. Only those in
// the operator's namespace count, in the order of their names: later values win, and lists add
// up. A change needs no restart, and reaches an installation at that installation's next edit.
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=chopconf
// +kubebuilder:printcolumn:name="age",type=date,JSONPath=`.metadata.creationTimestamp`
type ClickHouseOperatorConfiguration struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// The defaults.
	Spec OperatorSpec `json:"spec"`
}

// ClickHouseOperatorConfigurationList is a list of ClickHouseOperatorConfigurations.
// +kubebuilder:object:root=true
type ClickHouseOperatorConfigurationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []ClickHouseOperatorConfiguration `json:"items"`
}

// OperatorSpec is the spec of a ClickHouseOperatorConfiguration.
// +kubebuilder:pruning:PreserveUnknownFields
type OperatorSpec struct {
	// What to watch. Use the flag --watch-namespaces instead.
	Watch Watch `json:"watch,omitzero" inert:"process"`
	// Defaults for ClickHouse servers.
	ClickHouse ClickHouseDefaults `json:"clickhouse,omitzero"`
	// Defaults for Keeper servers.
	Keeper KeeperDefaults `json:"keeper,omitzero" inert:"folder"`
	// Templates that are files on the operator's disk.
	Template TemplateFolders `json:"template,omitzero" inert:"folder"`
	// How changes are rolled out.
	Reconcile ReconcileDefaults `json:"reconcile,omitzero"`
	// The annotations of a resource that are copied to its objects.
	Annotation Propagation `json:"annotation,omitzero"`
	// The labels of a resource that are copied to its objects.
	Label LabelPropagation `json:"label,omitzero"`
	// The labels of exported metrics.
	Metrics MetricsOutput `json:"metrics,omitzero"`
	// The optional fields of status.
	Status StatusOutput `json:"status,omitzero" inert:"process"`
	// Defaults for StatefulSets.
	StatefulSet StatefulSetDefaults `json:"statefulSet,omitzero"`
	// Defaults for pods.
	Pod PodDefaults `json:"pod,omitzero"`
	// Logging. Use the flags that start with --zap instead.
	Logger Logger `json:"logger,omitzero" inert:"process"`
	// The security of the operator's own connections.
	Security OperatorSecurity `json:"security,omitzero"`
	// Exceptions to the webhook's rules. Gatehouse's own.
	Admission Admission `json:"admission,omitzero"`

	FlatKeys `json:",inline"`
}

// Admission holds exceptions to the webhook's rules.
// +kubebuilder:pruning:PreserveUnknownFields
type Admission struct {
	// The rules that only warn in some namespaces, unless the fault bears on data or access.
	WarnOnly []LoweredRules `json:"warnOnly,omitempty"`
}

// LoweredRules names rules that only warn in some namespaces.
// +kubebuilder:pruning:PreserveUnknownFields
type LoweredRules struct {
	// The namespaces, by name.
	Namespaces []string `json:"namespaces,omitempty"`
	// Either or both of unknown-field and bad-value.
	Rules []string `json:"rules,omitempty"`
}

// ClickHouseDefaults holds the defaults for ClickHouse servers.
// +kubebuilder:pruning:PreserveUnknownFields
type ClickHouseDefaults struct {
	// Defaults for configuration files and users.
	Configuration ServerDefaults `json:"configuration,omitzero"`
	// The changes that need a restart.
	ConfigurationRestartPolicy RestartRules `json:"configurationRestartPolicy,omitzero"`
	// How the operator logs in to servers.
	Access Access `json:"access,omitzero"`
	// Configuration added according to the server's version.
	Addons Addons `json:"addons,omitzero" inert:"addon"`
	// How server metrics are collected.
	Metrics MetricsCollection `json:"metrics,omitzero"`
}

// ServerDefaults holds the defaults for configuration files and users.
// +kubebuilder:pruning:PreserveUnknownFields
type ServerDefaults struct {
	// Files on the operator's disk that every installation gets.
	File StockFiles `json:"file,omitzero" inert:"folder"`
	// Defaults for users.
	User UserDefaults `json:"user,omitzero"`
	// Defaults for the hosts from which users may connect.
	Network NetworkDefaults `json:"network,omitzero"`
}

// UserDefaults holds the defaults for users.
// +kubebuilder:pruning:PreserveUnknownFields
type UserDefaults struct {
	// What every user starts from.
	Default DefaultUser `json:"default,omitzero"`
}

// DefaultUser is what every user starts from.
// +kubebuilder:pruning:PreserveUnknownFields
type DefaultUser struct {
	// The profile of a user who names none. Default: default.
	Profile string `json:"profile,omitempty"`
	// The quota of a user who names none. Default: default.
	Quota string `json:"quota,omitempty"`
	// Networks from which every user may connect, besides ::1 and 127.0.0.1.
	NetworksIP []string `json:"networksIP,omitempty"`
	// The password of a user who has none. Without it, such a user is locked.
	Password string `json:"password,omitempty"`
}

// NetworkDefaults holds the defaults for the hosts from which users may connect.
// +kubebuilder:pruning:PreserveUnknownFields
type NetworkDefaults struct {
	// The networks/host_regexp of a user who has none, with the macros {chi} and
	// {namespace}. The default matches the installation's own pods.
	HostRegexpTemplate string `json:"hostRegexpTemplate,omitempty"`
}

// RestartRules says which changes need a restart.
// +kubebuilder:pruning:PreserveUnknownFields
type RestartRules struct {
	// Rules that follow the built-in ones. The last match wins.
	Rules []VersionedRestartRules `json:"rules,omitempty"`
}

// VersionedRestartRules are the restart rules for some server versions.
// +kubebuilder:pruning:PreserveUnknownFields
type VersionedRestartRules struct {
	// A pattern for the image's tag, such as 25.* or *.
	Version string `json:"version,omitempty"`
	// Each maps a pattern, such as settings/logger/* or files/config.d/*.xml,
	// to whether a change there needs a restart.
	Rules []map[string]manifest.Bool `json:"rules,omitempty"`
}

// ReconcileDefaults says how changes are rolled out where an installation does not.
// +kubebuilder:pruning:PreserveUnknownFields
type ReconcileDefaults struct {
	// How much happens at once.
	Runtime RuntimeDefaults `json:"runtime,omitzero"`
	// What to do about a host that does not become ready.
	StatefulSet StatefulSetPolicy `json:"statefulSet,omitzero"`
	// What to wait for and run around each host.
	Host HostPolicy `json:"host,omitzero"`
	// How installations follow their Keepers. Gatehouse always does.
	Coordination Coordination `json:"coordination,omitzero" inert:"obsolete"`
	// When an aborted task is retried. Gatehouse never stops trying.
	Recovery Recovery `json:"recovery,omitzero" inert:"obsolete"`
}

// RuntimeDefaults says how much happens at once.
// +kubebuilder:pruning:PreserveUnknownFields
type RuntimeDefaults struct {
	Concurrency `json:",inline"`

	// Installations worked on at once.
	CHIsThreadsNumber manifest.Int `json:"reconcileCHIsThreadsNumber,omitempty" inert:"process"`
	// Keepers worked on at once.
	CHKsThreadsNumber manifest.Int `json:"reconcileCHKsThreadsNumber,omitempty" inert:"process"`
	// An older name of reconcileCHIsThreadsNumber.
	ThreadsNumber manifest.Int `json:"threadsNumber,omitempty" inert:"process"`
}

// Propagation selects keys to copy from a resource to its objects.
// +kubebuilder:pruning:PreserveUnknownFields
type Propagation struct {
	// The only keys to copy. Default: all.
	Include []string `json:"include,omitempty"`
	// Keys never to copy.
	Exclude []string `json:"exclude,omitempty"`
}

// LabelPropagation selects the labels of child objects.
// +kubebuilder:pruning:PreserveUnknownFields
type LabelPropagation struct {
	Propagation `json:",inline"`

	// Whether a host's objects get labels with its position, such as clusterScopeIndex.
	AppendScope manifest.Bool `json:"appendScope,omitempty"`
}

// StatefulSetDefaults holds the defaults for StatefulSets.
// +kubebuilder:pruning:PreserveUnknownFields
type StatefulSetDefaults struct {
	// How many old revisions a StatefulSet keeps. Default: 10.
	RevisionHistoryLimit manifest.Int `json:"revisionHistoryLimit,omitempty" range:"0,2147483647"`
}

// PodDefaults holds the defaults for pods.
// +kubebuilder:pruning:PreserveUnknownFields
type PodDefaults struct {
	// Seconds that a server has to stop, if its pod template does not say. Default: 120, and 30 for Keeper.
	TerminationGracePeriod manifest.Int `json:"terminationGracePeriod,omitempty" range:"0,2147483647"`
}
