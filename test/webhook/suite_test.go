// Package webhook_test runs the webhook alone, behind a real API server, with real kubectl.
package webhook_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/gatehouse-operator/gatehouse/test/support/harness"
)

var cluster harness.Cluster

func TestWebhook(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Webhook")
}

var _ = BeforeSuite(func() {
	cluster.Start("")
	cluster.StartWebhook()
})
