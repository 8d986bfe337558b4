package reconciler

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
)

// clients finds those whom a Keeper's NetworkPolicy lets in.
func (p *pass) clients(ctx context.Context, keeper *normalized.Form, live plan.Live) (render.Clients, error) {
	clients := render.Clients{OperatorNamespace: p.Tenancy.Operator}
	if keeper.NetworkPolicy == nil {
		return clients, nil
	}
	clients.Ports = clientPorts(live)
	needs := []string{keeperNeed(client.ObjectKeyFromObject(p.object))}
	for _, name := range render.ServiceNames(keeper) {
		needs = append(needs, serviceNeed(client.ObjectKey{Namespace: keeper.Namespace, Name: name}))
	}
	users, err := p.installationsWith(ctx, needs...)
	if err != nil {
		return clients, err
	}
	for _, user := range users {
		if user.Namespace != keeper.Namespace {
			clients.Installations = append(clients.Installations, client.ObjectKey{Namespace: user.Namespace, Name: user.Name})
		}
		form, _ := user.LastForm() // It is in the index because it has one.
		if !slices.ContainsFunc(form.Pods, func(pod normalized.Pod) bool { return pod.Spec.HostNetwork }) {
			continue
		}
		nodes, err := p.nodesOf(ctx, form)
		if err != nil {
			return clients, err
		}
		clients.Nodes = append(clients.Nodes, nodes...)
		// No event of this Keeper's tells that another resource's pod has moved.
		p.retryIn(poll)
	}
	slices.SortFunc(clients.Nodes, netip.Addr.Compare)
	clients.Nodes = slices.Compact(clients.Nodes)
	return clients, nil
}

func clientPorts(live plan.Live) []int32 {
	ports := sets.New[int32]()
	for _, pod := range plan.All[*corev1.Pod](live) {
		ports.Insert(render.LiveEndpoint(pod).Port)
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

// installationsWith returns, in a fixed order, those that have any of some needs. Callers must not change them.
func (r *reconciler) installationsWith(ctx context.Context, needs ...string) ([]*stored.Resource, error) {
	var found []*stored.Resource
	for _, need := range needs {
		var list stored.InstallationList
		if err := r.resources.List(ctx, &list, client.MatchingFields{needsIndex: need}, client.UnsafeDisableDeepCopy); err != nil {
			return nil, fmt.Errorf("listing installations: %w", err)
		}
		found = append(found, stored.Items(&list)...)
	}
	order := func(a, b *stored.Resource) int {
		return strings.Compare(a.Namespace+"/"+a.Name, b.Namespace+"/"+b.Name)
	}
	slices.SortFunc(found, order)
	return slices.CompactFunc(found, func(a, b *stored.Resource) bool { return order(a, b) == 0 }), nil
}

func (p *pass) nodesOf(ctx context.Context, installation *normalized.Form) ([]netip.Addr, error) {
	var pods corev1.PodList
	labels := client.MatchingLabels(engine.ClickHouse.ChildLabels(installation.Name))
	if err := p.api.List(ctx, &pods, client.InNamespace(installation.Namespace), labels); err != nil {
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

// wakeKeepers wakes those that an installation uses, or did until now.
func (r *reconciler) wakeKeepers() handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []reconcile.Request {
		installation, err := object.(stored.Object).Stored().LastForm()
		if err != nil {
			return nil
		}
		var requests []reconcile.Request
		for _, ref := range installation.KeeperRefs() {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}})
		}
		for _, service := range installation.EnsembleServices() {
			var keepers stored.KeeperList
			err := r.resources.List(ctx, &keepers, client.MatchingFields{needsIndex: serviceNeed(service)}, client.UnsafeDisableDeepCopy)
			if err != nil {
				log.FromContext(ctx).Error(err, "Cannot tell which Keeper has a Service", "service", service)
			}
			for i := range keepers.Items {
				requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&keepers.Items[i])})
			}
		}
		return requests
	})
}
