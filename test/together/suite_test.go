// Package together_test runs both services with the real controller manager and a simulated node.
package together_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/gatehouse-operator/gatehouse/test/harness"
)

var cluster harness.Cluster

func TestTogether(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Together")
}

var _ = BeforeSuite(func() {
	cluster.Start(harness.Controllers)
	cluster.StartWebhook()
	cluster.StartReconciler()
})
