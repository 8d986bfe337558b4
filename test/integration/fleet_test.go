package integration_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/reconciler/division"
	"github.com/gatehouse-operator/gatehouse/test/support/harness"
)

var _ = It("works only on its own division, and takes up a resource that moves into it", func() {
	east, other := cluster.NewSpace(engine.ClickHouse), cluster.NewSpace(engine.ClickHouse)
	become := func(own string) {
		var err error
		cluster.Share, err = division.Parse([]string{"east:" + east.Name + ":", "gold::tier=gold"}, own)
		Expect(err).NotTo(HaveOccurred())
		cluster.StartReconciler()
	}
	DeferCleanup(func() {
		cluster.Share = division.Share{}
		cluster.StartReconciler()
	})

	become(division.Default)
	east.Apply("metadata.labels.tier=gold")
	other.Converge()
	pods := other.Pods()
	Consistently(east.Writes).Should(BeEmpty())

	become("gold")
	other.Converge("metadata.labels.tier=gold")
	Expect(other.Pods()).To(Equal(pods))
	Expect(east.Writes()).To(BeEmpty())

	become("east")
	writes := other.Writes()
	other.Apply("spec.taskID=ignored")
	east.AwaitCompleted()
	Consistently(other.Writes).Should(Equal(writes))
})

var _ = It("asks no server and writes nothing for a pod's event that changes nothing", func() {
	s := cluster.NewSpace(engine.ClickHouse)
	s.Converge("layout={shardsCount: 2, replicasCount: 2}")
	awaitQuiet(s)
	queries, writes := s.Node.Queries(s.Name), s.Writes()
	Expect(queries).NotTo(BeZero())
	harness.Patch[*corev1.Pod](s, "chi-demo-main-0-0-0", "annotations.event=one")
	Consistently(s.Node.Queries).WithArguments(s.Name).Should(Equal(queries))
	Expect(s.Writes()).To(Equal(writes))
})
