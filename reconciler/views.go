package reconciler

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
)

type childKind struct {
	object client.Object
	list   client.ObjectList
}

func childKinds(e engine.Engine) []childKind {
	kinds := []childKind{
		{&corev1.ConfigMap{}, &corev1.ConfigMapList{}},
		{&corev1.Secret{}, &corev1.SecretList{}},
		{&corev1.Service{}, &corev1.ServiceList{}},
		{&policyv1.PodDisruptionBudget{}, &policyv1.PodDisruptionBudgetList{}},
		{&corev1.PersistentVolumeClaim{}, &corev1.PersistentVolumeClaimList{}},
		{&appsv1.StatefulSet{}, &appsv1.StatefulSetList{}},
		{&corev1.Pod{}, &corev1.PodList{}},
	}
	if e == engine.Keeper {
		kinds = append(kinds, childKind{&networkingv1.NetworkPolicy{}, &networkingv1.NetworkPolicyList{}})
	}
	return kinds
}

// view implements installation.View.
type view struct {
	client.Reader

	engine       engine.Engine
	certificates *optionalKind
	children     client.Reader
	// ownedBy selects the children of a resource, in the way that is cheapest for that reader.
	ownedBy func(name string) client.ListOption
}

func (v view) Children(ctx context.Context, resource client.ObjectKey) (kube.Live, error) {
	live := kube.Live{}
	kinds := childKinds(v.engine)
	if v.certificates.isWatched() {
		kinds = append(kinds, certificateKind())
	}
	for _, kind := range kinds {
		err := v.children.List(ctx, kind.list, client.InNamespace(resource.Namespace), v.ownedBy(resource.Name))
		if err == nil {
			err = meta.EachListItem(kind.list, func(item runtime.Object) error {
				live.Add(item.(client.Object))
				return nil
			})
		}
		// Only the kind that is optional can be missing: cert-manager has been removed.
		if client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("listing each %s: %w", kube.KeyOf(kind.object).Kind, err)
		}
	}
	return live, nil
}
