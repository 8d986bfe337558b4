package health

import (
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/probe"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
)

// settlesWithin is how long a pod may take to be made, and a PVC to be bound, before the cause is looked for.
const settlesWithin = 5 * time.Second

// findObstacle is for a host that is not ready. It returns nil if its pod's status tells all that is known.
func (e examiner) findObstacle(host *topology.Host) *topology.Wait {
	if host.Pod == nil {
		since, missing := e.PodMissingSince[host.Name]
		if !missing || host.StatefulSet == nil || !e.alarm.Due(since.Add(settlesWithin)) {
			return nil
		}
		if wait := AwaitAdmission(e.ask, host); len(wait.AllProblems()) > 0 {
			return &topology.Wait{Reason: topology.ForPodCreation, Err: wait.Err, Problems: wait.Problems}
		}
		return nil
	}
	if kube.IsTerminating(host.Pod) {
		return nil
	}
	switch wait := topology.Diagnose(host.Pod); {
	case wait.Reason == topology.ForNode:
		return e.findMissingClass(host)
	case errors.Is(wait.Err, topology.ErrCrashLoop) && wait.Detail == kube.ServerContainer(host.Pod).Name:
		if words, _ := e.ask.ReadLastWords(host).Value(); words != "" {
			wait.Err = fmt.Errorf("%w, after it wrote: %s", wait.Err, words)
			return wait
		}
	}
	return nil
}

func (e examiner) findMissingClass(host *topology.Host) *topology.Wait {
	for _, name := range kube.ClaimsIn(&host.Pod.Spec) {
		pvc := kube.Get[*corev1.PersistentVolumeClaim](e.Live, name)
		if pvc == nil || pvc.Status.Phase != corev1.ClaimPending || kube.IsTerminating(pvc) ||
			!e.alarm.Due(pvc.CreationTimestamp.Add(settlesWithin)) {
			continue
		}
		class := ptr.Deref(pvc.Spec.StorageClassName, "")
		if class == "" {
			continue
		}
		if exists, known := e.ask.HasStorageClass(class).Value(); known && !exists {
			return (&topology.Wait{Reason: topology.ForStorageClass, Detail: class}).Stalls(status.ClaimProblem,
				"the claim %s asks for the storage class %s, which does not exist; correct its template, "+
					"or create the class", name, class)
		}
	}
	return nil
}

// AwaitAdmission returns nil if the API server would make the next pod of a host with a StatefulSet.
func AwaitAdmission(ask *probe.Asker, host *topology.Host) *topology.Wait {
	answer := ask.DryRunPod(host)
	wait := answer.Await(topology.Wait{Reason: topology.ForPodAdmission})
	if _, refused := errors.AsType[*kube.RefusedError](answer.Err); refused {
		return wait.Stalls(status.PodForbidden, "the next pod of %s would be refused: %s", host.Name, answer.Err)
	}
	return wait
}
