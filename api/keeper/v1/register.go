// Package v1 holds the kind of the clickhouse-keeper.altinity.com API group.
//
// +kubebuilder:object:generate=true
// +kubebuilder:validation:Optional
// +groupName=clickhouse-keeper.altinity.com
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gatehouse-operator/gatehouse/api/engine"
)

// GroupVersion is the group and version of this kind.
var GroupVersion = schema.GroupVersion{Group: engine.KeeperGroup, Version: "v1"}

// AddToScheme registers this kind.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &ClickHouseKeeperInstallation{}, &ClickHouseKeeperInstallationList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
