package v1

import "github.com/gatehouse-operator/gatehouse/api/manifest"

// MetricsCollection says how server metrics are collected.
// +kubebuilder:pruning:PreserveUnknownFields
type MetricsCollection struct {
	// Limits on a scrape.
	Timeouts MetricsTimeouts `json:"timeouts,omitzero"`
	// A pattern for the system tables that hold metrics. Default: ^(metrics|custom_metrics)$.
	TablesRegexp string `json:"tablesRegexp,omitempty"`
	// Patterns for the metrics to leave out, such as ^metric\.OS.*CPU[0-9]+$.
	ExcludeRegexp []string `json:"excludeRegexp,omitempty"`
}

// MetricsTimeouts limits a scrape.
// +kubebuilder:pruning:PreserveUnknownFields
type MetricsTimeouts struct {
	// Seconds for each host. Default: 9.
	Collect manifest.Int `json:"collect,omitempty" range:"1,600"`
}

// MetricsOutput shapes exported metrics.
// +kubebuilder:pruning:PreserveUnknownFields
type MetricsOutput struct {
	// Their labels.
	Labels MetricsLabels `json:"labels,omitzero"`
	// The annotations of a resource that become labels too.
	Annotations MetricsAnnotations `json:"annotations,omitzero"`
}

// MetricsAnnotations selects the annotations that become labels of exported metrics.
// +kubebuilder:pruning:PreserveUnknownFields
type MetricsAnnotations struct {
	// Their keys. Default: none.
	Include []string `json:"include,omitempty"`
}

// MetricsLabels selects the labels of exported metrics.
// +kubebuilder:pruning:PreserveUnknownFields
type MetricsLabels struct {
	// Keys to leave out.
	Exclude []string `json:"exclude,omitempty"`
}
