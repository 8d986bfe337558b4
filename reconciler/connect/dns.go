package connect

import (
	"context"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
)

// inNamespace completes a name as a pod's search path does, whatever the cluster's domain is.
func (d *Dialer) inNamespace(name string) string {
	return name + "." + d.form.Namespace + ".svc"
}

// resolve returns an address for a name that may be short for one in the resource's namespace, or else the name.
func (d *Dialer) resolve(ctx context.Context, name string) string {
	if _, err := netip.ParseAddr(name); err == nil {
		return name
	}
	candidates := []string{name}
	if strings.Count(name, ".") <= 1 {
		candidates = []string{d.inNamespace(name), name}
	}
	for _, candidate := range candidates {
		if found, err := d.resolver.LookupHost(ctx, candidate); err == nil {
			return found[0]
		}
	}
	return name
}

// IsStaleInDNS reports whether the name of a host with a headless Service leads elsewhere than to its pod.
func (d *Dialer) IsStaleInDNS(ctx context.Context, pod *corev1.Pod) bool {
	host := d.form.HostsByStatefulSet()[kube.HostOf(pod)].Host
	if host == nil || d.form.ServiceTemplates[host.Service.Template].Spec.ClusterIP != corev1.ClusterIPNone {
		return false
	}
	found, err := d.resolver.LookupHost(ctx, d.inNamespace(host.Service.Name))
	if err != nil {
		// A reconciler outside the cluster cannot tell.
		_, err = d.resolver.LookupHost(ctx, "kubernetes.default.svc")
		return err == nil
	}
	return !slices.ContainsFunc(pod.Status.PodIPs, func(own corev1.PodIP) bool {
		return slices.Contains(found, own.IP)
	})
}
