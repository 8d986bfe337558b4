package plan

import (
	"cmp"

	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/lifecycle"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/resources"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// HostState is what is reported of one host.
type HostState struct {
	Name            string
	Ready, Outdated bool
	// Busy says that it waits for itself, not for other hosts.
	Busy bool
	// Wait is nil once the host matches the spec.
	Wait *topology.Wait
}

// IsFailing reports whether the host's pod has an error, and is not just slow.
func (h HostState) IsFailing() bool {
	return h.Wait != nil && h.Wait.Reason == topology.ForContainer
}

// LacksPod reports whether there should be a pod, in which case nothing live tells since when.
func (h HostState) LacksPod() bool {
	return h.Wait != nil && h.Wait.Reason == topology.ForPodCreation
}

func (d *Decision) hostState(host *topology.Host, built resources.Host) HostState {
	outdated := d.Hosts.IsOutdated(host)
	return HostState{
		Name:     host.Name,
		Ready:    kube.IsReady(host.Pod),
		Outdated: outdated,
		Busy:     !outdated || d.Hosts.Restarts[host].IsUnderWay(),
		Wait:     d.firstWait(host, built),
	}
}

// firstWait returns the earliest thing that a host lacks, in the order in which it gets them.
func (d *Decision) firstWait(host *topology.Host, built resources.Host) *topology.Wait {
	switch pod := host.Pod; {
	case built.Hold != nil && built.Hold.Reason == topology.ForEnsembleStart:
		// It cannot join an ensemble that does not run, and nothing more is asked of it.
		return nil
	case built.Hold != nil:
		return built.Hold
	case host.StatefulSet == nil:
		return &topology.Wait{Reason: topology.ForStatefulSet}
	case d.Form.Stop && pod != nil:
		return &topology.Wait{Reason: topology.ForPodStop}
	case d.Form.Stop:
		return nil
	case pod == nil:
		return &topology.Wait{Reason: topology.ForPodCreation}
	case kube.IsTerminating(pod):
		return &topology.Wait{Reason: topology.ForOldPodStop, Since: pod.DeletionTimestamp.Time}
	case d.Hosts.IsOutdated(host), d.Hosts.Restarts[host].DeletesPod():
		return cmp.Or(d.Hosts.Wait(host), &topology.Wait{Reason: topology.ForRestart})
	case !host.Up, !kube.IsReady(pod) && !host.Cluster.HostLifecycle.IgnoreReadiness:
		return topology.Diagnose(pod)
	}
	return cmp.Or(d.Hosts.Wait(host), host.Config, d.awaitOwnSteps(host, built))
}

// awaitOwnSteps is for a host that lacks only what this plan does to it.
func (d *Decision) awaitOwnSteps(host *topology.Host, built resources.Host) *topology.Wait {
	switch {
	case built.StaleFiles:
		return &topology.Wait{Reason: topology.ForConfigReload}
	case d.Hosts.Stage(host) != host.Stage, d.Hosts.Routes[host].InService != host.InService:
		return &topology.Wait{Reason: topology.ForServices}
	}
	return nil
}

// Phases say where one host is in each part of its life. The zero value is a host at rest.
type Phases struct {
	Stage   state.Phase
	Restart lifecycle.RestartPhase
	Removal lifecycle.RemovalPhase
	Member  state.MemberChange
}

func (d *Decision) phases() map[string]Phases {
	all := map[string]Phases{}
	for _, host := range d.Snapshot.Hosts {
		if own := (Phases{Stage: d.Hosts.Stage(host).Phase, Restart: d.Hosts.Restarts[host].Phase}); own != (Phases{}) {
			all[host.Name] = own
		}
	}
	for name, removal := range d.Hosts.Removals {
		all[name] = Phases{Removal: removal.Phase}
	}
	for _, member := range d.Membership.Members {
		if own := all[member.Name]; member.Change != state.MemberSettled {
			own.Member = member.Change
			all[member.Name] = own
		}
	}
	return all
}
