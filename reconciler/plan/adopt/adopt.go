// Package adopt makes the Altinity operator's objects ours, before anything else is planned. It changes
// nothing that a server sees, and restarts no pod.
package adopt

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/altinity"
	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// outdatedRevision is that of an adopted pod which is not what the form asks for.
const outdatedRevision = "altinity"

// Steps returns the next steps of an adoption, and whether one is under way. The common ConfigMap goes last:
// for as long as that is the other operator's, admission can tell from the objects what the installation was.
func Steps(inputs topology.Inputs) (effects topology.Effects, underWay bool) {
	unadopted := Unadopted(inputs.Form.Engine, inputs.Owner, inputs.Live)
	var positions map[string]normalized.Position
	if len(unadopted) > 0 {
		positions = inputs.Form.HostsByStatefulSet()
	}
	for _, object := range unadopted {
		switch set, isSet := object.(*appsv1.StatefulSet); {
		case !isJudged(inputs.Form, object):
		case isSet && isSeenByController(set):
			effects.Prerequisites = append(effects.Prerequisites, adoptStatefulSet(inputs, set, positions[set.Name]))
		case !isSet && (!isCommon(inputs.Form, object) || len(unadopted) == 1):
			step := kube.Step{Action: kube.Patch, Object: object, Patch: takeOwnership(object, inputs.Owner).Encode()}
			effects.Prerequisites = append(effects.Prerequisites, step)
		}
	}
	effects.Workloads = adoptPods(inputs.Live)
	underWay = len(unadopted)+len(effects.Workloads) > 0
	if underWay {
		effects.Await(&topology.Wait{Reason: topology.ForAdoption})
	}
	return effects, underWay
}

// isSeenByController reports whether the StatefulSet's status tells of its present template, if of any.
func isSeenByController(set *appsv1.StatefulSet) bool {
	return set.Status.ObservedGeneration == 0 || set.Status.ObservedGeneration >= set.Generation
}

// takeOwnership hands an object's fields to our manager, so that our next apply removes those that we do not declare.
func takeOwnership(object client.Object, owner kube.Owner) kube.MetadataPatch {
	patch := kube.AsSeen(object)
	patch.Annotations = kube.Changes{keys.AppliedHash: new(outdatedRevision)}
	if _, wrote := altinity.LastWrite(object); wrote {
		upgraded := object.DeepCopyObject().(client.Object)
		if csaupgrade.UpgradeManagedFields(upgraded, sets.New(altinity.FieldManager), kube.FieldManager) == nil {
			patch.ManagedFields = upgraded.GetManagedFields()
		}
	}
	if kube.KeyOf(object).Kind != normalized.ClaimKind && !owner.Controls(object) {
		patch.OwnerReferences = []metav1.OwnerReference{owner.OwnerReference}
	}
	return patch
}

// adoptStatefulSet ends rolling updates in the same request that touches the template, so that no pod goes.
// The position is the zero value for a host that the form does not have.
func adoptStatefulSet(inputs topology.Inputs, set *appsv1.StatefulSet, position normalized.Position) kube.Step {
	form := inputs.Form
	found := form.Adoption.Hosts[set.Name]
	adoption := state.Adoption{
		At:       inputs.Now.Unix(),
		Revision: outdatedRevision,
		Endpoint: render.DeclaredEndpoint(&set.Spec.Template.Spec).Encode(),
		Template: set.Status.UpdateRevision,
	}
	if found.Current && position.Host != nil {
		adoption.Revision, adoption.Endpoint = form.PodRevision(position), render.NextEndpoint(form, position).Encode()
	}
	if found.NeedsStart {
		adoption.StartedSince = form.Adoption.EditedAt.Unix()
	}

	var stage state.Stage
	pod := kube.Get[*corev1.Pod](inputs.Live, kube.PodName(set.Name))
	if found.LacksSchema {
		stage = state.Stage{Phase: state.Joining, Since: inputs.Now.Unix()}
	} else if pod != nil && pod.Labels[form.Engine.Label(engine.LabelReady)] == engine.NotReady {
		stage = state.Stage{Phase: state.Starting, Since: inputs.Now.Unix()}
	}

	metadata := takeOwnership(set, inputs.Owner)
	metadata.Annotations[state.AdoptionKey] = new(adoption.Encode())
	metadata.Annotations[state.StageKey] = new(stage.Encode())
	if found.Member != nil {
		metadata.Annotations[state.MemberKey] = new(memberOf(form, set).Encode())
	}
	var spec struct {
		Template       kube.TemplatePatch `json:"template"`
		UpdateStrategy kube.Changes       `json:"updateStrategy"`
	}
	spec.Template.Metadata.Annotations, spec.UpdateStrategy = podAnnotations(adoption), kube.OnDelete()
	return kube.Step{
		Action:  kube.Patch,
		Object:  set,
		Patch:   kube.WithSpec(metadata, spec),
		Host:    set.Name,
		Reason:  "Adopting",
		Message: "Taking over " + set.Name + " from the Altinity operator",
	}
}

func memberOf(form *normalized.Form, set *appsv1.StatefulSet) state.Member {
	found := form.Adoption.Hosts[set.Name].Member
	member := state.Member{
		Name:    set.Name,
		Cluster: set.Labels[form.Engine.Label(engine.LabelCluster)],
		Shard:   set.Labels[form.Engine.Label(engine.LabelShard)],
		ID:      found.ID,
		Port:    found.Port,
	}
	if found.Address != set.Name {
		member.Address = found.Address
	}
	return member
}

func podAnnotations(adoption state.Adoption) kube.Changes {
	return kube.Changes{keys.Revision: &adoption.Revision, state.EndpointKey: &adoption.Endpoint}
}

// adoptPods gives the pods of adopted StatefulSets what one of ours is born with.
func adoptPods(live kube.Live) []kube.Step {
	var steps []kube.Step
	for _, object := range live {
		pod, isPod := object.(*corev1.Pod)
		if !isPod || kube.HasRevision(pod) || kube.IsTerminating(pod) {
			continue
		}
		// A host whose adoption cannot be read is held, and reported, by the plan.
		adoption, _ := state.AdoptionOf(kube.Get[*appsv1.StatefulSet](live, kube.HostOf(pod)))
		if adoption.At == 0 {
			continue
		}
		if adoption.Template != "" && pod.Labels[appsv1.StatefulSetRevisionLabel] != adoption.Template {
			adoption.Revision, adoption.Endpoint = outdatedRevision, render.DeclaredEndpoint(&pod.Spec).Encode()
		} else if adoption.StartedSince > 0 && !hasStartedAfter(pod, adoption.StartedSince) {
			adoption.Revision = outdatedRevision
		}
		patch := kube.MetadataPatch{UID: string(pod.UID), Annotations: podAnnotations(adoption)}
		steps = append(steps, kube.Step{Action: kube.Patch, Object: pod, Patch: patch.Encode(), Host: kube.HostOf(pod)})
	}
	return steps
}

func hasStartedAfter(pod *corev1.Pod, unix int64) bool {
	return pod.CreationTimestamp.Unix() > unix ||
		slices.ContainsFunc(pod.Status.ContainerStatuses, func(container corev1.ContainerStatus) bool {
			return container.State.Running != nil && container.State.Running.StartedAt.Unix() > unix
		})
}
