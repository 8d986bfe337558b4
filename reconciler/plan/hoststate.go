package plan

import (
	"cmp"

	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/health"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/lifecycle"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/resources"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// HostState is what is reported of one host.
type HostState struct {
	Name string
	// Ready says that its pod is, and that the shared Services lead to it.
	Ready, Outdated bool
	Symptoms        []health.Symptom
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
	outdated := d.Decided.IsOutdated(host)
	return HostState{
		Name:     host.Name,
		Ready:    kube.IsReady(host.Pod) && host.InService,
		Symptoms: d.Symptoms[host],
		Outdated: outdated,
		Busy:     !outdated || d.Decided.Restarts[host].IsUnderWay(),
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
		return cmp.Or(host.Obstacle, &topology.Wait{Reason: topology.ForPodCreation})
	case kube.IsTerminating(pod):
		return &topology.Wait{Reason: topology.ForOldPodStop, Since: pod.DeletionTimestamp.Time}
	case d.Decided.IsOutdated(host), d.Decided.Restarts[host].DeletesPod():
		return cmp.Or(d.Decided.Wait(host), &topology.Wait{Reason: topology.ForRestart})
	case !host.Up, !kube.IsReady(pod) && !host.Cluster.HostLifecycle.IgnoreReadiness:
		return cmp.Or(host.Obstacle, topology.Diagnose(pod))
	}
	return cmp.Or(d.Decided.Wait(host), host.Config, d.awaitOwnSteps(host, built))
}

// awaitOwnSteps is for a host that lacks only what this plan does to it.
func (d *Decision) awaitOwnSteps(host *topology.Host, built resources.Host) *topology.Wait {
	switch {
	case built.StaleFiles:
		return &topology.Wait{Reason: topology.ForConfigReload}
	case d.Decided.Stage(host).Phase != host.Stage.Phase, d.Decided.Routes[host].InService != host.InService:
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
	for _, host := range d.Hosts {
		own := Phases{Stage: d.Decided.Stage(host).Phase, Restart: d.Decided.Restarts[host].Phase}
		if own != (Phases{}) {
			all[host.Name] = own
		}
	}
	for name, removal := range d.Decided.Removals {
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
