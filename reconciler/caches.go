package reconciler

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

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
