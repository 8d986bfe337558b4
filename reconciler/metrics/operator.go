package metrics

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/status"
)

const operatorPrefix = "clickhouse_operator"

// The names are the Altinity operator's, which have no suffix for their type or unit.
func counter(name, help string) prometheus.Counter {
	return prometheus.NewCounter(prometheus.CounterOpts{Namespace: operatorPrefix, Name: name, Help: help})
}

var timingBounds = [...]float64{0, 5, 10, 25, 50, 75, 100, 250, 500, 750, 1000, 2500, 5000, 7500, 10000}

// timings is a histogram that is a plain value, since a fleet has thousands and the library's takes kilobytes.
type timings struct {
	count   uint64
	seconds float64
	upTo    [len(timingBounds)]uint64
}

func (t *timings) observe(took time.Duration) {
	t.count++
	t.seconds += took.Seconds()
	for i, bound := range timingBounds {
		if took.Seconds() <= bound {
			t.upTo[i]++
		}
	}
}

func (t *timings) metric(desc *prometheus.Desc) prometheus.Metric {
	buckets := map[float64]uint64{}
	for i, bound := range timingBounds {
		buckets[bound] = t.upTo[i]
	}
	return prometheus.MustNewConstHistogram(desc, t.count, t.seconds, buckets)
}

// taskCounters count the work on one installation since the reconciler started.
type taskCounters struct {
	started, completed, aborted                        int
	hostsStarted, hostsCompleted, restarts, hostErrors int
	tasks, hosts                                       timings
	// waiting holds the hosts that do not match the spec. It is replaced, and never changed.
	waiting map[string]wait
}

type wait struct {
	since  time.Time
	failed bool
}

func (c *taskCounters) count(seen Observation, now time.Time) {
	began := !seen.Before.TaskStartedAt.Equal(seen.After.TaskStartedAt)
	if began {
		c.started++
	}
	switch phase := seen.After.Phase; {
	case phase == seen.Before.Phase && !began:
	case phase == status.Completed:
		c.completed++
		c.tasks.observe(now.Sub(seen.After.TaskStartedAt.Time))
	case phase == status.Aborted:
		c.aborted++
	}
	c.restarts += seen.Restarts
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
			c.hostsCompleted++
			c.hosts.observe(now.Sub(last.since))
		case host.Wait != nil && !waited:
			c.hostsStarted++
			last.since = now
		}
		if host.IsFailing() && !last.failed {
			c.hostErrors++
		}
		if host.Wait != nil {
			waiting[host.Name] = wait{last.since, last.failed || host.IsFailing()}
		}
	}
	c.waiting = waiting
}

func describeOperators(name, help string) *prometheus.Desc {
	return prometheus.NewDesc(operatorPrefix+"_"+name, help, nil, nil)
}

var (
	installations  = describeOperators("chi", "One for each installation.")
	tasksStarted   = describeOperators("chi_reconciles_started", "Tasks that were started.")
	tasksCompleted = describeOperators("chi_reconciles_completed", "Tasks that were completed.")
	tasksAborted   = describeOperators("chi_reconciles_aborted", "Times that a task was aborted.")
	taskSeconds    = describeOperators("chi_reconciles_timings", "Seconds that a task took.")
	hostsStarted   = describeOperators("host_reconciles_started", "Times that a host ceased to match the spec.")
	hostsCompleted = describeOperators("host_reconciles_completed", "Times that a host came to match the spec.")
	hostRestarts   = describeOperators("host_reconciles_restarts", "Pods that the reconciler replaced.")
	hostErrors     = describeOperators("host_reconciles_errors", "Times that a host's pod could not start.")
	hostSeconds    = describeOperators("host_reconciles_timings", "Seconds that a host took to match the spec.")
)

func (c *taskCounters) Collect(into chan<- prometheus.Metric) {
	into <- prometheus.MustNewConstMetric(installations, prometheus.GaugeValue, 1)
	for desc, count := range map[*prometheus.Desc]int{
		tasksStarted: c.started, tasksCompleted: c.completed, tasksAborted: c.aborted, hostsStarted: c.hostsStarted,
		hostsCompleted: c.hostsCompleted, hostRestarts: c.restarts, hostErrors: c.hostErrors,
	} {
		into <- prometheus.MustNewConstMetric(desc, prometheus.CounterValue, float64(count))
	}
	into <- c.tasks.metric(taskSeconds)
	into <- c.hosts.metric(hostSeconds)
}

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
			if e.Engine == engine.ClickHouse {
				prometheus.WrapCollectorWith(e.labels("le"), collector(e.counters.Collect)).Collect(into)
			}
		}
	}))
	mux := http.NewServeMux()
	mux.Handle("GET /metrics",
		promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError}))
	return mux
}
