package lifecycle_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/lifecycle"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

func TestWhichHostIsSteady(t *testing.T) {
	host := &topology.Host{Condition: topology.Condition{Up: true}}
	startup := func(phase state.Phase) map[*topology.Host]lifecycle.Startup {
		return map[*topology.Host]lifecycle.Startup{host: {Stage: state.Stage{Phase: phase}}}
	}
	restart := func(phase lifecycle.RestartPhase) map[*topology.Host]lifecycle.Restart {
		return map[*topology.Host]lifecycle.Restart{host: {Phase: phase}}
	}
	for name, c := range map[string]struct {
		decided lifecycle.Decisions
		steady  bool
	}{
		"one that serves":             {lifecycle.Decisions{Startups: startup(state.Serving)}, true},
		"not one that starts":         {lifecycle.Decisions{Startups: startup(state.Starting)}, false},
		"not one that cannot be told": {lifecycle.Decisions{Startups: startup(state.Unreadable)}, false},
		"one that a guard holds":      {lifecycle.Decisions{Restarts: restart(lifecycle.Guarded)}, true},
		"not one that is let through": {lifecycle.Decisions{Restarts: restart(lifecycle.Preparing)}, false},
		"not one whose drain is yet to be undone": {
			lifecycle.Decisions{Routes: map[*topology.Host]lifecycle.Route{host: {Drain: state.DrainCancelled}}}, false,
		},
	} {
		NewWithT(t).Expect(c.decided.IsSteady(host)).To(Equal(c.steady), name)
	}
}

func TestASiblingIsOneThatHoldsItsPlace(t *testing.T) {
	shard, position := &topology.Shard{}, normalized.Position{Host: &normalized.Host{}}
	for _, name := range []string{"self", "voter", "joiner"} {
		shard.Hosts = append(shard.Hosts, &topology.Host{Name: name, Position: position, Shard: shard})
	}
	shard.Removed = []*topology.Host{{Name: "queued"}, {Name: "draining"}}
	decided := lifecycle.Decisions{
		Ensemble: lifecycle.Ensemble{NonVoters: map[*topology.Host]bool{shard.Hosts[2]: true}},
		Removals: map[string]lifecycle.Removal{
			"queued":   {Phase: lifecycle.Queued, Listed: true},
			"draining": {Phase: lifecycle.Draining},
		},
	}
	NewWithT(t).Expect(decided.Siblings(shard.Hosts[0])).To(
		HaveExactElements(HaveField("Name", "voter"), HaveField("Name", "queued")))
}
