package peering_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/probe"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
	"github.com/gatehouse-operator/gatehouse/test/support/scenario"
)

// predate takes the generated credentials from a host's pod, as an earlier release would have started it.
func predate(s *scenario.Scenario, host string) {
	pod := s.Pod(host)
	pod.Spec = *pod.Spec.DeepCopy()
	pod.Spec.Containers[0].Env = slices.DeleteFunc(pod.Spec.Containers[0].Env, func(variable corev1.EnvVar) bool {
		return strings.HasPrefix(variable.Name, "GATEHOUSE_")
	})
}

func commonFile(s *scenario.Scenario, topic string) string {
	return s.Common().Data[render.GeneratedName(topic)]
}

// defaultUser returns the element of that user in the live Secret.
func defaultUser(s *scenario.Scenario) string {
	users := string(kube.Get[*corev1.Secret](s.Live, s.Form.Access.Secret).Data[render.GeneratedName("users")])
	return users[strings.Index(users, "<default>"):strings.Index(users, "</default>")]
}

func TestGeneratedCredentialsWaitForTheLastPod(t *testing.T) {
	g, s := NewWithT(t), scenario.ClickHouse("layout.shardsCount=2")
	predate(s, "1-0")
	g.Expect(s.Settle().Warnings).To(ConsistOf(ContainSubstring(s.Name("1-0"))))
	g.Expect(commonFile(s, "remote_servers") + commonFile(s, "interserver")).NotTo(ContainSubstring("from_env"))
	g.Expect(defaultUser(s)).To(ContainSubstring("<host>" + s.Name("1-0") + "-0."))
	g.Expect(s.Restarts()).To(BeEmpty())

	s.Server("0-0").StaleFiles = true
	s.Start("1-0")
	g.Expect(s.Settle().Warnings).To(BeEmpty())
	g.Expect([]string{commonFile(s, "remote_servers"), commonFile(s, "interserver")}).
		To(HaveEach(ContainSubstring("from_env")))
	g.Expect(defaultUser(s)).To(ContainSubstring("<host>"), "one server still logs in as default")

	s.Server("0-0").StaleFiles = false
	s.Later(time.Minute)
	g.Expect(defaultUser(s)).NotTo(ContainSubstring("svc"))
}

func TestDefaultGetsItsPasswordAndItsNetworksOnlyOnceTheHostsCanDoWithout(t *testing.T) {
	g, s := NewWithT(t), scenario.ClickHouse("layout.shardsCount=2", "cluster.secret.auto=false")
	predate(s, "1-0")
	s.Edit("users={default/password: x, default/networks/ip: '::/0'}").Settle()
	g.Expect(defaultUser(s)).NotTo(MatchRegexp("password|::/0"))

	s.Start("1-0")
	s.Later(time.Minute)
	g.Expect(defaultUser(s)).To(And(ContainSubstring("password_sha256_hex"), ContainSubstring("::/0")))
	g.Expect(commonFile(s, "remote_servers")).To(ContainSubstring("<user>gatehouse_peer</user>"))

	predate(s, "1-0")
	s.Later(time.Minute)
	g.Expect(defaultUser(s)).To(ContainSubstring("password_sha256_hex"), "it is never opened again")
}

func TestAWrittenSecretIsUsedOnceEveryPodHasIt(t *testing.T) {
	const variable = "CLICKHOUSE_INTERNODE_CLUSTER_SECRET"
	g, s := NewWithT(t), scenario.ClickHouse("layout.shardsCount=2")
	for _, secret := range []string{"first", "second"} {
		s.Edit("cluster.secret.valueFrom.secretKeyRef={key: k, name: " + secret + "}")
		for range 2 {
			restarted := s.Restarts()
			g.Expect(commonFile(s, "remote_servers")).To(ContainSubstring(render.ClusterSecretVariable))
			g.Expect(restarted).To(HaveLen(1))
			s.Start(restarted[0])
			s.Later(time.Minute)
		}
		g.Expect(commonFile(s, "remote_servers")).
			To(And(ContainSubstring(variable), Not(ContainSubstring(render.ClusterSecretVariable))))
	}
}

func TestAnOldServerIsNotGivenGrantsThatItWouldRefuse(t *testing.T) {
	g, s := NewWithT(t), scenario.ClickHouse("container.image=clickhouse/server:22.8", "layout.shardsCount=2")
	own := func() string {
		return string(kube.Get[*corev1.Secret](s.Live, s.Form.Access.Secret).Data["zz-gatehouse.xml"])
	}
	s.Edit("container.image=clickhouse/server:25.8")
	for range 2 {
		restarted := s.Restarts()
		g.Expect(own()).NotTo(ContainSubstring("REVOKE"))
		s.Start(restarted[0])
		s.Later(time.Minute)
	}
	g.Expect(own()).To(ContainSubstring("REVOKE"))
}

func TestAServerWithoutATagIsGivenGrantsOnceItHasToldItsRelease(t *testing.T) {
	for release, granted := range map[string]bool{"22.8.1.1": false, "25.8.1.1": true} {
		g, s := NewWithT(t), scenario.ClickHouse("container.image=clickhouse/server@sha256:abc")
		hasGrants := func() bool {
			return strings.Contains(
				string(kube.Get[*corev1.Secret](s.Live, s.Form.Access.Secret).Data["zz-gatehouse.xml"]), "REVOKE")
		}
		g.Expect(hasGrants()).To(BeFalse())
		s.Server("0-0").Status.Version = release
		s.Start("0-0")
		s.Later(time.Minute)
		g.Expect(hasGrants()).To(Equal(granted))

		s.Answers = &probe.Cache{}
		s.Unreachable("0-0")
		s.Settle()
		g.Expect(hasGrants()).To(Equal(granted), "a reconciler that has just started")
	}
}

func TestWhichPortPeersAreToldOf(t *testing.T) {
	g, s := NewWithT(t), scenario.ClickHouse("layout.replicasCount=2")
	ports := func() (list []int32) {
		for _, member := range s.Decide().Membership.Members {
			list = append(list, member.Port)
		}
		return list
	}
	s.Edit("settings.tcp_port=9100")
	g.Expect(ports()).To(Equal([]int32{9000, 9000}), "until a host has its new pod")
	s.Start(s.Restarts()[0])
	g.Expect(ports()).To(Equal([]int32{9000, 9100}))
	s.Start(s.Restarts()[0])
	g.Expect(ports()).To(Equal([]int32{9100, 9100}))
}
