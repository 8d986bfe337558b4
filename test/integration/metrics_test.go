package integration_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/test/support/harness"
)

// series polls the lines of a page that have some text.
func series(handler http.Handler, path, text string) func(SpecContext) []string {
	return func(ctx SpecContext) (lines []string) {
		reply := httptest.NewRecorder()
		handler.ServeHTTP(reply, httptest.NewRequestWithContext(ctx, http.MethodGet, path, nil))
		for line := range strings.Lines(reply.Body.String()) {
			if strings.Contains(line, text) {
				lines = append(lines, strings.ReplaceAll(strings.TrimSpace(line), text, "_"))
			}
		}
		return lines
	}
}

func ownSeries(s *harness.Space) func(SpecContext) []string {
	registry := prometheus.NewRegistry()
	registry.MustRegister(cluster.Metrics.Own())
	return series(promhttp.HandlerFor(registry, promhttp.HandlerOpts{}), "/", s.Name)
}

var _ = Describe("Metrics", func() {
	It("count tasks and restarts, say what is stalled, and end with their resource", func(ctx SpecContext) {
		s := cluster.NewSpace(engine.ClickHouse)
		operator := series(cluster.Metrics.Operator(), "/metrics", s.Name)
		labels := `{chi="demo",example_com_team="a",namespace="_"} `
		s.Converge("layout.replicasCount=2", "metadata.labels={example.com/team: a, chi: other}")
		s.Apply("container.image="+harness.BrokenImage, "spec.reconcile.statefulSet.update.timeout=3")
		Eventually(ctx, operator).Should(ContainElement("clickhouse_operator_chi_reconciles_aborted" + labels + "1"))
		var degraded []string
		for _, cause := range status.Causes {
			count := map[status.Cause]int{status.HostOutOfService: 1}[cause]
			degraded = append(degraded, fmt.Sprintf(
				`gatehouse_hosts_degraded{cause=%q,kind="chi",resource="demo",resource_namespace="_"} %d`,
				cause, count))
		}
		Eventually(ctx, ownSeries(s)).Should(And(HaveLen(4+len(degraded)), ContainElements(degraded), ContainElements(
			`gatehouse_hosts{kind="chi",resource="demo",resource_namespace="_"} 2`,
			`gatehouse_hosts_ready{kind="chi",resource="demo",resource_namespace="_"} 1`,
			`gatehouse_hosts_outdated{kind="chi",resource="demo",resource_namespace="_"} 1`,
			MatchRegexp(`^gatehouse_stalled_seconds.*reason="PodFailing".* [1-9]`))))

		s.Converge("container.image=clickhouse/server:25.8", "spec.reconcile=")
		Eventually(ctx, operator).Should(ContainElements(
			"clickhouse_operator_chi"+labels+"1", "clickhouse_operator_chi_reconciles_started"+labels+"3",
			"clickhouse_operator_chi_reconciles_completed"+labels+"2",
			"clickhouse_operator_host_reconciles_restarts"+labels+"2", "clickhouse_operator_host_reconciles_errors"+
				labels+"1", "clickhouse_operator_chi_reconciles_timings_count"+labels+"2"))
		s.Delete()
		Eventually(ctx, operator).Should(BeEmpty())
		Expect(ownSeries(s)(ctx)).To(BeEmpty())
	})

	It("come from each server that answers, though another does not", func(ctx SpecContext) {
		s := cluster.NewSpace(engine.ClickHouse)
		s.Converge("layout.replicasCount=2")
		tell(s, secondPod, harness.HangMark, "yes")
		scrape := series(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
			request.Header.Set("X-Prometheus-Scrape-Timeout-Seconds", "2")
			cluster.Metrics.Servers().ServeHTTP(reply, request)
		}), "/metrics?namespace="+s.Name, s.Name)
		labels := func(host, more string) string {
			return `{chi="demo",` + more + `hostname="chi-demo-main-` + host + `._.svc.cluster.local",namespace="_"} `
		}
		Eventually(ctx, scrape).Should(ContainElements("chi_clickhouse_event_Query"+labels("0-0", "")+"7",
			"chi_clickhouse_metric_fetch_errors"+labels("0-0", `fetch_type="system.metrics",`)+"0",
			"chi_clickhouse_metric_fetch_errors"+labels("0-1", `fetch_type="system.metrics",`)+"1"))
		Expect(series(cluster.Metrics.Servers(), "/chi?namespace="+s.Name, s.Name)(ctx)).To(ConsistOf(ContainSubstring(
			`{"name":"0-1","hostname":"chi-demo-main-0-1._.svc.cluster.local","tcpPort":9000,"httpPort":8123}`)))

		s.Apply("spec.suspend=true")
		Eventually(s.Condition("Ready")).Should(HaveField("Reason", "Suspended"))
		Expect(scrape(ctx)).To(ContainElement(HavePrefix("chi_clickhouse_event_Query")))
		s.Converge("spec.suspend=", "spec.stop=true")
		Expect(scrape(ctx)).To(BeEmpty())
	})

	It("follow a Keeper's quorum", func(ctx SpecContext) {
		s := cluster.NewSpace(engine.Keeper)
		const quorum = `gatehouse_keeper_quorum{kind="chk",resource="demo",resource_namespace="_"} `
		s.Converge("layout.replicasCount=3")
		Eventually(ctx, ownSeries(s)).Should(ContainElement(quorum + "1"))
		s.SetSick(firstPod, true)
		s.SetSick(secondPod, true)
		Eventually(ctx, ownSeries(s)).Should(ContainElement(quorum + "0"))
	})

	It("count refusals by their rule", func(ctx SpecContext) {
		refusals := series(promhttp.HandlerFor(ctrlmetrics.Registry, promhttp.HandlerOpts{}), "/",
			`rule="even-ensemble"`)
		before := refusals(ctx)
		Expect(cluster.NewSpace(engine.Keeper).Try("layout.replicasCount=2", "spec.sotp=1").Err).To(HaveOccurred())
		Expect(refusals(ctx)).
			To(And(ConsistOf(HavePrefix(`gatehouse_admission_findings_total{_,verdict="warned"}`)), Not(Equal(before))))
		Expect(series(promhttp.HandlerFor(ctrlmetrics.Registry, promhttp.HandlerOpts{}), "/",
			`rule="unknown-field"`)(ctx)).To(ContainElement(ContainSubstring(`verdict="refused"`)))
	})
})
