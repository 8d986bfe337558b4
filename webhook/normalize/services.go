package normalize

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/manifest"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
	"github.com/gatehouse-operator/gatehouse/webhook/source"
)

func (n *normalizer) assignServices(positions []normalized.Position) {
	traits := n.form.Engine.Traits()
	name := "{" + traits.Short + "}"
	for _, ref := range n.Spec.Defaults.EntryServices {
		if template := n.Spec.Service(ref.Value); template != nil {
			n.form.Services = append(n.form.Services,
				n.service(template, traits.ServicePrefix+"-"+name, normalized.Position{}, positions))
		}
	}
	if len(n.form.Services) == 0 {
		n.form.Services = []normalized.Service{
			n.service(nil, traits.ServicePrefix+"-"+name, normalized.Position{}, positions),
		}
	}
	for i, position := range positions {
		if template := n.serviceFor(position, source.ClusterServiceRef); template != nil && position.InCluster == 0 {
			hosts := leading(positions[i:], func(other normalized.Position) bool {
				return other.Cluster == position.Cluster
			})
			position.Cluster.Service = new(
				n.service(template, "cluster-"+name+"-{cluster}", position.OfCluster(), hosts))
		}
		if template := n.serviceFor(position, source.ShardServiceRef); template != nil && position.ReplicaIndex == 0 {
			hosts := positions[i : i+len(position.Shard.Hosts)]
			position.Shard.Service = new(
				n.service(template, "shard-"+name+"-{cluster}-{shard}", position.OfShard(), hosts))
		}
		// Every host gets a Service, whatever its template is or lacks.
		position.Host.Service = n.service(n.serviceFor(position, source.HostServiceRef), position.Host.Service.Name,
			position, nil)
		if n.Legacy.ClientServices && n.serviceFor(position, source.HostServiceRef) == nil {
			position.Host.ClientService = position.Host.Service.Name + "-client"
		}
	}
}

func leading[T any](list []T, belongs func(T) bool) []T {
	if end := slices.IndexFunc(list, func(item T) bool { return !belongs(item) }); end >= 0 {
		return list[:end]
	}
	return list
}

// Reads reports whether a key under templates has any effect at a kind of level.
func Reads(kind source.LevelKind, key source.RefKey) bool {
	above := kind == source.DefaultsLevel || kind == source.ClusterLevel
	switch key {
	case source.ClusterServiceRef:
		return above
	case source.ShardServiceRef:
		return above || kind == source.ShardLevel
	case source.HostTemplateRef:
		return kind != source.HostTemplateLevel
	default:
		return true
	}
}

func (n *normalizer) serviceFor(position normalized.Position, key source.RefKey) *source.At[manifest.ServiceTemplate] {
	for _, level := range n.levels(position) {
		if ref, set := level.Refs[key]; set && Reads(level.Kind, key) {
			return n.Spec.Service(ref.Value)
		}
	}
	return nil
}

// service makes the Service of a place. Behind is empty for the Service of one host.
func (n *normalizer) service(
	template *source.At[manifest.ServiceTemplate], pattern string, position normalized.Position,
	behind []normalized.Position,
) normalized.Service {
	written := manifest.ServiceTemplate{Spec: corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone}}
	if template != nil {
		written = template.Value
	}
	var ports []corev1.ServicePort
	if len(written.Spec.Ports) == 0 && len(behind) > 0 && written.Spec.Type != corev1.ServiceTypeExternalName {
		ports = n.sharedPorts(behind, template == nil && n.form.Engine == engine.Keeper)
	}
	key := written.Name
	if len(ports) > 0 {
		key += "\x00" + normalized.Hash(ports)
	}
	index := share(n.services, &n.form.ServiceTemplates, key, func() normalized.ServiceTemplate {
		n.trace.Services = append(n.trace.Services, template)
		return serviceTemplate(&written, ports)
	})
	return normalized.Service{
		Name: n.form.Macros(position).Expand(cmp.Or(written.GenerateName, pattern)), Template: index,
	}
}

func serviceTemplate(written *manifest.ServiceTemplate, ports []corev1.ServicePort) normalized.ServiceTemplate {
	spec := written.Spec.DeepCopy()
	spec.Type = cmp.Or(spec.Type, corev1.ServiceTypeClusterIP)
	if spec.ClusterIP == "" && len(spec.ClusterIPs) > 0 {
		spec.ClusterIP = spec.ClusterIPs[0]
	}
	spec.Ports = append(spec.Ports, ports...)
	for i := range spec.Ports {
		port := &spec.Ports[i]
		port.Protocol = cmp.Or(port.Protocol, corev1.ProtocolTCP)
		if port.TargetPort.IntVal == 0 && port.TargetPort.StrVal == "" {
			port.TargetPort = intstr.FromInt32(port.Port)
		}
	}
	return normalized.ServiceTemplate{
		Metadata:   normalized.Metadata{Labels: written.Metadata.Labels, Annotations: written.Metadata.Annotations},
		Finalizers: written.Metadata.Finalizers,
		Spec:       *spec,
	}
}

// sharedPorts returns the client ports of some hosts. The target is a name wherever the
// pods have it, so that it leads to the right port even if each host has its own.
func (n *normalizer) sharedPorts(hosts []normalized.Position, withPeers bool) []corev1.ServicePort {
	var ports []corev1.ServicePort
	for _, port := range n.form.Engine.Traits().Ports {
		if port.Use == engine.Peers && !withPeers {
			continue
		}
		number, named := int32(0), true
		for _, position := range hosts {
			if own, open := position.Host.Ports[port.Name]; open {
				number = cmp.Or(number, own)
				named = named &&
					slices.ContainsFunc(render.ServerPorts(n.form, position.Host),
						func(listed corev1.ContainerPort) bool {
							return listed.Name == string(port.Name)
						})
			}
		}
		if number == 0 ||
			slices.ContainsFunc(ports, func(listed corev1.ServicePort) bool { return listed.Port == number }) {
			continue
		}
		entry := corev1.ServicePort{Name: string(port.Name), Port: number}
		if named {
			entry.TargetPort = intstr.FromString(entry.Name)
		}
		ports = append(ports, entry)
	}
	return ports
}
