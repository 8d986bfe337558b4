// Package integration_test runs both services with the real controller manager and a simulated node.
package integration_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/test/support/fixture"
	"github.com/gatehouse-operator/gatehouse/test/support/harness"
)

var cluster harness.Cluster

func TestIntegration(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Integration")
}

var _ = BeforeSuite(func(ctx SpecContext) {
	cluster.Start(harness.Controllers)
	cluster.StartWebhook()
	cluster.StartReconciler()
	// No client uses these pods, so there is little point in waiting for one to notice.
	brief := fixture.Empty(stored.ConfigurationKind, "metadata={name: brief, namespace: "+cluster.Tenancy.Operator+"}",
		"spec.reconcile.host.wait.excludeSeconds=1")
	Expect(cluster.Kubectl(ctx, brief.JSON(), "apply", "-f", "-").Err).To(Succeed())
})
