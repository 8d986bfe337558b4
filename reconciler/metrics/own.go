package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/raft"
)

// Prometheus gives a target's own namespace the name namespace.
func describe(name, help string, more ...string) *prometheus.Desc {
	return prometheus.NewDesc("gatehouse_"+name, help,
		append([]string{"kind", "resource_namespace", "resource"}, more...), nil)
}

var (
	hosts         = describe("hosts", "Hosts that the spec asks to run.")
	hostsReady    = describe("hosts_ready", "Hosts that serve.")
	hostsDegraded = describe("hosts_degraded", "Hosts that are unwell for a cause.", "cause")
	hostsOutdated = describe("hosts_outdated", "Hosts whose pod has yet to be replaced.")
	stalled       = describe("stalled_seconds", "For how long the resource has been stalled, or zero.", "reason")
	quorum        = describe("keeper_quorum", "Whether the ensemble has a leader with a majority.")
	inQuorum      = describe("keeper_members_in_quorum", "Members that say that they lead or follow.")
)

type figures struct {
	hosts, ready, outdated int
	degraded               map[status.Cause]int
	stalledSince           time.Time
	stalledFor             string
	quorum                 raft.Quorum
}

func figuresOf(seen Observation) figures {
	f := figures{hosts: seen.After.Hosts, ready: seen.After.HostsReady, quorum: seen.Quorum}
	if seen.Form != nil && seen.Form.Stop {
		f.hosts = 0
	}
	if len(seen.Hosts) > 0 {
		f.degraded = map[status.Cause]int{}
	}
	for _, host := range seen.Hosts {
		for _, symptom := range host.Symptoms {
			f.degraded[symptom.Cause]++
		}
		if host.Outdated {
			f.outdated++
		}
	}
	if meta.IsStatusConditionTrue(seen.After.Conditions, status.Stalled) {
		condition := meta.FindStatusCondition(seen.After.Conditions, status.Stalled)
		f.stalledSince, f.stalledFor = condition.LastTransitionTime.Time, condition.Reason
	}
	return f
}

// Own returns the collector of the series that start with gatehouse_.
func (b *Store) Own() prometheus.Collector {
	return collector(func(into chan<- prometheus.Metric) {
		for _, e := range b.list() {
			gauge := func(desc *prometheus.Desc, value float64, more ...string) {
				into <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value,
					append([]string{e.Engine.Traits().Short, e.Namespace, e.Name}, more...)...)
			}
			f, seconds := e.figures, 0.0
			if f.stalledFor != "" {
				seconds = time.Since(f.stalledSince).Seconds()
			}
			gauge(hosts, float64(f.hosts))
			gauge(hostsReady, float64(f.ready))
			gauge(hostsOutdated, float64(f.outdated))
			gauge(stalled, seconds, f.stalledFor)
			for _, cause := range status.Causes {
				if f.degraded != nil {
					gauge(hostsDegraded, float64(f.degraded[cause]), string(cause))
				}
			}
			if e.Engine == engine.Keeper && f.quorum.Members > 0 {
				gauge(quorum, oneIf(f.quorum.Exists()))
				gauge(inQuorum, float64(f.quorum.Present))
			}
		}
	})
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
