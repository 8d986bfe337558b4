// Package v1 holds the kinds of the clickhouse.altinity.com API group.
//
// These types are strict: one stored resource with a bad quantity fails a whole
// list. To watch resources that may not have passed the webhook, use package stored.
//
// +kubebuilder:object:generate=true
// +kubebuilder:validation:Optional
// +groupName=clickhouse.altinity.com
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gatehouse-operator/gatehouse/api/engine"
)

// GroupVersion is the group and version of these kinds.
var GroupVersion = schema.GroupVersion{Group: engine.ClickHouseGroup, Version: "v1"}

// AddToScheme registers these kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&ClickHouseInstallation{}, &ClickHouseInstallationList{},
		&ClickHouseInstallationTemplate{}, &ClickHouseInstallationTemplateList{},
		&ClickHouseOperatorConfiguration{}, &ClickHouseOperatorConfigurationList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
