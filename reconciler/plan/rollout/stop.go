package rollout

import (
	"slices"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/hooks"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/lifecycle"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// prepareStop holds each host that still runs until it has run its hooks, and the gate lets all of them go.
func (r *Rollout) prepareStop() {
	var running []*topology.Host
	for _, host := range r.Hosts {
		// No controller stops a stray pod, so its StatefulSet does not tell.
		runs := host.StatefulSet != nil && !host.IsScaledToZero() ||
			kube.IsStray(host.Pod) && host.HasLivePod()
		switch {
		case runs && r.decided.Hold(host) == nil:
			running = append(running, host)
		case !runs && len(host.Paused) > 0:
			r.decided.Restarts[host] = lifecycle.Restart{Stage: r.decided.Stage(host), Paused: host.Paused}
		}
	}
	for _, step := range []func(*topology.Host) lifecycle.Restart{r.previewStop, r.stop} {
		for _, host := range running {
			r.decided.Restarts[host] = step(host)
		}
		if r.holdAllWithOne(running) {
			return
		}
	}
}

// holdAllWithOne reports whether the gate holds any of some hosts. With a part of them stopped, queries would fail.
func (r *Rollout) holdAllWithOne(hosts []*topology.Host) bool {
	index := slices.IndexFunc(hosts, func(host *topology.Host) bool {
		hold := r.decided.Restarts[host].Hold
		return hold != nil && hold.Guard == topology.GuardDataLoss
	})
	if index < 0 {
		return false
	}
	for _, host := range hosts {
		if r.decided.Restarts[host].Hold == nil {
			r.decided.Restarts[host] = lifecycle.Restart{
				Stage: r.decided.Startups[host].Stage, Paused: r.decided.Restarts[host].Paused,
				Hold: &topology.Wait{Reason: topology.ForOtherStop, Host: hosts[index].Name},
			}
		}
	}
	return true
}

func (r *Rollout) previewStop(host *topology.Host) lifecycle.Restart {
	return lifecycle.Restart{Stage: r.decided.Stage(host), Hold: r.gate.Preview(host)}
}

func (r *Rollout) stop(host *topology.Host) lifecycle.Restart {
	stop := lifecycle.Restart{Stage: r.decided.Stage(host), Hold: hooks.RunBefore(r.Ask, host, normalized.HostStop)}
	if stop.Hold != nil {
		return stop
	}
	stop.Paused, stop.Hold = r.quiesce(host)
	if stop.Hold != nil {
		return stop
	}
	verdict := r.gate.Judge(host)
	stop.Hold = r.gate.Hold(host, verdict)
	switch {
	case verdict.IsLasting():
		stop.Paused = nil
	case stop.Hold == nil && r.gate.IsEphemeral(host):
		stop.Stage.Sighting = state.Sighting{}
	}
	return stop
}
