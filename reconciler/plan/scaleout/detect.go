package scaleout

import (
	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/hooks"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// age is how long a cluster has had hosts that its servers know of.
type age int

const (
	// unfounded is a cluster whose hosts all start together, with nothing to copy.
	unfounded age = iota
	// young is one whose other objects may be missing only from the informers.
	young
	established
)

func clusterAges(snapshot *topology.Snapshot) map[string]age {
	ages := map[string]age{}
	for _, host := range snapshot.All() {
		if !host.Listed || host.StatefulSet == nil {
			continue
		}
		own := young
		if snapshot.Now.Sub(host.StatefulSet.CreationTimestamp.Time) > topology.CacheLag {
			own = established
		}
		ages[host.Shard.Cluster] = max(ages[host.Shard.Cluster], own)
	}
	return ages
}

// detectPhase finds out from the objects whether a host of ClickHouse is new, has a new disk, or is being started.
func (s starter) detectPhase(host *topology.Host, cluster age) state.Stage {
	stage := host.Stage
	switch {
	case stage.Phase == state.Unreadable:
		return stage
	case !host.Listed && cluster != unfounded:
		return s.enter(stage, state.Joining, normalized.HostCreate)
	case stage.LacksSchema():
		if stage.Loss == state.PastConsent && !s.Consents(host.Name) {
			stage.Loss = state.Unplanned
		}
		return stage
	case s.awaitsOtherDisk(host):
		return s.enter(stage, state.Joining, normalized.HostCreate)
	case s.cameBackEmpty(host) && stage.Loss.IsPlanned():
		return s.rebuild(stage, stage.Loss)
	case cluster == established && s.hasNewDisk(host), s.cameBackEmpty(host) && !wasRestarted(stage):
		return s.lose(host, stage)
	case s.cameBackEmpty(host) && stage.Phase == state.Starting && s.Consents(host.Name):
		return s.rebuild(stage, state.Accepted)
	case stage.Phase != state.Serving || s.Form.Stop:
		return stage
	}
	return s.detectStart(host, cluster)
}

func (s starter) detectStart(host *topology.Host, cluster age) state.Stage {
	set := host.StatefulSet
	switch {
	case set == nil && host.Pod != nil && host.Pod.Labels[s.Form.Engine.Label(engine.LabelReady)] == engine.NotReady:
		// Its stage went with its StatefulSet.
		return s.enter(host.Stage, state.Starting, "")
	case set == nil && cluster != established && hooks.AnyAfter(host.Cluster, normalized.HostCreate):
		return s.enter(host.Stage, state.Starting, normalized.HostCreate)
	case host.IsScaledToZero() && hooks.AnyAfter(host.Cluster, normalized.HostStart):
		return s.enter(host.Stage, state.Starting, normalized.HostStart)
	}
	return host.Stage
}

// enter leaves a stage that is in a phase already as it is.
func (s starter) enter(stage state.Stage, phase state.Phase, event normalized.Event) state.Stage {
	if stage.Phase == phase {
		return stage
	}
	return state.Stage{Phase: phase, Since: s.Now.Unix(), Event: event}
}

// lose is for a disk that was not meant to go.
func (s starter) lose(host *topology.Host, stage state.Stage) state.Stage {
	if s.Consents(host.Name) {
		return s.rebuild(stage, state.PastConsent)
	}
	return s.rebuild(stage, state.Unplanned)
}

// rebuild keeps the hooks of a restart that is under way.
func (s starter) rebuild(stage state.Stage, loss state.Loss) state.Stage {
	return state.Stage{Phase: state.Rebuilding, Since: s.Now.Unix(), Event: stage.Event, Loss: loss}
}

// wasRestarted reports whether a host has yet to prove itself with a change.
func wasRestarted(stage state.Stage) bool {
	return stage.Replaces != "" || stage.Previous != nil
}
