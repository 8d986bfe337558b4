package resources

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
)

func (b *builder) writeServices() {
	for _, rendered := range b.Desired.Services {
		desired := owned(b, rendered)
		switch live, usable := b.lookUp(desired); {
		case !usable:
		case live == nil:
			b.require(kube.Step{Action: kube.Create, Object: desired})
		default:
			b.updateService(desired, live.(*corev1.Service))
		}
	}
}

func (b *builder) updateService(desired, live *corev1.Service) {
	have := live.Spec
	if desired.Spec.LoadBalancerClass == nil && have.LoadBalancerClass != nil &&
		!kube.HasApplied(live, "loadBalancerClass") {
		// The cluster chose this class, and an apply leaves it alone.
		have.LoadBalancerClass = nil
	}
	if field := render.FrozenServiceField(&have, &desired.Spec); field != "" {
		b.Await(&topology.Wait{Reason: topology.ForServiceRecreation, Detail: live.Name})
		b.Replacements = append(b.Replacements, kube.Step{
			Action:    kube.Delete,
			Object:    live,
			Successor: withoutAddressesOf(live, desired),
			Reason:    "RecreatingService",
			Message:   "Recreating the Service " + live.Name + ", whose " + field + " cannot change in place",
		})
		return
	}
	if desired.Spec.IPFamilyPolicy == nil && len(live.Spec.IPFamilies) > 1 && kube.HasApplied(live, "ipFamilyPolicy") {
		// The API server would carry the policy over if it were merely left out.
		desired.Spec.IPFamilyPolicy = new(corev1.IPFamilyPolicySingleStack)
	}
	switch {
	case !b.Drift.Satisfies(live, desired) || !maps.Equal(live.Spec.Selector, desired.Spec.Selector):
		step := kube.Update(desired, live)
		step.Patch = resetPorts(desired, live)
		b.require(step)
	case len(live.Spec.Ports) > len(desired.Spec.Ports):
		b.require(kube.Step{Action: kube.Patch, Object: live, Patch: resetPorts(desired, live)})
	}
}

// resetPorts replaces the whole list. The API server carries node ports over by name.
func resetPorts(desired, live *corev1.Service) []byte {
	type ports struct {
		Ports []corev1.ServicePort `json:"ports"`
	}
	return kube.WithSpec(kube.AsSeen(live), ports{desired.Spec.Ports})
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

// successor returns the desired Service that waits for an address of an undesired one, or nil.
func (b *builder) successor(old *corev1.Service) *corev1.Service {
	for _, desired := range b.Desired.Services {
		live := b.Live[kube.KeyOf(desired)]
		if kube.IsTerminating(old) || !holdsAddressOf(old, desired) || (live != nil && !b.Owner.MayWrite(live)) {
			continue
		}
		successor := withoutAddressesOf(old, desired)
		if live != nil {
			successor.UID = live.GetUID()
		}
		return successor
	}
	return nil
}

// holdsAddressOf reports whether a Service must go before another can be made.
func holdsAddressOf(live, desired *corev1.Service) bool {
	if ip := desired.Spec.ClusterIP; ip != "" && ip != corev1.ClusterIPNone && ip == live.Spec.ClusterIP {
		return true
	}
	return slices.ContainsFunc(nodePorts(desired), func(port int32) bool {
		return slices.Contains(nodePorts(live), port)
	})
}
