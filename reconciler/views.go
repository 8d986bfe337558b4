package reconciler

import (
	"context"
	"fmt"
	"slices"

	cmapi "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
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

var (
	commonKinds = []childKind{
		{&corev1.ConfigMap{}, &corev1.ConfigMapList{}},
		{&corev1.Secret{}, &corev1.SecretList{}},
		{&corev1.Service{}, &corev1.ServiceList{}},
		{&policyv1.PodDisruptionBudget{}, &policyv1.PodDisruptionBudgetList{}},
		{&corev1.PersistentVolumeClaim{}, &corev1.PersistentVolumeClaimList{}},
		{&appsv1.StatefulSet{}, &appsv1.StatefulSetList{}},
		{&corev1.Pod{}, &corev1.PodList{}},
	}
	networkPolicyKind = childKind{&networkingv1.NetworkPolicy{}, &networkingv1.NetworkPolicyList{}}
	certificateKind   = childKind{&cmapi.Certificate{}, &cmapi.CertificateList{}}
)

func childKinds(e engine.Engine) []childKind {
	kinds := slices.Clone(commonKinds)
	if e == engine.Keeper {
		kinds = append(kinds, networkPolicyKind)
	}
	return kinds
}

func (k childKind) emptyList() client.ObjectList {
	return k.list.DeepCopyObject().(client.ObjectList)
}

// view implements installation.View.
type view struct {
	client.Reader

	engine       engine.Engine
	certificates *optionalKind
	// addChildren finds those of one kind.
	addChildren func(ctx context.Context, into kube.Live, resource client.ObjectKey, kind childKind) error
}

func (v view) Children(ctx context.Context, resource client.ObjectKey) (kube.Live, error) {
	live := kube.Live{}
	kinds := childKinds(v.engine)
	if v.certificates.isWatched() {
		kinds = append(kinds, certificateKind)
	}
	for _, kind := range kinds {
		// Only the kind that is optional can be missing: cert-manager has been removed.
		if err := v.addChildren(ctx, live, resource, kind); client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("listing each %s: %w", kube.KeyOf(kind.object).Kind, err)
		}
	}
	return live, nil
}

// uncachedView asks the API server each time.
func uncachedView(api client.Reader, e engine.Engine, certificates *optionalKind) view {
	list := func(ctx context.Context, into kube.Live, resource client.ObjectKey, kind childKind) error {
		children, own := kind.emptyList(), client.MatchingLabels(e.ChildLabels(resource.Name))
		if err := api.List(ctx, children, client.InNamespace(resource.Namespace), own); err != nil {
			return err
		}
		return meta.EachListItem(children, func(child runtime.Object) error {
			into.Add(child.(client.Object))
			return nil
		})
	}
	return view{Reader: api, engine: e, certificates: certificates, addChildren: list}
}
