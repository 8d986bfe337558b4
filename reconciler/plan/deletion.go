package plan

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/adopt"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/dataloss"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/hooks"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/probe"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// Deletion is a resource on its way out.
type Deletion struct {
	// Form is nil if the resource has no current one.
	Form  *normalized.Form
	Owner kube.Owner
	Live  kube.Live
	// Orphan says that the deletion was asked to leave the children.
	Orphan bool
	// Uninstall says that the resource goes only because its CRD does.
	Uninstall bool
}

func (d Deletion) keepsAll() bool {
	if d.Uninstall || d.Orphan || d.Form == nil {
		return true
	}
	// The garbage collector may have finished orphaning before we looked.
	return d.Owner.HasOrphans(d.Live) || len(adopt.Unadopted(d.Form.Engine, d.Owner, d.Live)) > 0
}

func (d Deletion) gate() dataloss.Deletion {
	return dataloss.Deletion{Form: d.Form, Owner: d.Owner, Live: d.Live}
}

// usersLeaveWithin bounds the wait for an installation that is being deleted too, and drops its replicas.
const usersLeaveWithin = 45 * time.Second

// AwaitedUsers reports whether a Keeper must stay for some of the installations that use it, and names
// those that are not being deleted. Once its members have gone, as with its namespace, nothing is left to wait with.
func (d Deletion) AwaitedUsers(users []*stored.Resource, now time.Time) (staying []string, awaited bool) {
	if d.keepsAll() || len(kube.All[*appsv1.StatefulSet](d.Live)) == 0 {
		return nil, false
	}
	for _, user := range users {
		if user.DeletionTimestamp == nil {
			staying = append(staying, user.Namespace+"/"+user.Name)
			continue
		}
		finalizing := slices.Contains(user.Finalizers, engine.ClickHouse.Traits().Finalizer)
		awaited = awaited || finalizing && now.Sub(user.DeletionTimestamp.Time) < usersLeaveWithin
	}
	return staying, awaited || len(staying) > 0
}

// Orders returns what the servers should do before they go: first run their hooks, and then drop tables.
func (d Deletion) Orders() (hookRuns, drops []probe.Request) {
	if d.keepsAll() || d.Form.Engine != engine.ClickHouse {
		return nil, nil
	}
	var servers []probe.Target
	for _, position := range d.Form.Hosts() {
		pod := kube.Get[*corev1.Pod](d.Live, position.Host.PodName())
		set := kube.Get[*appsv1.StatefulSet](d.Live, position.Host.StatefulSet)
		if !kube.IsReady(pod) || state.EndpointOf(pod).Port == 0 || set == nil || !d.Owner.Controls(set) {
			continue
		}
		server := probe.Target{Pod: pod, Cluster: position.Cluster}
		servers = append(servers, server)
		if queries := hooks.QueriesBefore(position.Cluster, normalized.HostDelete); len(queries) > 0 {
			hookRuns = append(hookRuns, probe.HookRequest(server, queries))
		}
	}
	return hookRuns, d.gate().DropTables(servers)
}

// Steps returns what must be done before the finalizer is removed, in phases.
// The garbage collector sees to the other children.
func (d Deletion) Steps() [][]kube.Step {
	switch {
	case d.Uninstall:
		return [][]kube.Step{d.disown()}
	case d.keepsAll():
		return nil
	}
	// A StatefulSet would make a deleted PVC anew, and a Certificate its Secret.
	var makers, made []kube.Step
	for _, object := range kube.All[client.Object](d.Live) {
		switch {
		case kube.KeyOf(object).Kind == "Certificate" && d.Owner.Controls(object):
			makers = append(makers, kube.Step{Action: kube.Delete, Object: object, Optional: true})
		case kube.IsIssued(object):
			made = append(made, kube.Step{Action: kube.Delete, Object: object, Optional: true})
		}
	}
	return [][]kube.Step{
		d.markWholeLogs(), slices.Concat(d.gate().Workloads(), makers), slices.Concat(d.gate().Claims(), made),
	}
}

// markWholeLogs is for a Keeper, whose users have gone by now. A later one can start from any such claim alone.
func (d Deletion) markWholeLogs() []kube.Step {
	var steps []kube.Step
	for _, pvc := range kube.All[*corev1.PersistentVolumeClaim](d.Live) {
		disk := state.DiskOf(pvc)
		pod := kube.Get[*corev1.Pod](d.Live, kube.PodName(disk.Host))
		if disk.Ensemble == nil || disk.Content != state.SomeLog || !kube.IsReady(pod) ||
			!kube.UsesClaim(pod, pvc.Name) {
			continue
		}
		disk.Content = state.WholeLog
		patch := kube.MetadataPatch{UID: string(pvc.UID), Annotations: kube.Changes{state.DiskKey: new(disk.Encode())}}
		steps = append(steps, kube.Step{Action: kube.Patch, Object: pvc, Patch: patch.Encode()})
	}
	return steps
}

// disown keeps the children from the garbage collector.
func (d Deletion) disown() []kube.Step {
	var steps []kube.Step
	isOurs := func(owner metav1.OwnerReference) bool { return owner.UID == d.Owner.UID }
	for _, child := range kube.All[client.Object](d.Live) {
		if d.Owner.Controls(child) {
			patch := kube.AsSeen(child)
			patch.OwnerReferences = slices.DeleteFunc(slices.Clone(child.GetOwnerReferences()), isOurs)
			steps = append(steps, kube.Step{Action: kube.Patch, Object: child, Patch: patch.Encode()})
		}
	}
	return steps
}
