package validate

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/gatehouse-operator/gatehouse/webhook/finding"
)

func services(s subject) {
	for _, template := range s.trace.Services {
		if template != nil {
			s.serviceSpec(&template.Value.Spec, template.Path.Child("spec"))
		}
	}
}

func (s subject) serviceSpec(spec *corev1.ServiceSpec, at finding.Path) {
	s.servicePorts(spec.Ports, at.Child("ports"))
	s.serviceAddresses(spec, at)
	if (spec.Type != "" || s.form != nil) && !s.Covers(at.Child("type")) {
		s.serviceType(spec, at)
	}
}

func (s subject) servicePorts(ports []corev1.ServicePort, list finding.Path) {
	names, numbers := map[string]bool{}, map[corev1.ServicePort]bool{}
	for i, port := range ports {
		at := list.Index(i)
		key := corev1.ServicePort{Port: port.Port, Protocol: cmp.Or(port.Protocol, corev1.ProtocolTCP)}
		switch {
		case port.Name == "" && len(ports) > 1:
			s.missing(finding.BadService, at, "name")
		case port.Name == "":
		case names[port.Name]:
			s.Add(finding.BadService, at.Child("name"), "another port is also named %s", finding.Quote(port.Name))
		default:
			s.check(finding.BadService, at.Child("name"), port.Name, validation.IsDNS1123Label)
		}
		if port.Port == 0 {
			s.missing(finding.BadService, at, "port")
		} else if numbers[key] {
			s.Add(finding.BadService, at.Child("port"), "%d is listed twice", port.Port)
		}
		s.portNumber(finding.BadService, port.Port, at.Child("port"))
		s.portNumber(finding.BadService, port.NodePort, at.Child("nodePort"))
		s.portOrName(finding.BadService, port.TargetPort, at.Child("targetPort"))
		if port.NodePort > 0 && (port.NodePort < 30000 || port.NodePort > 32767) {
			s.Add(finding.DoubtfulService, at.Child("nodePort"),
				"%d is outside 30000-32767, the range that most clusters allow", port.NodePort)
		}
		names[port.Name], numbers[key] = true, true
	}
}

func (s subject) serviceAddresses(spec *corev1.ServiceSpec, at finding.Path) {
	address := func(text string, at finding.Path) {
		if _, err := netip.ParseAddr(text); err != nil {
			s.Add(finding.BadService, at, "%s is not an address", finding.Quote(text))
		}
	}
	if ip := spec.ClusterIP; strings.EqualFold(ip, corev1.ClusterIPNone) && ip != corev1.ClusterIPNone {
		s.Add(finding.BadService, at.Child("clusterIP"), "%s is not an address", finding.Quote(ip)).
			Fix(`letter case matters: write "None"`)
	} else if ip != "" && ip != corev1.ClusterIPNone {
		address(ip, at.Child("clusterIP"))
	}
	if len(spec.ClusterIPs) > 0 && spec.ClusterIP != "" && spec.ClusterIPs[0] != spec.ClusterIP {
		s.Add(finding.BadService, at.Child("clusterIPs").Index(0), "must equal clusterIP")
	}
	for i, ip := range spec.ExternalIPs {
		address(ip, at.Child("externalIPs").Index(i))
	}
	for i, network := range spec.LoadBalancerSourceRanges {
		if _, err := netip.ParsePrefix(strings.TrimSpace(network)); err != nil {
			s.Add(finding.BadService, at.Child("loadBalancerSourceRanges").Index(i),
				"%s is not a network", finding.Quote(network)).Fix("write it like 10.0.0.0/8")
		}
	}
	dual := spec.IPFamilyPolicy != nil && *spec.IPFamilyPolicy != corev1.IPFamilyPolicySingleStack
	switch families := spec.IPFamilies; {
	case len(families) > 2 || len(families) == 2 && families[0] == families[1]:
		s.Add(finding.BadService, at.Child("ipFamilies"), "lists a family twice")
	case len(families) == 2 && !dual:
		s.Add(finding.BadService, at.Child("ipFamilies"), "has two families").
			Fix("set ipFamilyPolicy to PreferDualStack or RequireDualStack")
	}
}

// serviceType finds fields that the Service's type does not allow.
func (s subject) serviceType(spec *corev1.ServiceSpec, at finding.Path) {
	kind := cmp.Or(spec.Type, corev1.ServiceTypeClusterIP)
	balanced := kind == corev1.ServiceTypeLoadBalancer
	onNodes := balanced || kind == corev1.ServiceTypeNodePort
	forbid := func(wrong bool, at finding.Path, needs string) {
		if wrong {
			s.Add(finding.BadService, at, "does not go with the type %s", kind).
				Fix("remove it, or set type to %s", needs)
		}
	}
	forbid(onNodes && (spec.ClusterIP == corev1.ClusterIPNone ||
		slices.Contains(spec.ClusterIPs, corev1.ClusterIPNone)), at.Child("clusterIP"), "ClusterIP")
	forbid(kind == corev1.ServiceTypeExternalName && spec.ClusterIP != "", at.Child("clusterIP"), "ClusterIP")
	forbid(!onNodes && len(spec.ExternalIPs) == 0 &&
		spec.ExternalTrafficPolicy != "", at.Child("externalTrafficPolicy"), "NodePort or LoadBalancer")
	forbid(!balanced && len(spec.LoadBalancerSourceRanges) > 0, at.Child("loadBalancerSourceRanges"), "LoadBalancer")
	forbid(!balanced && spec.LoadBalancerClass != nil, at.Child("loadBalancerClass"), "LoadBalancer")
	forbid(!balanced &&
		spec.AllocateLoadBalancerNodePorts != nil, at.Child("allocateLoadBalancerNodePorts"), "LoadBalancer")
	forbid(spec.HealthCheckNodePort != 0 &&
		(!balanced || spec.ExternalTrafficPolicy != corev1.ServiceExternalTrafficPolicyLocal),
		at.Child("healthCheckNodePort"), "LoadBalancer with the externalTrafficPolicy Local")
	for i, port := range spec.Ports {
		forbid(!onNodes && port.NodePort != 0, at.Child("ports").Index(i).Child("nodePort"), "NodePort or LoadBalancer")
	}
	if kind == corev1.ServiceTypeExternalName && spec.ExternalName == "" {
		s.missing(finding.BadService, at, "externalName")
	}
	if !balanced && spec.LoadBalancerIP != "" {
		s.Add(finding.NoEffect, at.Child("loadBalancerIP"), "has no effect with the type %s", kind)
	}
}

// sharedAddresses finds fixed addresses that more than one Service would claim.
func sharedAddresses(s subject) {
	owners, reported := map[string]string{}, map[finding.Path]bool{}
	for _, service := range s.form.AllServices() {
		template := s.trace.Services[service.Template]
		if template == nil {
			continue
		}
		spec, at := &template.Value.Spec, template.Path.Child("spec")
		claim := func(address string, at finding.Path) {
			if owner, taken := owners[address]; taken && !reported[at] {
				reported[at] = true
				s.Add(finding.BadService, at, "%s would be claimed twice, by %s and by %s", address, owner,
					service.Name).Fix("leave it out, and one is allocated")
			}
			owners[address] = service.Name
		}
		if spec.ClusterIP != "" && !strings.EqualFold(spec.ClusterIP, corev1.ClusterIPNone) {
			claim(finding.Quote(spec.ClusterIP), at.Child("clusterIP"))
		}
		if spec.HealthCheckNodePort != 0 {
			claim(strconv.Itoa(int(spec.HealthCheckNodePort))+"/TCP", at.Child("healthCheckNodePort"))
		}
		for i, port := range spec.Ports {
			if port.NodePort != 0 {
				claim(strconv.Itoa(int(port.NodePort))+"/"+string(cmp.Or(port.Protocol, corev1.ProtocolTCP)),
					at.Child("ports").Index(i).Child("nodePort"))
			}
		}
	}
}
