package metrics

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/errgroup"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/clickhouse"
)

const (
	serverPrefix = "chi_clickhouse_"
	// One installation whose servers hang must leave slots to the others.
	parallelServers, parallelServersOfOne = 64, 16
	defaultSeconds                        = 9
	// writingTakes is left of Prometheus's own limit for sending the answer.
	writingTakes = 500 * time.Millisecond
)

var defaultTables = regexp.MustCompile(`^(metrics|custom_metrics)$`)

// Servers serves the series that start with chi_clickhouse_ at /metrics, and the hosts that
// give them at /chi. The parameters namespace and chi narrow both.
func (b *Store) Servers() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /metrics", func(reply http.ResponseWriter, request *http.Request) {
		ctx := request.Context()
		seconds, err := strconv.ParseFloat(request.Header.Get("X-Prometheus-Scrape-Timeout-Seconds"), 64)
		if err == nil && seconds >= 1 {
			var cancel func()
			ctx, cancel = context.WithTimeout(ctx, time.Duration(seconds*float64(time.Second))-writingTakes)
			defer cancel()
		}
		registry := prometheus.NewRegistry()
		registry.MustRegister(collector(func(into chan<- prometheus.Metric) {
			var all sync.WaitGroup
			for _, e := range b.scraped(request) {
				all.Go(func() { b.scrape(ctx, e, into) })
			}
			all.Wait()
		}))
		promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError}).
			ServeHTTP(reply, request)
	})
	mux.HandleFunc("GET /chi", func(reply http.ResponseWriter, request *http.Request) {
		list := []watched{}
		for _, e := range b.scraped(request) {
			list = append(list, e.watched())
		}
		reply.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(reply).Encode(list) // Only the client can fail.
	})
	return mux
}

func (b *Store) scraped(request *http.Request) []entry {
	wanted := request.URL.Query()
	return slices.DeleteFunc(b.list(), func(e entry) bool {
		return e.Engine != engine.ClickHouse || e.form == nil || e.form.Stop || e.dialer == nil ||
			wanted.Has("namespace") && !slices.Contains(wanted["namespace"], e.Namespace) ||
			wanted.Has("chi") && !slices.Contains(wanted["chi"], e.Name)
	})
}

func hostname(form *normalized.Form, host *normalized.Host) string {
	return form.DNSName(host.Service.Name)
}

func (b *Store) scrape(ctx context.Context, e entry, into chan<- prometheus.Metric) {
	options, tables := e.form.Metrics, defaultTables
	// Admission has warned of a pattern that cannot be read.
	if written, err := regexp.Compile(options.Tables); err == nil && options.Tables != "" {
		tables = written
	}
	excluded, _ := regexp.Compile(strings.Join(append(slices.Clone(options.Exclude), `^$`), "|"))
	shared := e.labels("database", "table", "active", "disk", "reason", "fetch_type")

	var group errgroup.Group
	group.SetLimit(parallelServersOfOne)
	for _, position := range e.form.Hosts() {
		group.Go(func() error {
			select {
			case b.slots <- struct{}{}:
				defer func() { <-b.slots }()
			case <-ctx.Done():
			}
			ctx, cancel := context.WithTimeout(ctx, time.Duration(cmp.Or(options.Seconds, defaultSeconds))*time.Second)
			defer cancel()
			host := hostSeries{into, maps.Clone(shared), excluded}
			host.labels["hostname"] = hostname(e.form, position.Host)
			e.scrapeHost(ctx, position, tables, host)
			return nil
		})
	}
	_ = group.Wait() // Each failure is a series.
}

func (e entry) scrapeHost(ctx context.Context, position normalized.Position, tables *regexp.Regexp, into hostSeries) {
	client, _, err := e.dialer.ClickHouse(e.pods[position.Host.PodName()], position.Cluster)
	if err != nil {
		for _, source := range clickhouse.Sources {
			into.take(source, nil, err)
		}
		return
	}
	defer client.Close()
	client.Scrape(ctx, tables, into.take)
}

type hostSeries struct {
	into     chan<- prometheus.Metric
	labels   prometheus.Labels
	excluded *regexp.Regexp
}

func (h hostSeries) take(source clickhouse.Source, samples []clickhouse.Sample, err error) {
	h.send(clickhouse.Sample{Name: "metric.fetch_errors", Value: oneIf(err != nil), Labels: []string{source.Name}},
		[]string{"fetch_type"})
	for _, sample := range samples {
		if h.excluded == nil || !h.excluded.MatchString(sample.Name) {
			h.send(sample, source.Labels)
		}
	}
}

func (h hostSeries) send(sample clickhouse.Sample, labelNames []string) {
	kind := prometheus.GaugeValue
	if strings.HasPrefix(sample.Name, "event.") || strings.HasPrefix(sample.Name, "metric.SystemErrors_") {
		kind = prometheus.CounterValue
	}
	// The help must be the same for all servers, whatever their release.
	desc := prometheus.NewDesc(serverPrefix+sanitize(sample.Name), "From the server's system tables.",
		labelNames, h.labels)
	if metric, err := prometheus.NewConstMetric(desc, kind, sample.Value, sample.Labels...); err == nil {
		h.into <- metric
	}
}

// watched is an entry of /chi.
type watched struct {
	Namespace   string            `json:"namespace"`
	Name        string            `json:"name"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
	Clusters    []watchedCluster  `json:"clusters"`
}

type watchedCluster struct {
	Name  string        `json:"name"`
	Hosts []watchedHost `json:"hosts"`
}

type watchedHost struct {
	Name      string `json:"name"`
	Hostname  string `json:"hostname"`
	TCPPort   int32  `json:"tcpPort,omitempty"`
	TLSPort   int32  `json:"tlsPort,omitempty"`
	HTTPPort  int32  `json:"httpPort,omitempty"`
	HTTPSPort int32  `json:"httpsPort,omitempty"`
}

func (e entry) watched() watched {
	w := watched{
		Namespace: e.Namespace, Name: e.Name, Labels: e.form.Metadata.Labels, Annotations: e.form.Metadata.Annotations,
	}
	for _, position := range e.form.Hosts() {
		if position.InCluster == 0 {
			w.Clusters = append(w.Clusters, watchedCluster{Name: position.Cluster.Name})
		}
		cluster, ports := &w.Clusters[position.ClusterIndex], position.Host.Ports
		cluster.Hosts = append(cluster.Hosts, watchedHost{
			position.Host.Name, hostname(e.form, position.Host), ports[engine.TCP], ports[engine.TLS],
			ports[engine.HTTP], ports[engine.HTTPS],
		})
	}
	return w
}
