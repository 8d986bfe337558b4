package integration_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/test/support/harness"
)

var _ = Describe("Drift", forBothKinds(func(s *harness.Space) {
	It("by deletion is repaired", func() {
		s.Converge()
		before := snapshot(s)
		for _, list := range []client.ObjectList{
			&corev1.ServiceList{}, &corev1.ConfigMapList{}, &corev1.SecretList{}, &policyv1.PodDisruptionBudgetList{},
			&appsv1.StatefulSetList{},
		} {
			for _, object := range s.List(list) {
				Expect(s.API.Delete(context.Background(), object)).To(Succeed())
			}
		}
		Eventually(snapshot).WithArguments(s).Should(Equal(before))
	})

	It("by editing is repaired, with no restart", func() {
		s.Converge("container.resources.limits.cpu=0.5")
		before, pods := snapshot(s), s.Pods()
		harness.Patch[*corev1.ConfigMap](s, "chi-demo-common-configd", "data={extra.xml: x}")
		harness.Patch[*corev1.ConfigMap](s, "chi-demo-deploy-confd-main-0-0",
			"metadata.labels={"+s.Engine.Label(engine.LabelApp)+": lost}")
		harness.Patch[*corev1.Service](s, "entry", "spec.selector.extra=x",
			"spec.ports=[{name: "+string(s.Engine.Traits().Ports[0].Name)+", port: 1}, {name: more, port: 2}]")
		harness.Patch[*policyv1.PodDisruptionBudget](s, "chi-demo-main", "spec={maxUnavailable: null, minAvailable: 1}")
		harness.Patch[*corev1.PersistentVolumeClaim](s, firstClaim,
			"metadata.labels={"+s.Engine.Label(engine.LabelReclaimPolicy)+": Retain}")
		s.Must("", "patch", "statefulset", s.Expand("chi-demo-main-0-0"), "--type=json", "-p", `[
			{"op": "replace", "path": "/spec/updateStrategy",
				"value": {"type": "RollingUpdate", "rollingUpdate": {"partition": 1}}},
			{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": "other"},
			{"op": "replace", "path": "/spec/template/spec/containers/0/ports/0/containerPort", "value": 1}]`)
		Eventually(snapshot).WithArguments(s).Should(Equal(before))
		Expect(s.Pods()).To(Equal(pods))
	})

	It("of one value is repaired", func() {
		s.Converge()
		before := snapshot(s)
		s.Must("", "scale", "statefulset", s.Expand("chi-demo-main-0-0"), "--replicas=0")
		harness.Patch[*corev1.ConfigMap](s, "chi-demo-common-configd",
			"data={chop-generated-raft.xml: x, chop-generated-remote_servers.xml: x}")
		harness.Patch[*corev1.Service](s, "chi-demo-main-0-0", "spec.publishNotReadyAddresses=false")
		Eventually(snapshot).WithArguments(s).Should(Equal(before))
		s.Must("", "set", "image", s.Expand("statefulset/chi-demo-main-0-0"), "*=other")
		Eventually(snapshot).WithArguments(s).Should(Equal(before))
	})

	It("is all that draws a write: a resync and a restart make none", func() {
		s.Converge("layout.replicasCount=3", useEntry, "service={name: entry, spec: {type: LoadBalancer}}",
			"container.resources.limits={cpu: 0.5, memory: 1073741824}",
			"refs.logVolumeClaimTemplate=logs", logClaim, "claims.1.provisioner=Operator",
			"pod.podDistribution=[{type: CircularReplication}]")
		// The API server rounds the first and drops the second, so they never read back as written.
		s.Converge("container.resources.requests.memory=0.3333Gi", "pod.spec.hostnameOverride=gated")
		awaitQuiet(s)
		writes := s.Writes()
		harness.Patch[*corev1.Service](s, "entry", "annotations.resync=now")
		cluster.StartReconciler()
		// A second resource shows that the new reconciler is at work.
		cluster.NewSpace(s.Engine).Converge()
		Consistently(s.Writes).Should(Equal(writes))
	})
}))

// awaitQuiet waits until the reconciler has stopped writing.
func awaitQuiet(s *harness.Space) {
	GinkgoHelper()
	last := -1
	Eventually(func() bool {
		before := last
		last = len(s.Writes())
		return last == before
	}).MustPassRepeatedly(15).Should(BeTrue())
}
