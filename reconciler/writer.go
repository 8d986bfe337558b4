package reconciler

import (
	"context"
	"encoding/json"

	"gomodules.xyz/jsonpatch/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
)

// writer implements installation.Writer.
type writer struct {
	api client.Client
}

const asGatehouse = client.FieldOwner(kube.FieldManager)

func (w writer) Apply(ctx context.Context, steps []kube.Step) []kube.Outcome {
	return kube.Run(ctx, w.api, steps)
}

func (w writer) SetFinalizers(ctx context.Context, resource stored.Object, finalizers []string) error {
	return w.withMetadata(resource, func(metadata client.Object) error {
		return w.api.Patch(ctx, metadata, setPart[[]string]{"/metadata/finalizers", finalizers}, asGatehouse)
	})
}

func (w writer) SetStatus(ctx context.Context, resource stored.Object, next *status.Status) error {
	return w.withMetadata(resource, func(metadata client.Object) error {
		return w.api.Status().Patch(ctx, metadata, setPart[*status.Status]{"/status", next}, asGatehouse)
	})
}

// withMetadata has a write answered with the resource's metadata alone, which spares decoding its form again.
func (w writer) withMetadata(resource stored.Object, write func(metadata client.Object) error) error {
	kind, err := w.api.GroupVersionKindFor(resource)
	if err != nil {
		return err
	}
	metadata := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
		Namespace: resource.GetNamespace(), Name: resource.GetName(), ResourceVersion: resource.GetResourceVersion(),
	}}
	metadata.SetGroupVersionKind(kind)
	if err := write(metadata); err != nil {
		return err
	}
	resource.Stored().ObjectMeta = metadata.ObjectMeta
	return nil
}

func (w writer) Readmit(ctx context.Context, resource stored.Object, token string) error {
	asking := resource.DeepCopyObject().(stored.Object)
	metav1.SetMetaDataAnnotation(&asking.Stored().ObjectMeta, keys.Readmit, token)
	patch := client.MergeFromWithOptions(resource, client.MergeFromWithOptimisticLock{})
	return w.api.Patch(ctx, asking, patch, asGatehouse)
}

// setPart is a patch that replaces one part of an object, unless the object has changed since it was read.
type setPart[T any] struct {
	path  string
	value T
}

func (setPart[T]) Type() types.PatchType {
	return types.JSONPatchType
}

func (p setPart[T]) Data(object client.Object) ([]byte, error) {
	return json.Marshal([]jsonpatch.Operation{
		jsonpatch.NewOperation("replace", "/metadata/resourceVersion", object.GetResourceVersion()),
		jsonpatch.NewOperation("add", p.path, p.value),
	})
}
