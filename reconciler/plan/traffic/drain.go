package traffic

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/reconciler/plan/probe"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// newcomersFor is how long a drain also waits for queries that began after it did. Where
// they never stop coming, the server waits for them when it shuts down.
const newcomersFor = 5 * time.Second

// peersReloadWithin bounds the wait for a peer that does not load its files.
const peersReloadWithin = time.Minute

// AwaitDrained is for a host with an active drain whose work others take over. It gives clients and peers
// time to leave, turns away those that have not, and waits for the queries that are left.
func AwaitDrained(round probe.Round, host *topology.Host) *topology.Wait {
	excluded := host.Drain.Began().Add(topology.Seconds(host.Cluster.HostLifecycle.ExcludeSeconds))
	if !round.Alarm.Due(excluded) {
		return &topology.Wait{Guard: topology.GuardDrain, Reason: topology.ForClientsToLeave}
	}
	if wait := awaitAvoided(round, host); wait != nil {
		return wait
	}
	if hasGivenUp(round, host, excluded) {
		return nil
	}
	// Some releases abort an insert whose port is closed.
	server, known := round.Ask.Inspect(host).Value()
	closes := known && server.ClickHouse.Inserts == 0 && probesOnlyHTTP(host.Pod)
	if closes && round.Ask.StopListening(host).IsPending() {
		return &topology.Wait{Guard: topology.GuardDrain, Reason: topology.ForPeersToLeave, Pending: true}
	}
	return awaitQueries(round, host, excluded)
}

// awaitAvoided lasts until the peers of a host that is restarted have loaded files in which they avoid it.
func awaitAvoided(round probe.Round, host *topology.Host) *topology.Wait {
	if host.IsRemoved() || host.Member == nil || host.Cluster.HostLifecycle.ExcludeSeconds == 0 {
		return nil
	}
	unaware := slices.ContainsFunc(round.Hosts, func(peer *topology.Host) bool {
		return peer.Config != nil && peer.Config.Reason != topology.ForCertificateReload
	})
	if (host.Member.Avoided && !unaware) || round.Alarm.Due(host.Drain.Began().Add(peersReloadWithin)) {
		return nil
	}
	return &topology.Wait{Guard: topology.GuardDrain, Reason: topology.ForPeersToLeave}
}

// AwaitIdle is for a host with an active drain that stays in use to the last, since it has no sibling to take over.
func AwaitIdle(round probe.Round, host *topology.Host) *topology.Wait {
	if hasGivenUp(round, host, host.Drain.Began()) {
		return nil
	}
	return awaitQueries(round, host, host.Drain.Began())
}

func deadline(host *topology.Host, since time.Time) time.Time {
	return since.Add(topology.Seconds(host.Cluster.HostLifecycle.DrainSeconds))
}

func hasGivenUp(round probe.Round, host *topology.Host, since time.Time) bool {
	return !host.Reachable || round.Alarm.Due(deadline(host, since))
}

func awaitQueries(round probe.Round, host *topology.Host, since time.Time) *topology.Wait {
	elapsed := round.Now.Sub(since)
	round.Alarm.Set(min(topology.Backoff(elapsed), time.Second))
	answer := round.Ask.Inspect(host)
	server, known := answer.Value()
	if !known {
		return answer.Await(topology.Wait{Guard: topology.GuardDrain, Reason: topology.ForAnswer})
	}
	onlyNewcomers := elapsed >= newcomersFor && server.ClickHouse.OldestQuery < elapsed
	if server.ClickHouse.Queries == 0 || onlyNewcomers {
		return nil
	}
	until := deadline(host, since).UTC().Format(time.TimeOnly + " MST")
	return &topology.Wait{Guard: topology.GuardDrain, Reason: topology.ForQueries, Detail: until}
}

// probesOnlyHTTP reports whether a pod stays alive while its server refuses the native protocol.
func probesOnlyHTTP(pod *corev1.Pod) bool {
	isOther := func(check *corev1.Probe) bool { return check != nil && check.HTTPGet == nil }
	return !slices.ContainsFunc(pod.Spec.Containers, func(container corev1.Container) bool {
		return isOther(container.LivenessProbe) || isOther(container.ReadinessProbe)
	})
}

// resume undoes a drain that did not end in a restart. The pod is marked first, so that a crash cannot
// leave a server that does not listen and looks like any other.
func resume(round probe.Round, host *topology.Host) (state.Drain, *topology.Wait) {
	if host.Drain != state.DrainCancelled {
		return state.DrainCancelled, nil
	}
	if round.Ask.StartListening(host).IsKnown() {
		return state.NotDraining, nil
	}
	return state.DrainCancelled, &topology.Wait{Reason: topology.ForListening, Since: round.TaskStart}
}
