package plan

import (
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
)

func (p *planner) workloads() {
	for i, h := range p.hosts {
		desired := p.desired.Hosts[i]
		if p.mayUpdate(h) {
			p.statefulSet(h, desired.StatefulSet)
		} else if h.set != nil && h.stage.encode() != h.was.encode() {
			p.restage(h)
		}
		loaded := true
		if h.pod != nil && !isTerminating(h.pod) {
			files := p.desiredFiles(h, desired)
			server, _ := p.lastKnown(h)
			loaded = !h.answers || p.hasLoaded(h, server, files)
			p.markPod(h, &desired.StatefulSet.Spec.Template, p.nextTouch(h, files))
		}
		p.Hosts = append(p.Hosts, p.state(h, loaded))
	}
	for _, h := range p.leavers {
		if h.pod != nil && !isTerminating(h.pod) && !h.dismissed {
			// It must see the same users and members as the others for as long as it runs.
			files := p.liveFiles(h)
			files.Common = markerOf(p.desired.Common)
			p.markPod(h, nil, p.nextTouch(h, files))
		}
	}
}

// mayUpdate reports whether a host's template and its own files are written. Outside its turn
// an outdated host keeps both, so that neither a reload nor an eviction spreads an unproven change.
func (p *planner) mayUpdate(h *host) bool {
	return h.held == "" && (!h.outdated || h.replace || h.set == nil || h.stage.Kind == rolledBack)
}

func (p *planner) desiredFiles(h *host, desired render.Host) mounted {
	files := p.liveFiles(h)
	files.Common = markerOf(p.desired.Common)
	if p.Form.Access.Secret != "" {
		files.Users = markerOf(p.desired.Secrets[0])
	}
	if p.mayUpdate(h) {
		files.Host = markerOf(desired.ConfigMap)
	}
	return files
}

// bornServing is the label with which the host's next pod starts. It is yes wherever that is
// safe, so that pods return to the Services while no reconciler runs.
func (h *host) bornServing() string {
	if h.stage.lacksSchema() || h.stage.Kind != serving && len(h.shard.hosts) > 1 {
		return engine.NotReady
	}
	return engine.Ready
}

// staged adds to a rendered StatefulSet what was decided about its host.
func (p *planner) staged(h *host, rendered *appsv1.StatefulSet) *appsv1.StatefulSet {
	stage, label, member := h.stage.encode(), h.bornServing(), ""
	authority := p.Certificates[p.Form.TLSSecret(h.Host)].Authority
	if entry := p.memberNamed(h.name); p.Form.Engine == engine.Keeper && entry != nil {
		member = entry.Identity()
	}
	return remembered(p.Memo, rendered, strings.Join([]string{stage, label, member, authority}, " "), func() *appsv1.StatefulSet {
		set := rendered.DeepCopy()
		if set.Annotations[keys.Stage] = stage; member != "" {
			set.Annotations[keys.Member] = member
		}
		if h.stage.Kind == rolledBack {
			set.Spec.Template = *h.stage.Previous.DeepCopy()
		} else if authority != "" {
			set.Spec.Template.Annotations[keys.Authority] = authority
		}
		set.Spec.Template.Labels[p.Form.Engine.Label(engine.LabelReady)] = label
		return own(set, p.Owner)
	})
}

// restage changes the stage of a StatefulSet that must otherwise stay as it is.
func (p *planner) restage(h *host) {
	var spec struct {
		Template metadataOnly `json:"template"`
	}
	spec.Template.Metadata.Labels = changes{p.Form.Engine.Label(engine.LabelReady): new(h.bornServing())}
	metadata := asSeen(h.set)
	metadata.Annotations = changes{keys.Stage: new(h.stage.encode())}
	p.Workloads = append(p.Workloads, Step{Action: Patch, Object: h.set, Patch: patchOf(metadata, spec), Host: h.name})
}

// statefulSet writes a host's StatefulSet and, in the host's turn, then deletes its pod.
func (p *planner) statefulSet(h *host, rendered *appsv1.StatefulSet) {
	desired := p.staged(h, rendered)
	switch live, usable := p.lookUp(desired); {
	case !usable:
		h.held = "the StatefulSet's name to be free"
		return
	case live == nil:
		p.Workloads = append(p.Workloads, Step{Action: Create, Object: desired, Host: h.name})
		return
	}
	// Anyone may have grown the claims, and their templates cannot be changed.
	wanted := *desired
	desired.Spec.VolumeClaimTemplates = h.set.Spec.VolumeClaimTemplates
	switch satisfied := p.Memo.satisfies(h.set, desired); {
	case h.stage.Kind != rolledBack && frozenField(h.set, &wanted) != "":
		h.held = "its StatefulSet to be made anew"
		p.Disruptions = append(p.Disruptions, Step{
			Action: Delete, Object: h.set, Orphan: true, Successor: &wanted, Host: h.name, Reason: "RecreatingStatefulSet",
			Message: "Recreating the StatefulSet " + h.name + " around its pod, since " + frozenField(h.set, &wanted) + " cannot change in place",
		})
	case !satisfied:
		step := update(desired, h.set)
		step.Host, step.Patch = h.name, resetPodSpec(desired, h.set)
		if h.hasJustLostData() {
			step.Reason, step.Message = "DataLost", h.name+" has lost its data, and is out of service until it has been rebuilt"
		}
		p.Workloads = append(p.Workloads, step)
	case h.replace && h.set.Status.ObservedGeneration >= h.set.Generation, p.Form.Stop && isStrayPod(h.pod) && !isTerminating(h.pod):
		p.Disruptions = append(p.Disruptions, Step{
			Action: Delete, Object: h.pod, Host: h.name, Reason: Restarting, Message: "Restarting " + h.name,
		})
	}
}

func resetPodSpec(desired, live *appsv1.StatefulSet) []byte {
	var spec struct {
		Template       corev1.PodTemplateSpec `json:"template"`
		UpdateStrategy changes                `json:"updateStrategy"`
	}
	spec.Template.Spec = desired.Spec.Template.Spec
	spec.UpdateStrategy = changes{"type": new(string(desired.Spec.UpdateStrategy.Type)), "rollingUpdate": nil}
	return patchSpec(live, spec)
}

func frozenField(live, desired *appsv1.StatefulSet) string {
	switch {
	case live.Spec.ServiceName != desired.Spec.ServiceName:
		return "serviceName"
	case !equality.Semantic.DeepEqual(live.Spec.Selector, desired.Spec.Selector):
		return "selector"
	case !equality.Semantic.DeepEqual(claimShapes(live), claimShapes(desired)):
		return "volumeClaimTemplates"
	}
	return ""
}

// claimShapes leaves out what is changed on the claims themselves.
func claimShapes(set *appsv1.StatefulSet) map[string]corev1.PersistentVolumeClaimSpec {
	shapes := map[string]corev1.PersistentVolumeClaimSpec{}
	for _, template := range set.Spec.VolumeClaimTemplates {
		spec := template.Spec
		shapes[template.Name] = corev1.PersistentVolumeClaimSpec{
			AccessModes: spec.AccessModes, Selector: spec.Selector, VolumeName: spec.VolumeName, StorageClassName: spec.StorageClassName,
			VolumeMode: new(ptr.Deref(spec.VolumeMode, corev1.PersistentVolumeFilesystem)), DataSource: spec.DataSource,
		}
	}
	return shapes
}
