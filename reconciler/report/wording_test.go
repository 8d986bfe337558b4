package report_test

import (
	"errors"
	"os"
	"regexp"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
	"github.com/gatehouse-operator/gatehouse/reconciler/report"
	"github.com/gatehouse-operator/gatehouse/test/support/repository"
)

func TestEveryReasonHasItsWords(t *testing.T) {
	g := NewWithT(t)
	source, err := os.ReadFile(repository.Path("reconciler", "plan", "topology", "reasons.go"))
	g.Expect(err).NotTo(HaveOccurred())
	reasons := regexp.MustCompile(`Reason += "(\w+)"`).FindAllStringSubmatch(string(source), -1)
	g.Expect(reasons).NotTo(BeEmpty())
	for _, reason := range reasons {
		words := report.Words(&topology.Wait{Reason: topology.Reason(reason[1])})
		g.Expect(words).To(MatchRegexp(`^[^{}]+$`), reason[1])
	}
}

func TestAWaitIsWordedWithItsGuardItsCauseAndItsError(t *testing.T) {
	cause := &topology.Wait{Reason: topology.ForAnswer, Err: errors.New("{host} refused")}
	wait := &topology.Wait{Guard: topology.GuardQuorum, Reason: topology.ForHostHealthy, Host: "a", Cause: cause}
	NewWithT(t).Expect(report.Words(wait)).To(
		Equal("quorum: a to be healthy; it waits for an answer from its server: {host} refused"))
}
