// Package manifest holds the parts of a written spec that ClickHouse and Keeper
// resources share.
//
// The schemas prune nothing and leave booleans and integers typeless, so that
// every mistake reaches the webhook, which can explain it. The webhook reads three
// struct tags:
//
//	range:"MIN,MAX"  the values that an Int may take
//	count:"true"     0, empty or null draws a warning
//	inert:"REASON"   the field is accepted but has no effect, which draws a warning
//
// REASON picks the warning, such as "process" (it tuned the Altinity operator's
// own process) or "obsolete" (nothing is left for it to do).
//
// +kubebuilder:object:generate=true
// +kubebuilder:validation:Optional
package manifest
