package plan

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// FieldManager is the name under which the reconciler applies objects.
const FieldManager = "gatehouse"

func (p *planner) support() {
	p.configuration(p.Desired.Common, "")
	for _, secret := range p.Desired.Secrets {
		p.configuration(secret, "")
	}
	for _, host := range p.Desired.Hosts {
		p.configuration(host.ConfigMap, host.Host.StatefulSet)
	}
	for _, service := range p.Desired.Services {
		p.service(own(service, p.Owner))
	}
	for _, budget := range p.Desired.Budgets {
		desired := own(budget, p.Owner)
		if live, usable := p.lookUp(desired); usable {
			for _, step := range write(desired, live) {
				if live != nil {
					step.Patch = resetBudget(desired, live)
				}
				p.Support = append(p.Support, step)
			}
		}
	}
}

func resetBudget(desired *policyv1.PodDisruptionBudget, live client.Object) []byte {
	type limits struct {
		MinAvailable   *intstr.IntOrString `json:"minAvailable"`
		MaxUnavailable *intstr.IntOrString `json:"maxUnavailable"`
	}
	return patchSpec(live, limits{MaxUnavailable: desired.Spec.MaxUnavailable})
}

// lookUp returns the live object, which is nil if there is none, and whether its name can be used now.
func (p *planner) lookUp(desired client.Object) (live client.Object, usable bool) {
	key := KeyOf(desired)
	switch live = p.Live[key]; {
	case live == nil:
	case !p.mayWrite(live):
		p.problem(NameClash, "the %s exists and does not belong to this resource; rename or delete one of them", key)
		return live, false
	case isTerminating(live):
		p.await("the deletion of the old %s", key)
		return live, false
	}
	return live, true
}

// write returns the step that makes a live object as desired, if it is not.
func write(desired, live client.Object) []Step {
	switch {
	case live == nil:
		return []Step{{Action: Create, Object: desired}}
	case satisfies(live, desired):
		return nil
	}
	return []Step{update(desired, live)}
}

// update applies only over the version that was seen. A later one may have been orphaned,
// grown by an autoscaler, or given other credentials.
func update(desired, live client.Object) Step {
	desired.SetResourceVersion(live.GetResourceVersion())
	desired.SetUID(live.GetUID())
	return Step{Action: Apply, Object: desired}
}

// configuration writes a ConfigMap or a Secret. The server would read any file
// that someone added, so those go.
func (p *planner) configuration(rendered client.Object, host string) {
	desired := own(rendered, p.Owner)
	live, usable := p.lookUp(desired)
	if !usable {
		p.blocked[host] = "the " + KeyOf(desired).String()
		return
	}
	steps := write(desired, live)
	if live != nil && len(steps) == 0 {
		extra, wanted := changes{}, fileNames(desired)
		for _, name := range fileNames(live) {
			if !slices.Contains(wanted, name) {
				extra[name] = nil
			}
		}
		if len(extra) > 0 {
			steps = []Step{{Action: Patch, Object: live, Patch: metadataOnly{Metadata: asSeen(live), Data: extra}.encode()}}
		}
	}
	for _, step := range steps {
		step.Host = host
		p.Support = append(p.Support, step)
	}
}

func fileNames(object client.Object) []string {
	if secret, isSecret := object.(*corev1.Secret); isSecret {
		return slices.Collect(maps.Keys(secret.Data))
	}
	return slices.Collect(maps.Keys(object.(*corev1.ConfigMap).Data))
}
