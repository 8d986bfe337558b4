package plan

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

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
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
)

const (
	// rivalRests is how long the Altinity operator must have left alone what it wrote after we did.
	rivalRests = 5 * time.Minute
	// outdatedRevision is that of an adopted pod which is not what the form asks for.
	outdatedRevision = "altinity"
)

// adoption is the value of the annotation keys.Adopted.
type adoption struct {
	At       int64  `json:"at"`
	Revision string `json:"revision"`
	Endpoint string `json:"endpoint"`
	// A pod has that revision only if it came from this template, and its server has started since that time.
	Template     string `json:"template,omitempty"`
	StartedSince int64  `json:"startedSince,omitempty"`
}

func adoptionOf(set *appsv1.StatefulSet) (record adoption, adopted bool) {
	text := set.Annotations[keys.Adopted]
	return record, text != "" && json.Unmarshal([]byte(text), &record) == nil
}

// Unadopted returns the objects that are still the Altinity operator's.
func Unadopted(e engine.Engine, owner metav1.OwnerReference, live Live) []client.Object {
	held := Live{}
	for key, object := range live {
		if key.Kind == "Pod" || !altinity.Holds(e, object) {
			continue
		}
		// Users copy labels to Services of their own.
		_, wrote := altinity.LastWrite(object)
		controller := metav1.GetControllerOfNoCopy(object)
		if controller == nil && (wrote || key.Kind == "StatefulSet" || key.Kind == normalized.ClaimKind) || controller != nil && controller.Kind == owner.Kind && controller.Name == owner.Name {
			held[key] = object
		}
	}
	return All[client.Object](held)
}

// IsContested reports whether the Altinity operator has lately written an object that was ours.
func IsContested(object client.Object, now time.Time) bool {
	at, wrote := altinity.LastWrite(object)
	return wrote && appliedFields(object) != nil && now.Sub(at) < rivalRests
}

// IsSurveyed reports whether a form has judged the objects as they are now.
func IsSurveyed(form *normalized.Form, unadopted []client.Object) bool {
	return !slices.ContainsFunc(unadopted, func(object client.Object) bool {
		if _, isSet := object.(*appsv1.StatefulSet); isSet {
			return form.Takeover == nil || form.Takeover.Hosts[object.GetName()].Generation != object.GetGeneration()
		}
		return form.Takeover == nil && isCommon(form, object)
	})
}

func isCommon(form *normalized.Form, object client.Object) bool {
	return KeyOf(object) == Key{"ConfigMap", form.Common.ConfigMap}
}

// takeOver makes the Altinity operator's objects ours, and reports whether that is under way. It
// changes nothing that a server sees. The common ConfigMap goes last: for as long as that is the
// other operator's, admission can tell from the objects what the installation was.
func (c *Course) takeOver() bool {
	unadopted, places := Unadopted(c.Form.Engine, c.Owner, c.Live), map[string]normalized.Place{}
	if len(unadopted) > 0 {
		places = c.Form.HostsByStatefulSet()
	}
	for _, object := range unadopted {
		switch set, isSet := object.(*appsv1.StatefulSet); {
		case !IsSurveyed(c.Form, []client.Object{object}):
		case isSet:
			c.adoptSet(set, places[set.Name])
		case !isCommon(c.Form, object) || len(unadopted) == 1:
			c.notes.Support = append(c.notes.Support, Step{Action: Patch, Object: object, Patch: metadataOnly{Metadata: c.claimFor(object)}.encode()})
		}
	}
	busy := len(unadopted) > 0
	for key, object := range c.Live {
		if key.Kind == "Pod" && !isFromStatefulSet(object.(*corev1.Pod)) {
			busy = c.stampPod(object.(*corev1.Pod)) || busy
		}
	}
	if busy {
		c.notes.await("the takeover of the Altinity operator's objects")
	}
	return busy
}

// claimFor hands an object's fields to our manager, so that our next apply removes those that we do not declare.
func (c *Course) claimFor(object client.Object) metadataPatch {
	patch := asSeen(object)
	patch.Annotations = changes{keys.AppliedHash: new(outdatedRevision)}
	upgraded := object.DeepCopyObject().(client.Object)
	if _, wrote := altinity.LastWrite(object); wrote && csaupgrade.UpgradeManagedFields(upgraded, sets.New(altinity.FieldManager), FieldManager) == nil {
		patch.ManagedFields = upgraded.GetManagedFields()
	}
	if KeyOf(object).Kind != normalized.ClaimKind && !isControlledBy(object, c.Owner) {
		patch.OwnerReferences = []metav1.OwnerReference{c.Owner}
	}
	return patch
}

// adoptSet ends rolling updates in the same request that touches the template, so that no pod goes.
func (c *Course) adoptSet(set *appsv1.StatefulSet, place normalized.Place) {
	if seen := set.Status.ObservedGeneration; seen > 0 && seen < set.Generation {
		return
	}
	found, pod := c.Form.Takeover.Hosts[set.Name], Get[*corev1.Pod](c.Live, set.Name+"-0")
	record := adoption{At: c.Now.Unix(), Revision: outdatedRevision, Endpoint: render.DeclaredEndpoint(&set.Spec.Template.Spec).String(), Template: set.Status.UpdateRevision}
	if found.Current && place.Host != nil {
		record.Revision, record.Endpoint = c.Form.PodRevision(place), render.EndpointOf(c.Form, place).String()
	}
	if found.NeedsStart {
		record.StartedSince = c.Form.Takeover.EditedAt.Unix()
	}
	var phase stage
	if found.LacksSchema {
		phase = stage{Kind: joining, Since: c.Now.Unix()}
	} else if pod != nil && pod.Labels[c.Form.Engine.Label(engine.LabelReady)] == engine.NotReady {
		phase = stage{Kind: starting, Since: c.Now.Unix()}
	}
	metadata := c.claimFor(set)
	encoded, _ := json.Marshal(record) // It has only plain types.
	metadata.Annotations[keys.Adopted], metadata.Annotations[keys.Stage] = new(string(encoded)), new(phase.encode())
	if member := found.Member; member != nil {
		shard := set.Labels[c.Form.Engine.Label(engine.LabelShard)]
		entry := render.Member{Name: set.Name, Cluster: set.Labels[c.Form.Engine.Label(engine.LabelCluster)], Shard: shard, ID: member.ID, Port: member.Port}
		if member.Address != set.Name {
			entry.Address = member.Address
		}
		metadata.Annotations[keys.Member] = new(entry.Identity())
	}
	var spec struct {
		Template       metadataOnly `json:"template"`
		UpdateStrategy changes      `json:"updateStrategy"`
	}
	spec.Template.Metadata.Annotations = changes{keys.Revision: &record.Revision, keys.Endpoint: &record.Endpoint}
	spec.UpdateStrategy = changes{"type": new(string(appsv1.OnDeleteStatefulSetStrategyType)), "rollingUpdate": nil}
	c.notes.Support = append(c.notes.Support, Step{
		Action: Patch, Object: set, Patch: patchOf(metadata, spec), Host: set.Name, Reason: "Adopting", Message: "Taking over " + set.Name + " from the Altinity operator",
	})
}

// stampPod gives a pod of an adopted StatefulSet what one of ours is born with.
func (c *Course) stampPod(pod *corev1.Pod) (stamped bool) {
	set := Get[*appsv1.StatefulSet](c.Live, strings.TrimSuffix(pod.Name, "-0"))
	if set == nil || isTerminating(pod) {
		return false
	}
	record, adopted := adoptionOf(set)
	if !adopted {
		return false
	}
	startedLate := func(container corev1.ContainerStatus) bool {
		return container.State.Running != nil && container.State.Running.StartedAt.Unix() > record.StartedSince
	}
	if record.Template != "" && pod.Labels[appsv1.StatefulSetRevisionLabel] != record.Template {
		record.Revision, record.Endpoint = outdatedRevision, render.DeclaredEndpoint(&pod.Spec).String()
	} else if record.StartedSince > 0 && pod.CreationTimestamp.Unix() <= record.StartedSince && !slices.ContainsFunc(pod.Status.ContainerStatuses, startedLate) {
		record.Revision = outdatedRevision
	}
	patch := metadataPatch{UID: string(pod.UID), Annotations: changes{keys.Revision: &record.Revision, keys.Endpoint: &record.Endpoint}}
	c.notes.Workloads = append(c.notes.Workloads, Step{Action: Patch, Object: pod, Patch: metadataOnly{Metadata: patch}.encode(), Host: set.Name})
	return true
}

// MountsConfigMap reports whether a pod has, or would start with, a volume of one ConfigMap alone.
func MountsConfigMap(live Live, name string) bool {
	mounts := func(volume corev1.Volume) bool { return volume.ConfigMap != nil && volume.ConfigMap.Name == name }
	for _, object := range live {
		switch object := object.(type) {
		case *corev1.Pod:
			if slices.ContainsFunc(object.Spec.Volumes, mounts) {
				return true
			}
		case *appsv1.StatefulSet:
			if slices.ContainsFunc(object.Spec.Template.Spec.Volumes, mounts) {
				return true
			}
		}
	}
	return false
}
