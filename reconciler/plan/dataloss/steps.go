package dataloss

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
)

// DeletePod returns the step of a restart, or of a stop that no controller would carry out.
// The host must have passed the guards, of which the gate is one.
func (g Gate) DeletePod(host *topology.Host) kube.Step {
	return g.announced(host, kube.Step{
		Action: kube.Delete, Object: host.Pod, Host: host.Name,
		Reason: kube.Restarting, Message: "Restarting " + host.Name,
	})
}

// DeleteWorkload returns the step for a host that is Stopping: its StatefulSet goes, or without one its stray pod.
func (g Gate) DeleteWorkload(host *topology.Host) kube.Step {
	var workload client.Object = host.Pod
	if host.StatefulSet != nil {
		workload = host.StatefulSet
	}
	return g.announced(host, kube.Step{
		Action: kube.Delete, Object: workload, Reason: "RemovingHost", Message: "Removing " + host.Name,
	})
}

func (g Gate) announced(host *topology.Host, step kube.Step) kube.Step {
	if g.Consents(host.Name) && g.GivesUpData(host) {
		step.Loss = true
		step.Message += ", and giving up its data as " + keys.AllowDataLoss + " allows"
	}
	return step
}
