package render

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
)

// Service renders one Service.
func Service(form *normalized.Form, service normalized.PlacedService) *corev1.Service {
	template := &form.ServiceTemplates[service.Template]
	meta := objectMeta(form, service.Position, service.Name, template.Metadata, form.Metadata)
	meta.Labels[form.Engine.Label(engine.LabelService)] = serviceRole(form, service.Position)
	meta.Finalizers = template.Finalizers

	spec := template.Spec.DeepCopy()
	spec.Selector = map[string]string{}
	expandInto(spec.Selector, template.Spec.Selector, form, service.Position)
	maps.Copy(spec.Selector, form.Selector(service.Position))
	if service.Host == nil {
		spec.Selector[form.Engine.Label(engine.LabelReady)] = engine.Ready
	} else {
		// Peers must find each other before any of them can be ready.
		spec.PublishNotReadyAddresses = true
		if len(spec.Ports) == 0 {
			spec.Ports = hostPorts(form, service.Host)
		}
	}
	return &corev1.Service{TypeMeta: coreType("Service"), ObjectMeta: meta, Spec: *spec}
}

// IsExposed reports whether a Service can be reached from outside the cluster.
func IsExposed(spec *corev1.ServiceSpec) bool {
	return spec.Type == corev1.ServiceTypeNodePort || spec.Type == corev1.ServiceTypeLoadBalancer ||
		len(spec.ExternalIPs) > 0
}

// ServiceNames returns those of all Services of a form.
func ServiceNames(form *normalized.Form) []string {
	var names []string
	for _, service := range form.AllServices() {
		names = append(names, service.Name)
		if service.Host != nil && service.Host.ClientService != "" {
			names = append(names, service.Host.ClientService)
		}
	}
	return names
}

// ClientRole is the value of engine.LabelService on a Keeper member's Service for clients.
const ClientRole = "host-client"

// clientService leads to a member only while it is ready, and not to its Raft port.
func clientService(form *normalized.Form, position normalized.Position) *corev1.Service {
	service := Service(form, normalized.PlacedService{Service: &position.Host.Service, Position: position})
	service.Name, service.Labels[form.Engine.Label(engine.LabelService)] = position.Host.ClientService, ClientRole
	service.Spec.PublishNotReadyAddresses = false
	service.Spec.Ports = slices.DeleteFunc(service.Spec.Ports, func(port corev1.ServicePort) bool {
		return port.Name == string(engine.Raft)
	})
	return service
}

// FrozenServiceField returns the field that keeps a Service from being changed in place, or "".
func FrozenServiceField(have, want *corev1.ServiceSpec) string {
	bothBalanced := have.Type == corev1.ServiceTypeLoadBalancer && want.Type == corev1.ServiceTypeLoadBalancer
	switch {
	case have.Type == corev1.ServiceTypeExternalName || want.Type == corev1.ServiceTypeExternalName:
	case have.ClusterIP != want.ClusterIP && (want.ClusterIP != "" || have.ClusterIP == corev1.ClusterIPNone):
		return "clusterIP"
	case len(have.IPFamilies) > 0 && len(want.IPFamilies) > 0 && have.IPFamilies[0] != want.IPFamilies[0]:
		return "ipFamilies"
	case bothBalanced && !ptr.Equal(have.LoadBalancerClass, want.LoadBalancerClass):
		return "loadBalancerClass"
	}
	return ""
}

func serviceRole(form *normalized.Form, position normalized.Position) string {
	switch {
	case position.Host != nil:
		return "host"
	case position.Shard != nil:
		return "shard"
	case position.Cluster != nil:
		return "cluster"
	}
	return form.Engine.Traits().Short
}

func hostPorts(form *normalized.Form, host *normalized.Host) []corev1.ServicePort {
	var ports []corev1.ServicePort
	for _, port := range form.Engine.Traits().Ports {
		if assigned, open := host.Ports[port.Name]; open {
			ports = append(ports, corev1.ServicePort{
				Name:       string(port.Name),
				Protocol:   corev1.ProtocolTCP,
				Port:       assigned,
				TargetPort: intstr.FromInt32(assigned),
			})
		}
	}
	return ports
}
