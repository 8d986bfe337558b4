package plan_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/reconciler/plan"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
)

// predate takes the generated credentials from a host's pod, as an earlier release would have started it.
func (w *world) predate(host string) {
	pod := w.pod(host)
	pod.Spec = *pod.Spec.DeepCopy()
	pod.Spec.Containers[0].Env = slices.DeleteFunc(pod.Spec.Containers[0].Env, func(variable corev1.EnvVar) bool {
		return strings.HasPrefix(variable.Name, "GATEHOUSE_")
	})
}

func (w *world) commonFile(topic string) string {
	return plan.Get[*corev1.ConfigMap](w.Live, w.Form.Common.ConfigMap).Data[render.GeneratedName(topic)]
}

// defaultUser returns the element of that user in the live Secret.
func (w *world) defaultUser() string {
	users := string(plan.Get[*corev1.Secret](w.Live, w.Form.Access.Secret).Data[render.GeneratedName("users")])
	return users[strings.Index(users, "<default>"):strings.Index(users, "</default>")]
}

func TestGeneratedCredentialsWaitForTheLastPod(t *testing.T) {
	g, w := NewWithT(t), running("layout.shardsCount=2")
	w.predate("1-0")
	g.Expect(w.next().Warnings).To(ConsistOf(ContainSubstring(prefix + "1-0")))
	g.Expect(w.commonFile("remote_servers") + w.commonFile("interserver")).NotTo(ContainSubstring("from_env"))
	g.Expect(w.defaultUser()).To(ContainSubstring("<host>" + prefix + "1-0-0."))
	g.Expect(w.restarts()).To(BeEmpty())

	lagging := true
	w.answer = func(task plan.Task, server *plan.Server, _ *plan.Result) {
		if lagging && task.Pod == w.pod("0-0").Name {
			server.Markers.Common = "earlier"
		}
	}
	w.start("1-0", true)
	g.Expect(w.next().Warnings).To(BeEmpty())
	g.Expect([]string{w.commonFile("remote_servers"), w.commonFile("interserver")}).To(HaveEach(ContainSubstring("from_env")))
	g.Expect(w.defaultUser()).To(ContainSubstring("<host>"), "one server still logs in as default")

	lagging = false
	w.later(time.Minute)
	g.Expect(w.defaultUser()).NotTo(ContainSubstring("svc"))
}

func TestDefaultGetsItsPasswordAndItsNetworksOnlyOnceTheHostsCanDoWithout(t *testing.T) {
	g, w := NewWithT(t), running("layout.shardsCount=2", "cluster.secret.auto=false")
	w.predate("1-0")
	w.edit("users={default/password: x, default/networks/ip: '::/0'}").next()
	g.Expect(w.defaultUser()).NotTo(MatchRegexp("password|::/0"))

	w.start("1-0", true)
	w.later(time.Minute)
	g.Expect(w.defaultUser()).To(And(ContainSubstring("password_sha256_hex"), ContainSubstring("::/0")))
	g.Expect(w.commonFile("remote_servers")).To(ContainSubstring("<user>gatehouse_peer</user>"))

	w.predate("1-0")
	w.later(time.Minute)
	g.Expect(w.defaultUser()).To(ContainSubstring("password_sha256_hex"), "it is never opened again")
}

func TestAWrittenSecretIsUsedOnceEveryPodHasIt(t *testing.T) {
	const variable = "CLICKHOUSE_INTERNODE_CLUSTER_SECRET"
	g, w := NewWithT(t), running("layout.shardsCount=2")
	for _, secret := range []string{"first", "second"} {
		w.edit("cluster.secret.valueFrom.secretKeyRef={key: k, name: " + secret + "}")
		for range 2 {
			restarted := w.restarts()
			g.Expect(w.commonFile("remote_servers")).To(ContainSubstring(render.ClusterSecretVariable))
			g.Expect(restarted).To(HaveLen(1))
			w.start(restarted[0], true)
			w.later(time.Minute)
		}
		g.Expect(w.commonFile("remote_servers")).To(And(ContainSubstring(variable), Not(ContainSubstring(render.ClusterSecretVariable))))
	}
}

func TestAnOldServerIsNotGivenGrantsThatItWouldRefuse(t *testing.T) {
	g, w := NewWithT(t), running("container.image=clickhouse/server:22.8", "layout.shardsCount=2")
	own := func() string {
		return string(plan.Get[*corev1.Secret](w.Live, w.Form.Access.Secret).Data["zz-gatehouse.xml"])
	}
	w.edit("container.image=clickhouse/server:25.8")
	for range 2 {
		restarted := w.restarts()
		g.Expect(own()).NotTo(ContainSubstring("REVOKE"))
		w.start(restarted[0], true)
		w.later(time.Minute)
	}
	g.Expect(own()).To(ContainSubstring("REVOKE"))
}

func TestAServerWithoutATagIsGivenGrantsOnceItHasToldItsRelease(t *testing.T) {
	for release, granted := range map[string]bool{"22.8.1.1": false, "25.8.1.1": true} {
		g, w := NewWithT(t), running("container.image=clickhouse/server@sha256:abc")
		hasGrants := func() bool {
			return strings.Contains(string(plan.Get[*corev1.Secret](w.Live, w.Form.Access.Secret).Data["zz-gatehouse.xml"]), "REVOKE")
		}
		g.Expect(hasGrants()).To(BeFalse())
		w.answer = func(_ plan.Task, server *plan.Server, _ *plan.Result) { server.Version = release }
		w.start("0-0", true)
		w.later(time.Minute)
		g.Expect(hasGrants()).To(Equal(granted))

		w.Known = plan.NewKnowledge()
		w.silence("0-0")
		w.next()
		g.Expect(hasGrants()).To(Equal(granted), "a reconciler that has just started")
	}
}

func TestASecretOverTheFilesGoesWithItsCredential(t *testing.T) {
	g, w := NewWithT(t), running("cluster.secret.value=x")
	g.Expect(plan.Get[*corev1.Secret](w.Live, w.Form.Common.ConfigMap)).NotTo(BeNil())
	g.Expect(deleted("Secret", w.edit("cluster.secret=").next().Support)).To(ConsistOf(w.Form.Common.ConfigMap))
}

func TestAFileIsNeverInNeitherTheConfigMapNorItsSecret(t *testing.T) {
	g, w := NewWithT(t), running("settings.named_collections/a/url=https://example.com")
	common := func(steps []plan.Step) (actions []string) {
		for _, step := range steps {
			if step.Object.GetName() == w.Form.Common.ConfigMap {
				actions = append(actions, string(step.Action)+" "+plan.KeyOf(step.Object).Kind)
			}
		}
		return actions
	}
	g.Expect(common(w.edit("settings.named_collections/a/password=x").plan().Support)).To(ConsistOf("create Secret"))
	w.next()
	g.Expect(common(w.edit("settings.named_collections/a/password=").plan().Support)).To(ConsistOf("update ConfigMap"))
}
