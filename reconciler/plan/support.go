package plan

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/status"
)

// FieldManager is the name under which the reconciler applies objects.
const FieldManager = "gatehouse"

func (p *planner) support() {
	p.directory(p.desired.Common, p.desired.CommonSecret, "")
	for _, secret := range p.desired.Secrets {
		p.configuration(secret, "")
	}
	if p.desired.UsersCopy != nil {
		p.configuration(p.desired.UsersCopy, "")
	}
	for i, host := range p.desired.Hosts {
		if h := p.hosts[i]; p.mayUpdate(h) || p.Live[KeyOf(host.ConfigMap)] == nil {
			p.directory(host.ConfigMap, host.Secret, h.name)
		}
		if host.Certificate != nil {
			p.plain(owned(p, host.Certificate), nil)
		}
	}
	for _, service := range p.desired.Services {
		p.service(owned(p, service))
	}
	if policy := p.desired.NetworkPolicy; policy != nil {
		p.plain(owned(p, policy), nil)
	}
	for _, budget := range p.desired.Budgets {
		p.plain(owned(p, budget), func(live client.Object) []byte { return resetBudget(budget, live) })
	}
}

// plain writes an object that no pod waits for. Reset, if set, undoes an edit by hand.
func (p *planner) plain(desired client.Object, reset func(live client.Object) []byte) {
	live, usable := p.lookUp(desired)
	if !usable {
		return
	}
	for _, step := range p.write(desired, live) {
		if live != nil && reset != nil {
			step.Patch = reset(live)
		}
		p.Support = append(p.Support, step)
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
		p.problem(status.NameClash, "the %s exists and does not belong to this resource; rename or delete one of them", key)
		return live, false
	case isTerminating(live):
		p.await("the deletion of the old %s", key)
		return live, false
	}
	return live, true
}

// write returns the step that makes a live object as desired, if it is not.
func (p *planner) write(desired, live client.Object) []Step {
	switch {
	case live == nil:
		return []Step{{Action: Create, Object: desired}}
	case p.Memo.satisfies(live, desired):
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

// directory writes a ConfigMap and the Secret that is laid over it. A file that moves between the two
// is in its new place before it leaves the old one.
func (p *planner) directory(configMap *corev1.ConfigMap, overlay *corev1.Secret, host string) {
	live := Get[*corev1.Secret](p.Live, configMap.Name)
	if overlay != nil {
		p.configuration(overlay, host)
		if live == nil && p.Live[KeyOf(configMap)] != nil {
			p.blocked[host] = "the " + KeyOf(overlay).String()
			return
		}
	}
	steps := len(p.Support)
	p.configuration(configMap, host)
	if overlay == nil && live != nil && len(p.Support) == steps && p.mayWrite(live) && !isTerminating(live) {
		p.Support = append(p.Support, Step{Action: Delete, Object: live, Host: host})
	}
}

// configuration writes a ConfigMap or a Secret. The server would read any file
// that someone added, so those go.
func (p *planner) configuration(rendered client.Object, host string) {
	desired := owned(p, rendered)
	live, usable := p.lookUp(desired)
	if !usable {
		p.blocked[host] = "the " + KeyOf(desired).String()
		return
	}
	steps := p.write(desired, live)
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
