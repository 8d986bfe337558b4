package integration_test

import (
	"crypto/sha256"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
	"github.com/gatehouse-operator/gatehouse/test/support/fixture"
	"github.com/gatehouse-operator/gatehouse/test/support/harness"
)

const firstPod = "chi-demo-main-0-0-0"

func hash(password string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(password)))
}

var _ = Describe("Users", func() {
	var s *harness.Space
	BeforeEach(func() { s = cluster.NewSpace(engine.ClickHouse) })

	DescribeTable("leave no trace when they are removed", func(create, update, diff []string) {
		before := fixture.New(engine.ClickHouse,
			"users={agent/password: first, agent/networks/ip: '::/0', intern/password: temporary}")
		after := fixture.New(engine.ClickHouse,
			"users={agent/password: second, agent/networks/host_regexp: monitoring$}",
			"users.default/password_sha256_hex="+hash("third"))
		s.Must(before.JSON(), append(create, "-f", "-")...)
		s.AwaitCompleted()
		Expect(s.UsersFile()).To(And(ContainSubstring("<intern>"), ContainSubstring("::/0")))
		pods, mounted := s.Pods(), harness.Get[*corev1.Pod](s, firstPod).Annotations[state.RefreshKey]

		s.Must(after.JSON(), append(update, "-f", "-")...)
		s.AwaitCompleted()
		for _, text := range []string{s.UsersFile(), string(s.Resource().Spec)} {
			Expect(text).NotTo(Or(ContainSubstring("intern/"), ContainSubstring("<intern"),
				ContainSubstring(hash("temporary")), ContainSubstring("::/0"), ContainSubstring(hash("first"))))
		}
		Expect(s.UsersFile()).To(And(ContainSubstring(hash("second")), ContainSubstring(hash("third")),
			ContainSubstring(`<password remove="1">`)))
		Expect(s.Pods()).To(Equal(pods))
		Expect(harness.Get[*corev1.Pod](s, firstPod).Annotations[state.RefreshKey]).NotTo(Equal(mounted))

		generation := s.Resource().Generation
		s.Must(after.JSON(), append(update, "-f", "-")...)
		Expect(s.Resource().Generation).To(Equal(generation))
		difference := s.Run(after.JSON(), append(diff, "-f", "-")...)
		Expect(difference.Stdout, difference.Err).To(BeEmpty())
	},
		Entry("by client-side apply", []string{"apply"}, []string{"apply"}, []string{"diff"}),
		Entry("by server-side apply", []string{"apply", "--server-side"}, []string{"apply", "--server-side"},
			[]string{"diff", "--server-side"}),
		Entry("by replace", []string{"create"}, []string{"replace"}, []string{"diff"}),
	)

	It("follow their Secret, and never get another password from one that is unreadable", func() {
		s.Apply("users={app/password: {valueFrom: {secretKeyRef: {name: s, key: k}}}, other/password: a}")
		s.AwaitStalled("SecretUnreadable", "the user app is locked")
		Expect(s.UsersFile()).To(And(ContainSubstring(normalized.Locked().Hash), ContainSubstring(hash("a"))))

		s.Must("", "create", "secret", "generic", "s", "--from-literal=k=one")
		s.AwaitCompleted()
		pods := s.Pods()
		harness.Patch[*corev1.Secret](s, "s", "stringData.k=two")
		Eventually(s.UsersFile).Should(And(ContainSubstring(hash("two")), Not(ContainSubstring(hash("one")))))

		s.Must("", "delete", "secret", "s")
		s.Apply("users.other/password=b")
		s.AwaitStalled("SecretUnreadable", "keeps its last password")
		Eventually(s.UsersFile).Should(And(ContainSubstring(hash("two")), ContainSubstring(hash("b"))))
		Expect(s.Pods()).To(Equal(pods))
	})

	It("are locked, and said to be, while they have no password", func() {
		Expect(s.Converge("users.app/profile=default")).To(ContainSubstring(`"app" has no password`))
		Expect(s.Status().Warnings).To(ContainElement(ContainSubstring("is locked")))
		Expect(s.UsersFile()).
			To(And(ContainSubstring(normalized.Locked().Hash), Not(ContainSubstring(hash("default")))))
	})

	It("keep the hosts' generated credentials through the deletion of either copy", func() {
		s.Converge()
		generated := harness.Get[*corev1.Secret](s, "chi-demo-common-credentials").Data
		Expect(generated).To(HaveEach(Not(BeEmpty())))
		for _, name := range []string{"chi-demo-common-credentials", "chi-demo-common-usersd"} {
			s.Must("", "delete", "secret", name, "--wait=false")
			Eventually(harness.Poll[*corev1.Secret](s, name)).ShouldNot(BeNil())
			Expect(harness.Get[*corev1.Secret](s, "chi-demo-common-credentials").Data).To(Equal(generated))
		}
	})

	It("have a written credential reach the servers through a Secret, with no restart", func() {
		s.Converge("config.zookeeper.nodes=[{host: zk}]")
		pods := s.Pods()
		s.Converge("cluster.secret.value=hunter2", "config.zookeeper.identity=user:hunter2")
		Expect(s.Run("", "get", "configmaps,statefulsets,pods", "-o", "yaml").Stdout).NotTo(ContainSubstring("hunter2"))
		Expect(harness.Get[*corev1.Secret](s, "chi-demo-deploy-confd-main-0-0").Data).
			To(ContainElement(ContainSubstring("hunter2")))

		s.Converge("cluster.secret=", "config.zookeeper.identity=")
		Expect(s.List(&corev1.SecretList{})).To(HaveLen(2))
		Expect(s.Pods()).To(Equal(pods))
	})

	It("keep a generated cluster secret through its deletion", func() {
		s.Converge("cluster.secret.auto=yes")
		generated := harness.Get[*corev1.Secret](s, "demo-main-auto-secret").Data
		Expect(generated["secret"]).NotTo(BeEmpty())
		s.Must("", "delete", "secret", "demo-main-auto-secret", "--wait=false")
		Eventually(harness.Poll[*corev1.Secret](s, "demo-main-auto-secret")).
			Should(And(Not(BeNil()), HaveField("Data", generated)))
	})
})
