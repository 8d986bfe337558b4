// Package frozen brings back the objects that an earlier release stored, from test/testdata/stored.
package frozen

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
)

// OwnerUID stands in a frozen object for the UID of its resource.
const OwnerUID = "UID-OF-THE-RESOURCE"

// Thaw stores one object a line. Only a resource has a status, and its objects follow it.
func Thaw(ctx context.Context, api client.Client, text string) error {
	owner := ""
	for line := range strings.Lines(text) {
		var object unstructured.Unstructured
		err := object.UnmarshalJSON([]byte(strings.ReplaceAll(line, OwnerUID, owner)))
		if err != nil {
			return err
		}
		if object.Object["status"] != nil {
			err = createWithStatus(ctx, api, &object)
			owner = string(object.GetUID())
		} else {
			err = api.Apply(ctx, client.ApplyConfigurationFromUnstructured(&object),
				client.FieldOwner(kube.FieldManager))
		}
		if err != nil {
			return fmt.Errorf("thawing the %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

func createWithStatus(ctx context.Context, api client.Client, resource *unstructured.Unstructured) error {
	status := resource.Object["status"]
	if err := api.Create(ctx, resource); err != nil {
		return err
	}
	resource.Object["status"] = status
	return api.Status().Update(ctx, resource)
}
