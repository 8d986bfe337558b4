package installation

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// keeperClients finds those whom a Keeper's NetworkPolicy lets in.
func (r *run) keeperClients(ctx context.Context, keeper *normalized.Form, live kube.Live) (render.Clients, error) {
	clients := render.Clients{OperatorNamespace: r.Tenancy.Operator}
	if keeper.NetworkPolicy == nil {
		return clients, nil
	}
	clients.Ports = clientPorts(live)
	users, err := r.usersOf(ctx, keeper)
	if err != nil {
		return clients, err
	}
	for _, user := range users {
		if user.Namespace != keeper.Namespace {
			clients.Installations = append(clients.Installations,
				client.ObjectKey{Namespace: user.Namespace, Name: user.Name})
		}
		form, _ := user.LastForm() // It is in the index because it has one.
		if !slices.ContainsFunc(form.Pods, func(pod normalized.Pod) bool { return pod.Spec.HostNetwork }) {
			continue
		}
		nodes, err := r.nodesOf(ctx, form)
		if err != nil {
			return clients, err
		}
		clients.Nodes = append(clients.Nodes, nodes...)
		// No event of this Keeper's tells that another resource's pod has moved.
		r.requeueIn(PollEvery)
	}
	slices.SortFunc(clients.Nodes, netip.Addr.Compare)
	clients.Nodes = slices.Compact(clients.Nodes)
	return clients, nil
}

func clientPorts(live kube.Live) []int32 {
	ports := sets.New[int32]()
	for _, pod := range kube.All[*corev1.Pod](live) {
		ports.Insert(state.EndpointOf(pod).Port)
		for _, container := range pod.Spec.Containers {
			for _, port := range container.Ports {
				if name := engine.PortName(port.Name); name == engine.ZK || name == engine.ZKSecure {
					ports.Insert(port.ContainerPort)
				}
			}
		}
	}
	return sets.List(ports.Delete(0))
}

func (r *run) nodesOf(ctx context.Context, installation *normalized.Form) ([]netip.Addr, error) {
	var pods corev1.PodList
	labels := client.MatchingLabels(engine.ClickHouse.ChildLabels(installation.Name))
	if err := r.Uncached.List(ctx, &pods, client.InNamespace(installation.Namespace), labels); err != nil {
		return nil, fmt.Errorf("listing the pods of %s/%s: %w", installation.Namespace, installation.Name, err)
	}
	var nodes []netip.Addr
	for _, pod := range pods.Items {
		for _, own := range pod.Status.PodIPs {
			if address, err := netip.ParseAddr(own.IP); err == nil && pod.Spec.HostNetwork {
				nodes = append(nodes, address)
			}
		}
	}
	return nodes, nil
}
