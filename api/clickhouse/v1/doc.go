// Package v1 holds the kinds of the clickhouse.altinity.com API group.
//
// These types are strict: one stored resource with a bad quantity fails a whole
// list. To watch resources that may not have passed the webhook, use package stored.
//
// +kubebuilder:object:generate=true
// +kubebuilder:validation:Optional
// +groupName=clickhouse.altinity.com
package v1
