package metrics

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/api/status"
)

const operatorPrefix = "clickhouse_operator"

// The names are the Altinity operator's, which have no suffix for their type or unit.
func counter(name, help string) prometheus.Counter {
	return prometheus.NewCounter(prometheus.CounterOpts{Namespace: operatorPrefix, Name: name, Help: help})
}

func timings(name, help string) prometheus.Histogram {
	buckets := []float64{0, 5, 10, 25, 50, 75, 100, 250, 500, 750, 1000, 2500, 5000, 7500, 10000}
	return prometheus.NewHistogram(prometheus.HistogramOpts{
		Namespace: operatorPrefix, Name: name, Help: help, Buckets: buckets,
	})
}

// taskCounters count the work on one installation since the reconciler started.
type taskCounters struct {
	started, completed, aborted                        prometheus.Counter
	hostsStarted, hostsCompleted, restarts, hostErrors prometheus.Counter
	taskSeconds, hostSeconds                           prometheus.Histogram

	// waiting holds the hosts that do not match the spec.
	waiting map[string]wait
}

type wait struct {
	since  time.Time
	failed bool
}

func newTaskCounters() *taskCounters {
	return &taskCounters{
		started:        counter("chi_reconciles_started", "Tasks that were started."),
		completed:      counter("chi_reconciles_completed", "Tasks that were completed."),
		aborted:        counter("chi_reconciles_aborted", "Times that a task was aborted."),
		hostsStarted:   counter("host_reconciles_started", "Times that a host ceased to match the spec."),
		hostsCompleted: counter("host_reconciles_completed", "Times that a host came to match the spec."),
		restarts:       counter("host_reconciles_restarts", "Pods that the reconciler replaced."),
		hostErrors:     counter("host_reconciles_errors", "Times that a host's pod could not start."),
		taskSeconds:    timings("chi_reconciles_timings", "Seconds that a task took."),
		hostSeconds:    timings("host_reconciles_timings", "Seconds that a host took to match the spec."),
	}
}

func (c *taskCounters) count(seen Observation, now time.Time) {
	began := !seen.Before.TaskStartedAt.Equal(seen.After.TaskStartedAt)
	if began {
		c.started.Inc()
	}
	switch phase := seen.After.Phase; {
	case phase == seen.Before.Phase && !began:
	case phase == status.Completed:
		c.completed.Inc()
		c.taskSeconds.Observe(now.Sub(seen.After.TaskStartedAt.Time).Seconds())
	case phase == status.Aborted:
		c.aborted.Inc()
	}
	c.restarts.Add(float64(seen.Restarts))
	if len(seen.Hosts) > 0 {
		c.countHosts(seen, now)
	}
}

func (c *taskCounters) countHosts(seen Observation, now time.Time) {
	waiting := map[string]wait{}
	for _, host := range seen.Hosts {
		last, waited := c.waiting[host.Name]
		switch {
		case host.Wait == nil && waited:
			c.hostsCompleted.Inc()
			c.hostSeconds.Observe(now.Sub(last.since).Seconds())
		case host.Wait != nil && !waited:
			c.hostsStarted.Inc()
			last.since = now
		}
		if host.IsFailing() && !last.failed {
			c.hostErrors.Inc()
		}
		if host.Wait != nil {
			waiting[host.Name] = wait{last.since, last.failed || host.IsFailing()}
		}
	}
	c.waiting = waiting
}

func (c *taskCounters) Collect(into chan<- prometheus.Metric) {
	for _, metric := range []prometheus.Metric{
		prometheus.MustNewConstMetric(installations, prometheus.GaugeValue, 1),
		c.started, c.completed, c.aborted, c.hostsStarted, c.hostsCompleted, c.restarts, c.hostErrors, c.taskSeconds,
		c.hostSeconds,
	} {
		into <- metric
	}
}

var installations = prometheus.NewDesc(operatorPrefix+"_chi", "One for each installation.", nil, nil)

type podCounters struct {
	added, deleted, updated prometheus.Counter
}

func newPodCounters() podCounters {
	return podCounters{
		counter("pod_add_events", "ClickHouse pods that appeared."),
		counter("pod_delete_events", "ClickHouse pods that went."),
		counter("pod_update_events", "Changes of ClickHouse pods that were seen."),
	}
}

func (c podCounters) count(before, after map[string]*corev1.Pod) {
	for name, pod := range before {
		if now := after[name]; now == nil || now.UID != pod.UID {
			c.deleted.Inc()
		} else if now.ResourceVersion != pod.ResourceVersion {
			c.updated.Inc()
		}
	}
	for name, pod := range after {
		if was := before[name]; was == nil || was.UID != pod.UID {
			c.added.Inc()
		}
	}
}

// Operator serves the series that start with clickhouse_operator_, at /metrics.
func (b *Store) Operator() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(b.pods.added, b.pods.deleted, b.pods.updated, collector(func(into chan<- prometheus.Metric) {
		for _, e := range b.list() {
			if e.counters != nil {
				prometheus.WrapCollectorWith(e.labels("le"), collector(e.counters.Collect)).Collect(into)
			}
		}
	}))
	mux := http.NewServeMux()
	mux.Handle("GET /metrics",
		promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError}))
	return mux
}
