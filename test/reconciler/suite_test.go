// Package reconciler_test runs the reconciler alone, on resources that the specs store with or without a form.
package reconciler_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/gatehouse-operator/gatehouse/test/support/harness"
)

var cluster harness.Cluster

func TestReconciler(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Reconciler")
}

var _ = BeforeSuite(func() {
	cluster.Start(harness.Controllers)
	cluster.StartReconciler()
})
