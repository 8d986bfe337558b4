package plan

import (
	"bytes"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/reconciler/render"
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
			p.Support = append(p.Support, write(desired, live)...)
		}
	}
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

func update(desired, live client.Object) Step {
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
	if _, isSecret := live.(*corev1.Secret); isSecret {
		// Credentials are derived from the live Secret, which must therefore be the latest.
		desired.SetResourceVersion(live.GetResourceVersion())
	}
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

func (p *planner) service(desired *corev1.Service) {
	found, usable := p.lookUp(desired)
	live, exists := found.(*corev1.Service)
	switch {
	case !usable:
		return
	case !exists:
		p.Support = append(p.Support, Step{Action: Create, Object: desired})
		return
	}
	have := live.Spec
	if desired.Spec.LoadBalancerClass == nil && !declares(live, "loadBalancerClass") {
		// The cluster chose this class, and an apply leaves it alone.
		have.LoadBalancerClass = nil
	}
	if field := render.FrozenServiceField(&have, &desired.Spec); field != "" {
		p.await("the Service %s to be made anew", live.Name)
		p.Replacements = append(p.Replacements, Step{
			Action: Delete, Object: live, Successor: withoutAddressesOf(live, desired),
			Reason: "RecreatingService", Message: "Recreating the Service " + live.Name + ", whose " + field + " cannot change in place",
		})
		return
	}
	switch reset := resetPorts(desired, live); {
	case !satisfies(live, desired) || !maps.Equal(live.Spec.Selector, desired.Spec.Selector):
		step := update(desired, live)
		step.Patch = reset
		p.Support = append(p.Support, step)
	case len(live.Spec.Ports) > len(desired.Spec.Ports):
		p.Support = append(p.Support, Step{Action: Patch, Object: live, Patch: reset})
	}
}

// declares reports whether we applied a field.
func declares(live client.Object, field string) bool {
	return slices.ContainsFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == FieldManager && entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:`+field+`"`))
	})
}

// resetPorts replaces the whole list. The API server carries node ports over by name.
func resetPorts(desired, live *corev1.Service) []byte {
	type ports struct {
		Ports []corev1.ServicePort `json:"ports"`
	}
	return mergePatch[ports]{Metadata: asSeen(live), Spec: &ports{desired.Spec.Ports}}.encode()
}

// withoutAddressesOf lets a dry run pass although the predecessor still holds its addresses.
func withoutAddressesOf(live, desired *corev1.Service) *corev1.Service {
	successor := desired.DeepCopy()
	spec := &successor.Spec
	if spec.ClusterIP == live.Spec.ClusterIP && spec.ClusterIP != corev1.ClusterIPNone {
		spec.ClusterIP, spec.ClusterIPs = "", nil
	}
	held := nodePorts(live)
	if slices.Contains(held, spec.HealthCheckNodePort) {
		spec.HealthCheckNodePort = 0
	}
	for i := range spec.Ports {
		if slices.Contains(held, spec.Ports[i].NodePort) {
			spec.Ports[i].NodePort = 0
		}
	}
	return successor
}

func nodePorts(service *corev1.Service) []int32 {
	ports := []int32{service.Spec.HealthCheckNodePort}
	for _, port := range service.Spec.Ports {
		ports = append(ports, port.NodePort)
	}
	return slices.DeleteFunc(ports, func(port int32) bool { return port == 0 })
}

// holdsAddressOf reports whether a Service must go before another can be made.
func holdsAddressOf(live, desired *corev1.Service) bool {
	if ip := desired.Spec.ClusterIP; ip != "" && ip != corev1.ClusterIPNone && ip == live.Spec.ClusterIP {
		return true
	}
	return slices.ContainsFunc(nodePorts(desired), func(port int32) bool { return slices.Contains(nodePorts(live), port) })
}
