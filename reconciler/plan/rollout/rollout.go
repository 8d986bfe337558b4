// Package rollout decides which outdated pods are replaced now. A pod that is not in use goes at once.
// The others queue, and each must pass every guard; it then runs its hooks and is drained. A host that
// fails with a change can be given its last template back.
package rollout

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/dataloss"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/health"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/lifecycle"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/probe"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// Rollout is what the guards judge a restart against.
type Rollout struct {
	probe.Round
	// decided has the restarts so far.
	decided lifecycle.Decisions
	health  health.Checker
	gate    dataloss.Gate
	guards  []Guard
	tally   tally
}

// Decide returns the restart of every host that is, or may be, concerned.
func Decide(
	round probe.Round, decided lifecycle.Decisions, gate dataloss.Gate, guards []Guard,
) map[*topology.Host]lifecycle.Restart {
	decided.Restarts = map[*topology.Host]lifecycle.Restart{}
	r := &Rollout{
		Round: round, decided: decided, guards: guards,
		health: health.Checker{Round: round, Startups: decided.Startups},
		gate:   gate.After(decided),
	}
	if round.Form.Stop {
		r.prepareStop()
		return decided.Restarts
	}
	for _, host := range round.Hosts {
		r.rollBack(host)
	}
	r.tally = r.newTally()
	for _, host := range r.queue() {
		restart := r.judge(host)
		decided.Restarts[host] = restart
		// A host whose restart depends on an answer keeps its place meanwhile.
		if restart.IsUnderWay() || restart.Wait.IsPending() {
			r.tally.addDown(host)
			r.tally.addTrying(host)
		}
	}
	return decided.Restarts
}

// queue returns the hosts for the guards to judge, in order. It sees to all others.
func (r *Rollout) queue() []*topology.Host {
	var queue []*topology.Host
	for _, host := range r.Hosts {
		r.holdForTerminatingClaim(host)
		if r.isDue(host) && !r.decideUnguarded(host) && host.Up {
			queue = append(queue, host)
		} else if r.holdsOthersBack(host) {
			r.addUnfit(host)
		}
	}
	slices.SortStableFunc(queue, func(a, b *topology.Host) int { return cmp.Compare(r.rank(a), r.rank(b)) })
	return queue
}

// isDue reports whether a host's pod should be replaced, and nothing but the rollout stands before that.
func (r *Rollout) isDue(host *topology.Host) bool {
	return r.decided.IsOutdated(host) && host.HasLivePod() &&
		r.decided.Hold(host) == nil && r.decided.Stage(host).Phase != state.RolledBack
}

// holdForTerminatingClaim spares a pod that alone keeps one of its PVCs from going.
func (r *Rollout) holdForTerminatingClaim(host *topology.Host) {
	if !r.decided.IsOutdated(host) || !host.HasLivePod() {
		return
	}
	for _, pvc := range r.ClaimsOf(host) {
		if pvc == nil || !kube.IsTerminating(pvc) {
			continue
		}
		// A pod that has no node keeps nothing.
		if host.Up || host.Pod.Spec.NodeName != "" && pvc.Status.Phase == corev1.ClaimBound {
			r.hold(host, &topology.Wait{Reason: topology.ForPodDeletionByUser, Detail: pvc.Name})
			return
		}
	}
}

func (r *Rollout) hold(host *topology.Host, wait *topology.Wait) {
	restart := r.decided.Restarts[host]
	restart.Stage, restart.Hold = r.decided.Stage(host), wait
	r.decided.Restarts[host] = restart
}

// The order of the queue.
const (
	begun = iota
	unhealthy
	ordinary
	// leading is a shard's primary or an ensemble's leader, which going last have to move only once.
	leading
)

func (r *Rollout) rank(host *topology.Host) int {
	switch {
	case host.Drain.IsActive(), host.IsBeingReplaced() && host != r.Leader:
		return begun
	case r.decided.Stage(host).Phase != state.Serving, r.isKnownDegraded(host):
		return unhealthy
	case host == r.Leader, host.Pod.Labels[keys.Role] == keys.Primary:
		return leading
	}
	return ordinary
}

// isKnownDegraded is only for a host that is due, since only such a one has been asked lately.
func (r *Rollout) isKnownDegraded(host *topology.Host) bool {
	return host.Up && r.decided.IsOutdated(host) && r.health.WasDegraded(host)
}

func (r *Rollout) judge(host *topology.Host) lifecycle.Restart {
	for _, guard := range r.guards {
		if wait := guard.Check(r, host); wait != nil {
			return r.guarded(host, wait.By(guard.Name))
		}
	}
	return r.prepare(host)
}

func (r *Rollout) guarded(host *topology.Host, wait *topology.Wait) lifecycle.Restart {
	return lifecycle.Restart{Phase: lifecycle.Guarded, Stage: r.decided.Stage(host), Wait: wait}
}
