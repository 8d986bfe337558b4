// Package v1 holds the kind of the clickhouse-keeper.altinity.com API group.
//
// +kubebuilder:object:generate=true
// +kubebuilder:validation:Optional
// +groupName=clickhouse-keeper.altinity.com
package v1
