//go:build e2e

package e2e

import (
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/gatehouse-operator/gatehouse/test/support/repository"
	"github.com/gatehouse-operator/gatehouse/test/support/rig"
)

func scrape(ctx context.Context, target string, port int) string {
	GinkgoHelper()
	transport := &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return operator.Dial(ctx, target, port)
		},
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://operator/metrics", nil)
	Expect(err).NotTo(HaveOccurred())
	response, err := transport.RoundTrip(request)
	Expect(err).NotTo(HaveOccurred())
	defer func() { _ = response.Body.Close() }()
	page, err := io.ReadAll(response.Body)
	Expect(err).NotTo(HaveOccurred())
	return string(page)
}

var _ = It("exports every series that the alerts and the dashboard name", func(ctx SpecContext) {
	(&shop{members: 1, shards: 1, replicas: 1}).open()
	_, err := space.TryApply(
		`{apiVersion: clickhouse.altinity.com/v1, kind: ClickHouseInstallation, metadata: {name: wrong}, spec: ` +
			`{sotp: 1}}`)
	Expect(err).To(MatchError(ContainSubstring("did you mean")))

	space.Apply(`{apiVersion: gatehouse.dev/v1alpha1, kind: ClickHouseBackupSchedule, metadata: {name: troubled},
		spec: {installation: absent, schedule: "@daily", verify: {every: 2}}}`)

	var named []string
	for _, file := range []string{"alerts.yaml", "dashboard.json"} {
		text, err := os.ReadFile(repository.Path("config", "monitoring", file))
		Expect(err).NotTo(HaveOccurred())
		named = append(named, regexp.MustCompile(`\b(gatehouse|chi_clickhouse|clickhouse_operator)_\w+`).
			FindAllString(string(text), -1)...)
	}
	Expect(len(named)).To(BeNumerically(">", 20))
	// The Altinity operator's dashboards take their variables and these panels from the rest.
	named = append(named, "chi_clickhouse_metric_Uptime", "chi_clickhouse_table_parts_rows",
		"chi_clickhouse_system_replicas_is_session_expired",
		"chi_clickhouse_metric_MemoryDictionaryBytesAllocated", "chi_clickhouse_metric_MemoryPrimaryKeyBytesAllocated",
		"chi_clickhouse_metric_LongestRunningQuery")

	Eventually(func(g Gomega) {
		page := scrape(ctx, "service/clickhouse-operator-metrics", 8888) + scrape(ctx,
			"service/clickhouse-operator-metrics", 9999)
		for _, service := range []rig.Service{rig.Webhook, rig.Reconciler} {
			for pod := range operator.Pods(service.Selector()) {
				page += scrape(ctx, "pod/"+pod, 8080)
			}
		}
		exported := map[string]bool{}
		for _, match := range regexp.MustCompile(`(?m)^(\w+)[{ ]`).FindAllStringSubmatch(page, -1) {
			exported[match[1]] = true
		}
		for _, name := range named {
			g.Expect(exported[name]).To(BeTrue(), name)
		}
		g.Expect(regexp.MustCompile(`chi_clickhouse_metric_fetch_errors\{.*namespace="`+space.Name+`".*`).
			FindAllString(page, -1)).To(And(HaveLen(7), HaveEach(HaveSuffix(" 0"))))
	}).Should(Succeed())
})
