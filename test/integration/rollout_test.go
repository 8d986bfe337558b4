package integration_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/test/support/harness"
)

// forBothKinds runs some specs in a namespace of their own, once for each kind.
func forBothKinds(specs func(s *harness.Space)) func() {
	return func() {
		DescribeTableSubtree("", func(e engine.Engine) {
			s := &harness.Space{}
			BeforeEach(func() { *s = *cluster.NewSpace(e) })
			specs(s)
		}, Entry("of ClickHouse", engine.ClickHouse), Entry("of Keeper", engine.Keeper))
	}
}

// survivors counts the pods that are still the same.
func survivors(s *harness.Space, before map[string]types.UID) func() int {
	return func() int {
		count := 0
		for name, uid := range s.Pods() {
			if before[name] == uid {
				count++
			}
		}
		return count
	}
}

func withRole(s *harness.Space, role string) func() []string {
	return func() (names []string) {
		for _, pod := range s.List(&corev1.PodList{}) {
			if pod.GetLabels()[keys.Role] == role {
				names = append(names, pod.GetName())
			}
		}
		return names
	}
}

var _ = Describe("The pods", forBothKinds(func(s *harness.Space) {
	It("stop a bad change at the first host, and take the next edit at once", func() {
		s.Converge("layout.replicasCount=3")
		before := s.Pods()
		s.Apply("container.image=" + harness.BrokenImage)
		s.AwaitStalled("PodFailing", "ImagePullBackOff")
		Consistently(survivors(s, before)).Should(Equal(2))
		s.Converge("container.image=clickhouse/server:26.3")
		Expect(survivors(s, before)()).To(BeZero())
	})

	It("take labels and annotations without a restart, and lose them again", func() {
		s.Converge()
		before := s.Pods()
		harness.Patch[*corev1.Pod](s, firstPod, "metadata.labels.mesh=theirs")
		s.Converge("metadata.labels.team=a", "pod.metadata.annotations.host='{host}'")
		Expect(harness.Get[*corev1.Pod](s, firstPod)).To(And(HaveField("Labels", HaveKeyWithValue("team", "a")),
			HaveField("Annotations", HaveKeyWithValue("host", "0-0"))))
		s.Converge("metadata.labels=", "pod.metadata=")
		Expect(harness.Get[*corev1.Pod](s, firstPod)).To(And(
			HaveField("Labels", And(HaveKey("mesh"), Not(HaveKey("team")))),
			HaveField("Annotations", Not(HaveKey("host")))))
		Expect(s.Pods()).To(Equal(before))
	})

	It("restart once for kubectl rollout restart, also after a restart of all", func() {
		s.Converge("annotations.kubectl~kubernetes~io/restartedAt=earlier")
		before := s.Pods()
		s.Must("", "rollout", "restart", s.Expand("statefulset/chi-demo-main-0-0"))
		Eventually(s.Pods).Should(And(HaveLen(1), Not(Equal(before))))
		Consistently(s.Pods).Should(Equal(s.Pods()))
	})

	It("stop and start with their claims, and are left alone while suspended", func() {
		s.Converge()
		claims := s.Claims()
		s.Converge("spec.stop=yes")
		Expect(s.Pods()).To(BeEmpty())
		s.Apply("spec.stop=", "spec.suspend=yes")
		Eventually(s.Condition(status.Reconciling)).Should(HaveField("Reason", "Suspended"))
		Consistently(s.Pods).Should(BeEmpty())
		s.Converge("spec.suspend=")
		Expect(s.Pods()).To(HaveLen(1))
		Expect(s.Claims()).To(Equal(claims))
	})

	It("are reported when they fail after the task is done", func() {
		s.Converge()
		s.SetSick(firstPod, true)
		Eventually(s.Condition(status.Ready)).Should(HaveField("Status", metav1.ConditionFalse))
		Expect(s.Status()).To(And(HaveField("Phase", status.Completed), HaveField("HostsReady", 0)))
	})

	It("are replaced when their host gets another Service or replica name", func() {
		s.Converge("layout.replicas=[{shards: [{name: own}]}]")
		claims := s.Claims()
		s.Converge("layout.replicas.0.name=renamed", "refs.replicaServiceTemplate=own",
			"service={name: own, generateName: 'node-{host}'}")
		Expect(harness.Get[*corev1.Pod](s, "chi-demo-main-own-0").Spec.Subdomain).To(Equal("node-own"))
		Expect(harness.Get[*appsv1.StatefulSet](s, "chi-demo-main-own").Spec.Selector.MatchLabels).
			To(ContainElement("renamed"))
		Expect(harness.Get[*corev1.Service](s, "chi-demo-main-own")).To(BeNil())
		Expect(s.Claims()).To(Equal(claims))
	})
}))

var _ = It("moves a shard's primary only when that host fails or is about to restart", func() {
	s := cluster.NewSpace(engine.ClickHouse)
	s.Converge("layout.replicasCount=2")
	primary, replica := withRole(s, keys.Primary), withRole(s, keys.Replica)
	Eventually(replica).Should(HaveLen(1))
	first, second := primary(), replica()

	s.SetSick(first[0], true)
	Eventually(primary).Should(Equal(second))
	s.SetSick(first[0], false)
	s.AwaitCompleted()
	Consistently(primary).Should(Equal(second))

	mark := len(s.Writes())
	s.Converge("container.image=clickhouse/server:26.3")
	Expect(deletions(s.Writes()[mark:], "pods")).To(Equal([]string{first[0], second[0]}))
	Expect(primary()).To(Equal(first))
})

// deletions returns the names that were deleted, without immediate repeats.
func deletions(writes []string, resource string) (names []string) {
	for _, write := range writes {
		name, found := strings.CutPrefix(write, "DELETE "+resource+"/")
		if found && (len(names) == 0 || names[len(names)-1] != name) {
			names = append(names, name)
		}
	}
	return names
}

var _ = It("labels a Keeper's members as they describe themselves, and restarts the leader last", func() {
	s := cluster.NewSpace(engine.Keeper)
	s.Converge("layout.replicasCount=3", "settings.keeper_server/tcp_port=19181")
	leader := withRole(s, keys.Leader)
	Eventually(withRole(s, keys.Follower)).Should(HaveLen(2))
	first := leader()[0]
	s.SetSick(first, true)
	Eventually(leader).Should(And(HaveLen(1), Not(ContainElement(first))))
	s.SetSick(first, false)
	s.AwaitCompleted()

	second, mark := leader()[0], len(s.Writes())
	s.Converge("container.image=clickhouse/server:26.3")
	Expect(deletions(s.Writes()[mark:], "pods")).To(HaveExactElements(Not(Equal(second)), Not(Equal(second)), second))
})
