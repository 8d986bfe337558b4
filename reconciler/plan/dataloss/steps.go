package dataloss

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
)

// letsGo reports whether a host has nothing at stake, or has been judged safe in this round.
func (g Gate) letsGo(host *topology.Host) bool {
	return g.passed[host] || !g.HasStakes(host)
}

// DeletePod returns the step of a restart, or of a stop that no controller would carry out.
// There is none unless the gate lets the host go.
func (g Gate) DeletePod(host *topology.Host) []kube.Step {
	step := kube.Destroy(host.Pod)
	step.Host, step.Reason, step.Message = host.Name, kube.Restarting, "Restarting "+host.Name
	return g.announced(host, step)
}

// DeleteWorkload is like that for a host that is Stopping: its StatefulSet goes, or without one its stray pod.
func (g Gate) DeleteWorkload(host *topology.Host) []kube.Step {
	var workload client.Object = host.Pod
	if host.StatefulSet != nil {
		workload = host.StatefulSet
	}
	if kube.IsTerminating(workload) {
		return nil
	}
	step := kube.Destroy(workload)
	step.Reason, step.Message = "RemovingHost", "Removing "+host.Name
	return g.announced(host, step)
}

// Scale returns a write of a host's StatefulSet, unless that would stop a pod whose data the gate has not let go.
func (g Gate) Scale(host *topology.Host, write kube.Step) []kube.Step {
	stops := g.Form.Stop && !host.IsScaledToZero()
	if stops && g.IsEphemeral(host) && !g.letsGo(host) {
		return nil
	}
	return []kube.Step{write}
}

func (g Gate) announced(host *topology.Host, step kube.Step) []kube.Step {
	if !g.letsGo(host) {
		return nil
	}
	if g.Consents(host.Name) && g.givesUpData(host) {
		step.Loss = true
		step.Message += ", and giving up its data as " + keys.AllowDataLoss + " allows"
	}
	return []kube.Step{step}
}
