package reconciler_test

import (
	"context"
	"encoding/json"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/test/support/fixture"
	"github.com/gatehouse-operator/gatehouse/test/support/harness"
)

// store applies a manifest with the form that the webhook would give it, changed at will.
func store(s *harness.Space, change func(*normalized.Form), edits ...string) {
	GinkgoHelper()
	written := s.Written.With(append(edits, "metadata.namespace="+s.Name, "spec.normalized=")...)
	form := written.Form()
	if change != nil {
		change(form)
	}
	encoded, err := json.Marshal(form)
	Expect(err).NotTo(HaveOccurred())
	s.Written = written
	s.Apply("spec.normalized=" + string(encoded))
}

var _ = DescribeTableSubtree("A stored resource", func(e engine.Engine) {
	var s *harness.Space
	BeforeEach(func() { s = cluster.NewSpace(e) })

	It("has all its hosts started together, and reports its progress", func() {
		resume := cluster.Node.Pause(s.Name)
		store(s, nil, "layout.replicasCount=3", "spec.taskID=first")
		Eventually(s.Pods).Should(HaveLen(3))
		Eventually(s.Condition(status.Reconciling)).Should(
			And(HaveField("Status", metav1.ConditionTrue), HaveField("Message", ContainSubstring("waits for a node"))))
		Expect(s.Status()).To(And(HaveField("Phase", status.InProgress), HaveField("TaskIDsCompleted", BeEmpty())))

		resume()
		s.AwaitCompleted()
		Expect(s.Status()).To(And(
			HaveField("TaskIDsCompleted", ConsistOf("first")), HaveField("HostsReady", 3),
			HaveField("HostsCompleted", 3),
			HaveField("Endpoint", s.Expand("entry")+"."+s.Name+".svc.cluster.local")))
		Expect(harness.Get[*policyv1.PodDisruptionBudget](s, "chi-demo-main").OwnerReferences).
			To(ConsistOf(HaveField("UID", s.Resource().UID)))
		Expect(harness.Get[*corev1.PersistentVolumeClaim](s, "data-chi-demo-main-0-2-0").OwnerReferences).To(BeEmpty())
		Eventually(s.List).WithArguments(&eventsv1.EventList{}).
			Should(ContainElements(HaveField("Reason", "ReconcileStarted"), HaveField("Reason", "ReconcileCompleted")))
	})

	It("is reconciled from its form alone", func() {
		store(s, func(form *normalized.Form) { form.Pods[0].Spec.Containers[0].Image = "from/form:1" })
		s.AwaitCompleted()
		Expect(harness.Get[*corev1.Pod](s, "chi-demo-main-0-0-0").Spec.Containers[0].Image).To(Equal("from/form:1"))
	})

	It("gets a condition and harms no other if it has no usable form", func() {
		for _, edits := range [][]string{
			{"claim.spec.resources.requests.storage=10GB", "container.image=5"},
			{"spec.normalized={version: 1, clusters: wrong}"},
			{"spec.normalized={version: 1, name: demo, engine: Keeper, clusters: [{shards: [{hosts: [{pod: 7}]}]}]}"},
		} {
			broken := cluster.NewSpace(e)
			broken.Apply(edits...)
			broken.AwaitStalled("NotNormalized", "spec.normalized")
			Expect(broken.List(&appsv1.StatefulSetList{})).To(BeEmpty())
			DeferCleanup(func() { broken.Delete() })
		}
		cluster.StartReconciler()
		store(s, nil)
		s.AwaitCompleted()
	})

	It("is left alone, and keeps its claims, once its form is stale", func() {
		store(s, nil, "claim.reclaimPolicy=Delete")
		s.AwaitCompleted()
		pods, claims := s.Pods(), s.Claims()
		s.Apply("cluster.name=other")
		s.AwaitStalled("NotNormalized", "not derived from the present spec")
		Expect(s.Pods()).To(Equal(pods))
		s.Delete()
		Consistently(s.Claims).Should(Equal(claims))
	})

	It("is left alone if a newer version wrote its form", func() {
		store(s, func(form *normalized.Form) { form.Version++ })
		s.AwaitStalled("NewerForm", "newer version")
		Expect(s.Writes()).To(HaveEach(HaveSuffix("/status")))
	})

	It("keeps a last copy that no webhook stood up for, also through later edits", func() {
		store(s, nil, "claim.reclaimPolicy=Delete")
		s.AwaitCompleted()
		old := s.Expand("data-chi-demo-main-0-0-0")
		uid := s.Claims()[old]
		for _, edit := range []string{"layout.replicas=[{name: other}]", "spec.taskID=later"} {
			store(s, nil, edit)
			s.AwaitCompleted()
			Expect(s.Claims()).To(HaveKeyWithValue(old, uid))
			Expect(s.Status().RetainedClaims).To(ConsistOf(old))
		}
	})

	It("does not touch what the Altinity operator made, unless its form has judged that", func() {
		written := fixture.New(e, "metadata.namespace="+s.Name).Form()
		labels := written.Selector(written.Hosts()[0])
		labels[e.Label("object-version")] = "abc"
		Expect(s.API.Create(context.Background(), &appsv1.StatefulSet{
			ObjectMeta: metav1.ObjectMeta{Namespace: s.Name, Name: s.Expand("chi-demo-main-0-0"), Labels: labels},
			Spec: appsv1.StatefulSetSpec{
				Selector: &metav1.LabelSelector{MatchLabels: labels},
				Template: corev1.PodTemplateSpec{
					ObjectMeta: metav1.ObjectMeta{Labels: labels},
					Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "c", Image: "i"}}},
				},
			},
		})).To(Succeed())
		Eventually(s.Pods).Should(HaveLen(1))
		store(s, nil)
		s.AwaitStalled("NotNormalized", "have not been judged by the webhook")
		Expect(s.Writes()).To(HaveEach(ContainSubstring("installations/demo")))
	})
}, Entry("of ClickHouse", engine.ClickHouse), Entry("of Keeper", engine.Keeper))

var _ = It("reads no Secret from a namespace that the form alone allows", func() {
	s, victim := cluster.NewSpace(engine.ClickHouse), cluster.NewSpace(engine.ClickHouse)
	victim.Must("", "create", "secret", "generic", "s", "--from-literal=k=theirs")
	store(s, func(form *normalized.Form) {
		form.Access.Users[0].Password.From.Namespace = victim.Name
	}, "users.app/k8s_secret_password=s/k")
	s.AwaitStalled("SecretUnreadable", "--secret-namespaces")
	Expect(s.UsersFile()).To(ContainSubstring(normalized.Locked().Hash))
})
