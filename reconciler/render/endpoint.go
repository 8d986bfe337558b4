package render

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// NextEndpoint returns the endpoint of a host's next pod. It is the TLS port wherever that can be verified.
func NextEndpoint(form *normalized.Form, position normalized.Position) state.Endpoint {
	host := position.Host
	plain, secure, trust := host.Ports[engine.HTTP], host.Ports[engine.HTTPS], position.Cluster.ServerTrust
	if form.Engine == engine.Keeper {
		plain, secure, trust = host.Ports[engine.ZK], host.Ports[engine.ZKSecure], position.Cluster.KeeperTrust
	} else if form.Troubleshoot || form.Pods[host.Pod].OwnConfiguration {
		return state.Endpoint{}
	}
	if secure != 0 && (plain == 0 || form.TLS != nil || trust.Verify) {
		return state.Endpoint{Port: secure, Secure: true}
	}
	return state.Endpoint{Port: plain}
}

// DeclaredEndpoint goes by the names that the Altinity operator gives to a container's ports.
func DeclaredEndpoint(spec *corev1.PodSpec) state.Endpoint {
	for _, name := range []engine.PortName{engine.HTTP, engine.ZK, engine.HTTPS, engine.ZKSecure} {
		for _, container := range spec.Containers {
			at := slices.IndexFunc(container.Ports, func(port corev1.ContainerPort) bool {
				return port.Name == string(name)
			})
			if at >= 0 {
				return state.Endpoint{Port: container.Ports[at].ContainerPort, Secure: name == engine.HTTPS ||
					name == engine.ZKSecure}
			}
		}
	}
	return state.Endpoint{}
}
