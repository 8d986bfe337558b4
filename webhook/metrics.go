package webhook

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/gatehouse-operator/gatehouse/webhook/finding"
)

var (
	verdicts = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "gatehouse_admission_verdicts_total", Help: "Requests that were allowed, refused, or ended in an error.",
	}, []string{"hook", "kind", "verdict"})
	findingsByRule = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "gatehouse_admission_findings_total", Help: "Requests in which a rule refused or warned.",
	}, []string{"rule", "verdict"})
	latency = promauto.With(metrics.Registry).NewHistogramVec(prometheus.HistogramOpts{
		Name:    "gatehouse_admission_duration_seconds",
		Help:    "How long a verdict took, with its look-ups.",
		Buckets: prometheus.ExponentialBuckets(0.0005, 2, 15),
	}, []string{"hook"})
)

func verdictOf(response admission.Response) string {
	switch {
	case response.Allowed:
		return "allowed"
	case response.Result.Details != nil:
		return "refused"
	}
	return "error"
}

func countFindings(findings []finding.Finding) {
	counted := map[[2]string]bool{}
	for _, found := range findings {
		labels := [2]string{found.Rule.ID, "warned"}
		if found.IsFault() {
			labels[1] = "refused"
		}
		if !counted[labels] {
			counted[labels] = true
			findingsByRule.WithLabelValues(labels[:]...).Inc()
		}
	}
}
