package installation

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
)

// keeper returns an empty resource for one that does not exist, or is out of sight.
func (r *run) keeper(ctx context.Context, ref normalized.KeeperRef) (*stored.Keeper, error) {
	var resource stored.Keeper
	if !r.Tenancy.Watches(ref.Namespace) {
		return &resource, nil
	}
	err := r.Cached.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, &resource,
		client.UnsafeDisableDeepCopy)
	if client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading the Keeper %s: %w", ref.Name, err)
	}
	return &resource, nil
}

// ensembles resolves the references to Keepers. Where one leads nowhere, the servers keep the
// nodes that they have: any others would make their replicated tables read-only.
func (r *run) ensembles(
	ctx context.Context, form *normalized.Form, live kube.Live,
) (render.Ensembles, []topology.Problem, error) {
	ensembles := render.Ensembles{}
	var problems []topology.Problem
	for i := range form.Clusters {
		cluster := &form.Clusters[i]
		if cluster.ZooKeeper == nil || cluster.ZooKeeper.Keeper == nil {
			continue
		}
		ref := *cluster.ZooKeeper.Keeper
		resource, err := r.keeper(ctx, ref)
		if err != nil {
			return nil, nil, err
		}
		keeper, _ := resource.LastForm() // Without one, the reference does not resolve.
		resolved := render.KeeperNodes(form, ref, keeper, resource.Status.Members)
		ensembles[cluster.Name] = slices.Concat(cluster.ZooKeeper.Nodes, resolved)
		if keeper != nil && len(keeper.Clusters) > 0 || !r.Tenancy.Watches(ref.Namespace) {
			continue
		}
		if had := liveNodes(form, cluster, live); len(had) > 0 {
			ensembles[cluster.Name] = had
		}
		problems = append(problems, topology.Problem{Reason: status.KeeperMissing, Message: fmt.Sprintf(
			"the cluster %s refers to the Keeper %s/%s, which does not exist or has not been admitted; "+
				"its servers keep the ensemble that they had", cluster.Name, ref.Namespace, ref.Name)})
	}
	return ensembles, problems, nil
}

// liveNodes returns the nodes that a cluster's servers have been given.
func liveNodes(form *normalized.Form, cluster *normalized.Cluster, live kube.Live) []normalized.ZooKeeperNode {
	selector := labels.SelectorFromValidatedSet(form.Selector(normalized.Position{Cluster: cluster}))
	for _, configMap := range kube.All[*corev1.ConfigMap](live) {
		if !selector.Matches(labels.Set(configMap.Labels)) {
			continue
		}
		if nodes := render.LiveNodes(configMap); len(nodes) > 0 {
			return nodes
		}
	}
	return nil
}

// usersOf returns the installations that refer to a Keeper, or name one of its Services.
func (r *run) usersOf(ctx context.Context, keeper *normalized.Form) ([]*stored.Resource, error) {
	needs := []string{KeeperNeed(r.key())}
	for _, name := range render.ServiceNames(keeper) {
		needs = append(needs, ServiceNeed(client.ObjectKey{Namespace: keeper.Namespace, Name: name}))
	}
	return r.installationsWith(ctx, needs...)
}
