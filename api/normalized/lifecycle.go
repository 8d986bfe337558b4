package normalized

import "slices"

// HostLifecycle says how the hosts of a cluster are restarted, added and removed.
type HostLifecycle struct {
	// ExcludeSeconds is how long a host is out of the Services before its queries are counted.
	ExcludeSeconds int32 `json:"excludeSeconds,omitempty"`
	// DrainSeconds is how long its queries may then go on. Zero does not wait for them.
	DrainSeconds int32 `json:"drainSeconds,omitempty"`
	// AwaitNew and AwaitAll say whether replication is checked on new hosts, and on all.
	AwaitNew bool `json:"awaitNew,omitempty"`
	AwaitAll bool `json:"awaitAll,omitempty"`
	// MaxLagSeconds is the lag that counts as caught up.
	MaxLagSeconds int32 `json:"maxLagSeconds,omitempty"`
	// IgnoreReadiness counts a pod as up once its containers have started.
	IgnoreReadiness bool `json:"ignoreReadiness,omitempty"`
	// DropRemoved and DropLost say whether Keeper forgets a replica that was removed, or lost its disk.
	DropRemoved bool `json:"dropRemoved,omitempty"`
	DropLost    bool `json:"dropLost,omitempty"`
	// ReplicaSchema and ShardSchema are what a host copies from its own shard, and from another.
	ReplicaSchema Schema `json:"replicaSchema,omitempty"`
	ShardSchema   Schema `json:"shardSchema,omitempty"`

	HostHooks    Hooks `json:"hostHooks,omitzero"`
	ClusterHooks Hooks `json:"clusterHooks,omitzero"`
}

// Schema is the part of a server's definitions that is copied.
type Schema string

// The parts.
const (
	WholeSchema       Schema = "All"
	DistributedSchema Schema = "DistributedTablesOnly"
	NoSchema          Schema = "None"
)

// FailureAction is what follows when a host fails.
type FailureAction string

// The actions.
const (
	Abort    FailureAction = "abort"
	Ignore   FailureAction = "ignore"
	Rollback FailureAction = "rollback"
	Recreate FailureAction = "recreate"
)

// Hooks are the statements around a change.
type Hooks struct {
	Pre  []Hook `json:"pre,omitempty"`
	Post []Hook `json:"post,omitempty"`
}

// IsZero makes empty lists encode as absent ones do.
func (h Hooks) IsZero() bool {
	return len(h.Pre)+len(h.Post) == 0
}

// Hook is some statements, and when they run.
type Hook struct {
	Events  []Event  `json:"events"`
	Queries []string `json:"queries"`
	// Target is that of a cluster's hook.
	Target        HookTarget `json:"target,omitempty"`
	IgnoreFailure bool       `json:"ignoreFailure,omitempty"`
}

// FiresOn reports whether a hook is for one of some events.
func (h Hook) FiresOn(events ...Event) bool {
	return slices.ContainsFunc(h.Events, func(own Event) bool {
		return own == AnyEvent || slices.Contains(events, own)
	})
}

// Event is a change that fires hooks.
type Event string

// The events.
const (
	AnyEvent          Event = "Any"
	HostCreate        Event = "HostCreate"
	HostUpdate        Event = "HostUpdate"
	HostDelete        Event = "HostDelete"
	HostStart         Event = "HostStart"
	HostStop          Event = "HostStop"
	HostConfigRestart Event = "HostConfigRestart"
	HostRollout       Event = "HostRollout"
	HostShutdown      Event = "HostShutdown"
	ClusterCreate     Event = "ClusterCreate"
	ClusterReconcile  Event = "ClusterReconcile"
	ClusterDelete     Event = "ClusterDelete"
)

// HookTarget says on which hosts a cluster's hook runs.
type HookTarget string

// The targets.
const (
	FirstHost HookTarget = "FirstHost"
	AllHosts  HookTarget = "AllHosts"
	AllShards HookTarget = "AllShards"
)
