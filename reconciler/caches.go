package reconciler

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/gatehouse-operator/gatehouse/api/altinity"
	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/api/tenancy"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
)

// resourceCache holds the resources, and what they refer to outside their children.
func resourceCache(policy tenancy.Policy) cache.Options {
	return cache.Options{
		DefaultNamespaces: namespaces(policy.Watched),
		DefaultTransform:  cache.TransformStripManagedFields(),
		ByObject: map[client.Object]cache.ByObject{
			kube.SecretMetadata(): {
				Namespaces: namespaces(policy.Watched, policy.Secrets...), Transform: keepOnlyVersion,
			},
			&stored.Template{}: {
				Namespaces: namespaces(policy.Watched, append([]string{policy.Operator}, policy.Templates...)...),
			},
		},
	}
}

// newChildCache holds only what has the engine's label, in the namespaces of the reconciler's share.
func newChildCache(mgr manager.Manager, e engine.Engine, options Options) (cache.Cache, error) {
	watched, selector, err := options.Share.Namespaces(options.Tenancy.Watched)
	if err != nil {
		return nil, err
	}
	return cache.New(mgr.GetConfig(), cache.Options{
		Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), HTTPClient: mgr.GetHTTPClient(),
		DefaultNamespaces: namespaces(watched), DefaultFieldSelector: selector,
		DefaultLabelSelector: labels.SelectorFromSet(labels.Set{e.Label(engine.LabelApp): engine.App}),
		DefaultTransform:     trimChild, DefaultUnsafeDisableDeepCopy: new(true),
	})
}

func namespaces(watched []string, more ...string) map[string]cache.Config {
	if len(watched) == 0 || slices.Contains(more, tenancy.Everywhere) {
		return map[string]cache.Config{cache.AllNamespaces: {}}
	}
	configs := map[string]cache.Config{}
	for _, namespace := range slices.Concat(watched, more) {
		configs[namespace] = cache.Config{}
	}
	return configs
}

// keepOnlyVersion drops annotations, in which kubectl keeps a copy of a Secret's values.
func keepOnlyVersion(object any) (any, error) {
	if secret, isMetadata := object.(*metav1.PartialObjectMetadata); isMetadata {
		secret.ObjectMeta = metav1.ObjectMeta{
			Name: secret.Name, Namespace: secret.Namespace, ResourceVersion: secret.ResourceVersion,
		}
	}
	return object, nil
}

// trimChild drops the fields of other managers, unless a takeover has yet to write the whole list back.
func trimChild(object any) (any, error) {
	child, isObject := object.(client.Object)
	if !isObject {
		return object, nil
	}
	if _, wrote := altinity.LastWrite(child); !wrote {
		var ours []metav1.ManagedFieldsEntry
		for _, entry := range child.GetManagedFields() {
			if entry.Manager == kube.FieldManager {
				ours = append(ours, entry)
			}
		}
		child.SetManagedFields(ours)
	}
	return child, nil
}
