package kube

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// SecretMetadata returns what stands for a Secret in the cache that holds no values.
func SecretMetadata() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}}
}

// SecretHasVersion spares fetching a Secret that has not changed.
func SecretHasVersion(ctx context.Context, cached client.Reader, secret client.ObjectKey, version string) bool {
	metadata := SecretMetadata()
	return cached.Get(ctx, secret, metadata) == nil && metadata.ResourceVersion == version
}
