package health_test

import (
	"crypto/x509"
	"errors"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/reconciler/clickhouse"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/health"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/probe"
	"github.com/gatehouse-operator/gatehouse/test/support/scenario"
)

func TestHowHealthyAnAnswerShowsAHostToBe(t *testing.T) {
	for name, c := range map[string]struct {
		server scenario.Server
		level  health.Level
		wait   string
	}{
		"nothing is amiss": {level: health.Healthy},
		"a little lag": {
			server: scenario.Server{Status: clickhouse.Status{Lag: time.Second}}, level: health.Healthy,
		},
		"much lag": {
			scenario.Server{Status: clickhouse.Status{Lag: time.Hour}}, health.Degraded, "replication to catch up",
		},
		"read-only tables": {
			scenario.Server{Status: clickhouse.Status{ReadOnly: 2}}, health.Degraded,
			"Keeper, without which 2 of its tables are read-only",
		},
		"tables that load": {
			scenario.Server{Status: clickhouse.Status{Loading: 1}}, health.Unknown, "its tables to load",
		},
		"no answer": {
			scenario.Server{Failing: []probe.Kind{probe.Inspect}}, health.Unknown, "an answer from its server: timeout",
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, s := NewWithT(t), scenario.ClickHouse()
			*s.Server("0-0") = c.server
			round := s.Decide().Round
			checker := health.Checker{Round: round}
			g.Expect(checker.Check(round.Hosts[0]).Level).To(Equal(health.Unknown), "before it has been asked")
			s.Send(round.Ask.Requests())
			report := checker.Check(round.Hosts[0])
			g.Expect(report.Level).To(Equal(c.level))
			g.Expect(s.Words(report.Wait)).To(Equal(c.wait))
		})
	}
}

func TestWhenAHostHasFetchedTheRowsOfAMinuteAgo(t *testing.T) {
	for name, c := range map[string]struct {
		status  clickhouse.Status
		fetched bool
	}{
		"its queue is empty":           {fetched: true},
		"it has only later ones to go": {clickhouse.Status{Fetches: 3, Lag: 30 * time.Second}, true},
		"it has earlier ones to go":    {clickhouse.Status{Fetches: 3, Lag: time.Minute}, false},
		"it does not follow Keeper":    {clickhouse.Status{ReadOnly: 1}, false},
	} {
		t.Run(name, func(t *testing.T) {
			g, s := NewWithT(t), scenario.ClickHouse()
			s.Server("0-0").Status = c.status
			round := s.Decide().Round
			fetched := func() bool {
				return health.Checker{Round: round}.CheckFetched(round.Hosts[0], s.Now.Add(-time.Minute))
			}
			g.Expect(fetched()).To(BeFalse(), "before it has been asked")
			s.Send(round.Ask.Requests())
			g.Expect(fetched()).To(Equal(c.fetched))
		})
	}
}

func TestAServerIsAskedUntilItHasLoadedItsFiles(t *testing.T) {
	g, s := NewWithT(t), scenario.ClickHouse()
	s.Server("0-0").StaleFiles = true
	s.Edit("settings.max_concurrent_queries=7").Later(time.Second)
	g.Expect(s.Waits()).To(Equal(map[string]string{"0-0": "its server to load the new configuration"}))

	s.Server("0-0").Status.ConfigError = errors.New("unknown setting")
	g.Expect(s.Later(time.Minute).Problems).To(ConsistOf(HaveField("Reason", status.ConfigurationRefused)))

	*s.Server("0-0") = scenario.Server{}
	s.Later(time.Minute)
	s.Sent = nil
	g.Expect(s.Waits()).To(BeEmpty())
	g.Expect(s.Sent).To(BeEmpty())
}

func TestAServerIsRestartedForACertificateOnlyOnce(t *testing.T) {
	g, s := NewWithT(t), scenario.ClickHouse()
	leaf := &x509.Certificate{
		DNSNames: []string{s.Form.DNSName(s.Name("0-0"))}, NotBefore: s.Now.Add(-time.Hour),
		NotAfter: s.Now.Add(time.Hour),
	}
	s.Certificates = map[string]kube.Certificate{"own": {Leaf: leaf, Fingerprint: "mounted"}}
	s.Edit("spec.tls.secretName=own").Settle()
	s.Start("0-0")
	g.Expect(s.Waits()).To(BeEmpty())

	s.Answers, s.Server("0-0").Certificate = &probe.Cache{}, "another"
	g.Expect(scenario.Deleted("Pod", s.Later(time.Minute).Disruptions)).To(HaveLen(1))
	s.Start("0-0")
	next := s.Later(time.Minute)
	g.Expect(next.Disruptions).To(BeEmpty())
	g.Expect(next.Problems).To(ConsistOf(HaveField("Reason", status.CertificateProblem)))
}

func TestARestartForACertificateOutlastsItsOwnDrain(t *testing.T) {
	g, s := NewWithT(t), scenario.ClickHouse("layout.replicasCount=2", scenario.WithDrains)
	leaf := &x509.Certificate{
		DNSNames:  []string{s.Form.DNSName(s.Name("0-0")), s.Form.DNSName(s.Name("0-1"))},
		NotBefore: s.Now.Add(-time.Hour), NotAfter: s.Now.Add(time.Hour),
	}
	s.Certificates = map[string]kube.Certificate{"own": {Leaf: leaf, Fingerprint: "mounted"}}
	s.Edit("spec.tls.secretName=own", "spec.stop=true").Settle()
	s.Edit("spec.stop=false")
	s.Delete(s.Pod("0-0"), s.Pod("0-1"))
	s.Settle()
	s.Start("0-0")
	s.Start("0-1")
	g.Expect(s.Waits()).To(BeEmpty())

	s.Answers, s.Server("0-0").Certificate, s.Server("0-1").Certificate = &probe.Cache{}, "old", "old"
	s.Settle()
	s.Now = s.Now.Add(time.Minute)
	s.Apply(s.Plan().Prerequisites)
	g.Expect(s.Plan().Disruptions).To(HaveLen(1), "the drain is confirmed once the files are written")
	s.Settle()
	g.Expect(scenario.Deleted("Pod", s.Later(5*time.Second).Disruptions)).To(HaveLen(1))
}
