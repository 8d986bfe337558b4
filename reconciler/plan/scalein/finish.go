package scalein

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/dataloss"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/lifecycle"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
)

// finish is for the record of a host whose StatefulSet has gone, and takes it from Stopping to Finished.
func (r *Remover) finish(record *topology.Record) lifecycle.RemovalPhase {
	if r.Form.Stop {
		return lifecycle.Paused
	}
	phase, wait := r.leaveKeeper(record)
	if wait == nil {
		r.discard(record)
		phase, wait = lifecycle.Finished, &topology.Wait{Reason: topology.ForRecordDeletion}
	}
	r.effects.Await(&topology.Wait{Reason: topology.ToFinishRemoval, Host: record.Host, Cause: wait})
	return phase
}

// leaveKeeper returns no wait once Keeper has forgotten the host, or is to go on listing it.
func (r *Remover) leaveKeeper(record *topology.Record) (lifecycle.RemovalPhase, *topology.Wait) {
	if record.Unreadable != nil {
		return lifecycle.Dropping, topology.AwaitReadable(record.Unreadable)
	}
	shard := r.Shard(topology.ShardKey{Cluster: record.Cluster, Name: record.Shard})
	drops := record.Policy.HostLifecycle.DropRemoved
	switch {
	case kube.Get[*corev1.Pod](r.Live, kube.PodName(record.Host)) != nil:
		return lifecycle.Stopping, &topology.Wait{Reason: topology.ForPodStop}
	case !drops && len(shard.Hosts) == 0, dataloss.KeepsData(r.Snapshot, record.Host):
		return lifecycle.Finished, nil
	case !record.PodGone:
		r.recordPodGone(record)
		return lifecycle.Stopping, &topology.Wait{Reason: topology.ForRecordUpdate}
	}
	r.Alarm.Poll(record.LastWrite)
	wait := r.awaitReplication(Leaver{Removal: record.Removal, shard: shard})
	if wait == nil && drops {
		wait = dataloss.DropReplicas(r.Round, r.decided, record)
	}
	return lifecycle.Dropping, wait
}

// recordPodGone moves the last write to now: the pod may have taken rows until it stopped.
func (r *Remover) recordPodGone(record *topology.Record) {
	removal := record.Removal
	removal.PodGone, removal.LastWrite = true, r.Now
	update := kube.Update(kube.Owned(removal.ConfigMap(r.Form), r.Owner), record.ConfigMap)
	r.effects.Prerequisites = append(r.effects.Prerequisites, update)
}
