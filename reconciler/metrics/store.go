// Package metrics exports what the reconciler knows: Gatehouse's own series, and those that
// the Altinity operator's dashboards and alerts read.
package metrics

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/reconciler/connect"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/raft"
)

// Key names a resource.
type Key struct {
	Engine          engine.Engine
	Namespace, Name string
}

// Observation is what one reconcile saw. Nothing in it may change afterwards.
type Observation struct {
	Before, After *status.Status
	// Form is nil for a resource without one, and Dialer where its servers cannot be asked.
	Form   *normalized.Form
	Dialer *connect.Dialer
	Pods   map[string]*corev1.Pod
	// Hosts is empty if no plan was made.
	Hosts    []plan.HostState
	Quorum   raft.Quorum
	Restarts int
}

// Store holds the last observation of each resource, so that a scrape costs no request to the API server.
type Store struct {
	mutex   sync.Mutex
	entries map[Key]entry
	pods    podCounters
	// slots bounds the servers that are being scraped, however many scrapes there are.
	slots chan struct{}
}

type entry struct {
	Key

	form     *normalized.Form
	dialer   *connect.Dialer
	pods     map[string]*corev1.Pod
	figures  figures
	counters taskCounters
}

// NewStore returns an empty store.
func NewStore() *Store {
	return &Store{entries: map[Key]entry{}, pods: newPodCounters(), slots: make(chan struct{}, parallelServers)}
}

// Record takes the place of a resource's last observation.
func (b *Store) Record(key Key, seen Observation, now time.Time) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	last := b.entries[key]
	next := entry{
		Key:      key,
		form:     seen.Form,
		dialer:   seen.Dialer,
		pods:     seen.Pods,
		figures:  figuresOf(seen),
		counters: last.counters,
	}
	if seen.Dialer == nil {
		// A reconcile that ended early says nothing of the servers.
		next.dialer, next.pods = last.dialer, last.pods
	}
	if key.Engine == engine.ClickHouse {
		next.counters.count(seen, now)
		b.pods.count(last.pods, next.pods)
	}
	b.entries[key] = next
}

// Delete ends the series of a resource that has gone.
func (b *Store) Delete(key Key) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if key.Engine == engine.ClickHouse {
		b.pods.count(b.entries[key].pods, nil)
	}
	delete(b.entries, key)
}

func (b *Store) list() []entry {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return slices.SortedFunc(maps.Values(b.entries), func(a, b entry) int {
		return strings.Compare(a.Namespace+"/"+a.Name, b.Namespace+"/"+b.Name)
	})
}

var invalid = regexp.MustCompile(`[^a-zA-Z0-9_]`)

func sanitize(name string) string {
	return invalid.ReplaceAllString(name, "_")
}

// labels returns those of an installation's series. Some names are left to the series themselves.
func (e entry) labels(reserved ...string) prometheus.Labels {
	labels := prometheus.Labels{}
	if e.form != nil {
		for _, key := range slices.Sorted(maps.Keys(e.form.Metrics.Labels)) {
			name := sanitize(key)
			if name[0] >= '0' && name[0] <= '9' {
				name = "_" + name
			}
			if !slices.Contains(reserved, name) && !strings.HasPrefix(name, "__") {
				labels[name] = e.form.Metrics.Labels[key]
			}
		}
	}
	labels["chi"], labels["namespace"] = e.Name, e.Namespace
	return labels
}

// collector describes nothing, since the names of labels differ from one installation to the next.
type collector func(chan<- prometheus.Metric)

func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(into chan<- prometheus.Metric) { c(into) }
