package installation

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
)

// View reads Kubernetes, through caches or past them. Nothing that it returns may be changed.
type View interface {
	client.Reader

	// Children returns the objects that have a resource's labels.
	Children(ctx context.Context, resource client.ObjectKey) (kube.Live, error)
}

// Writer changes Kubernetes. A write to the resource fails with a conflict if that has changed since it was read.
type Writer interface {
	// Apply carries out steps side by side.
	Apply(ctx context.Context, steps []kube.Step) []kube.Outcome
	// SetFinalizers and SetStatus give the resource its new version.
	SetFinalizers(ctx context.Context, resource stored.Object, finalizers []string) error
	SetStatus(ctx context.Context, resource stored.Object, next *status.Status) error
	// Readmit has the webhook derive the form afresh, if the token is a new one.
	Readmit(ctx context.Context, resource stored.Object, token string) error
}
