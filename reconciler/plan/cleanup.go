package plan

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
)

// remains is what is left of the cluster once everything undesired is gone.
type remains struct {
	desired map[Key]bool
	// inUse holds what any live pod, or any StatefulSet's next pod, needs.
	inUse map[Key]bool
	// claims are the undesired ones.
	claims []*corev1.PersistentVolumeClaim
}

// cleanUp removes what the spec no longer describes: first a host's StatefulSet, and what
// its pod used only once that is gone.
func (p *planner) cleanUp() {
	left, undesired := remains{desired: make(map[Key]bool, len(p.Live))}, Live{}
	for _, object := range p.desired.List() {
		left.desired[KeyOf(object)] = true
	}
	for _, h := range p.hosts {
		left.desired[Key{"Pod", h.Host.PodName()}], left.desired[Key{"Secret", p.Form.TLSSecret(h.Host)}] = true, true
		left.desired[Key{"Secret", h.Host.ConfigMap}] = true
	}
	// A Secret that is laid over a ConfigMap comes and goes with the files.
	left.desired[Key{"Secret", p.Form.Common.ConfigMap}] = true
	for key, object := range p.Live {
		if !left.desired[key] {
			undesired[key] = object
		}
	}
	if len(undesired) == 0 {
		return
	}
	left.inUse, left.claims = inUse(p.Live), All[*corev1.PersistentVolumeClaim](undesired)
	for _, h := range p.leavers {
		p.leaver(h)
	}
	for _, claim := range left.claims {
		p.leftoverClaim(claim, left)
	}
	for _, object := range All[client.Object](undesired) {
		kind := KeyOf(object).Kind
		configMap, _ := object.(*corev1.ConfigMap)
		switch {
		case kind == "StatefulSet" || p.isDeparture(configMap) || slices.Contains(p.Form.Policy.Keep, kind):
		case isControlledBy(object, p.Owner), isIssued(object) && p.Live[Key{"Certificate", object.GetName()}] == nil:
			p.leftover(object, left)
		}
	}
}

// isIssued reports whether an object is a Secret that cert-manager made for a host.
func isIssued(object client.Object) bool {
	_, isSecret := object.(*corev1.Secret)
	return isSecret && object.GetAnnotations()[keys.IssuedFor] != ""
}

func (p *planner) leaver(h *host) {
	var workload client.Object = h.pod
	if h.set != nil {
		if workload = h.set; slices.Contains(p.Form.Policy.Keep, "StatefulSet") {
			return
		}
	}
	if p.Leaving++; h.dismissed && !isTerminating(workload) {
		p.await("the removal of the %s", KeyOf(workload))
		p.Disruptions = append(p.Disruptions, Step{Action: Delete, Object: workload, Reason: "RemovingHost", Message: "Removing " + h.name})
	}
}

func (p *planner) leftover(object client.Object, left remains) {
	key := KeyOf(object)
	step := Step{Action: Delete, Object: object}
	if object, isService := object.(*corev1.Service); isService {
		step.Reason, step.Message = "RemovingService", "Removing the Service "+object.Name
		if successor := p.successor(object); successor != nil {
			step.Successor = successor
			p.Replacements = append(p.Replacements, step)
			return
		}
	}
	switch {
	case left.inUse[key] && (slices.Contains(p.Form.Policy.Keep, "StatefulSet") || len(p.parked) > 0):
	case left.inUse[key]:
		p.await("the last pod that uses the %s to go", key)
	case !isTerminating(object):
		p.await("the removal of the %s", key)
		p.Disruptions = append(p.Disruptions, step)
	}
}

func inUse(live Live) map[Key]bool {
	used := map[Key]bool{}
	note := func(spec *corev1.PodSpec) {
		for _, volume := range spec.Volumes {
			configMap, secret := render.Mounted(volume)
			used[Key{"ConfigMap", configMap}], used[Key{"Secret", secret}], used[Key{"Certificate", secret}] = true, true, true
			if volume.PersistentVolumeClaim != nil {
				used[claimKey(volume.PersistentVolumeClaim.ClaimName)] = true
			}
		}
		for _, container := range spec.Containers {
			for _, variable := range container.Env {
				if variable.ValueFrom != nil && variable.ValueFrom.SecretKeyRef != nil {
					used[Key{"Secret", variable.ValueFrom.SecretKeyRef.Name}] = true
				}
			}
		}
	}
	for _, pod := range All[*corev1.Pod](live) {
		note(&pod.Spec)
		used[Key{"Service", pod.Spec.Subdomain}] = true
	}
	for _, set := range All[*appsv1.StatefulSet](live) {
		note(&set.Spec.Template.Spec)
		used[Key{"Service", set.Spec.ServiceName}] = true
		for _, name := range claimsOf(set) {
			used[claimKey(name)] = true
		}
	}
	return used
}

// claimsOf returns the claims that a StatefulSet's next pod needs.
func claimsOf(set *appsv1.StatefulSet) []string {
	var names []string
	for _, template := range set.Spec.VolumeClaimTemplates {
		names = append(names, template.Name+"-"+set.Name+"-0")
	}
	for _, volume := range set.Spec.Template.Spec.Volumes {
		if volume.PersistentVolumeClaim != nil {
			names = append(names, volume.PersistentVolumeClaim.ClaimName)
		}
	}
	return names
}
