package main

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/test/support/fixture"
)

func runningWith(edits ...string) running {
	resource := fixture.New(engine.ClickHouse, edits...).Over(nil)
	return running{resource, engine.ClickHouse, fixture.FormOf(resource), map[string]*corev1.Pod{}}
}

func TestStatusShowsWhatServersSayAndWhoIsLeaving(t *testing.T) {
	seen := runningWith("layout.shardsCount=2")
	for _, name := range []string{"chi-demo-main-0-0-0", "chi-demo-main-1-0-0", "chi-demo-main-2-0-0"} {
		seen.pods[name] = &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{
			{Name: "istio-proxy", Image: "proxy:1.2"}, {Name: "clickhouse", Image: "server:25.8"},
		}}}
	}
	seen.Status.HostsWaiting = []status.WaitingHost{{Name: "chi-demo-main-2-0", For: "its rows"}}
	hosts := seen.hosts(map[string]*serverState{"chi-demo-main-0-0-0": {"25.8.4.13", 119, 42}})
	NewWithT(t).Expect(hostRows(hosts)[1:]).To(Equal([][]string{
		{"chi-demo-main-0-0", "no", "-", "25.8.4.13", "119s", "42%", "its restart"},
		{"chi-demo-main-1-0", "no", "-", "image 25.8", "-", "-", "its restart"},
		{"chi-demo-main-2-0", "no", "leaving", "-", "-", "-", "its rows"},
	}))
}

func TestAStallCountsOnlyForTheSpecThatItIsAbout(t *testing.T) {
	g, resource := NewWithT(t), runningWith().Resource
	resource.Status.Conditions = []metav1.Condition{{Type: status.Stalled, Status: metav1.ConditionTrue}}
	resource.Generation, resource.Status.ObservedGeneration = 2, 2
	g.Expect(stateOf(engine.ClickHouse, resource).Stalled).To(BeTrue())
	resource.Generation++
	g.Expect(stateOf(engine.ClickHouse, resource).Stalled).To(BeFalse())
}

func TestTheClientUsesAPortThatIsOpen(t *testing.T) {
	g := NewWithT(t)
	own := runningWith("settings.tcp_port=9100")
	g.Expect(own.client(own.form.Hosts()[0].Host)).To(ContainElement("9100"))
	secure := runningWith("spec.tls.secretName=own", "cluster.secure=yes", "cluster.insecure=no")
	g.Expect(secure.client(secure.form.Hosts()[0].Host)).To(ContainElements("9440", "--secure"))
}

func TestAReportHidesEveryValueThatCanBeASecret(t *testing.T) {
	written := fixture.New(engine.ClickHouse, "users.app/password=hush", "users.name=hush",
		"settings.kafka={host: hush, sasl_password: hush}", "files.keys~xml=hush", "cluster.secret.value=hush",
		"config.zookeeper.identity=hush", "container.env=[{name: TOKEN, value: hush}]", "container.args=[hush]",
		"container.livenessProbe.httpGet={path: /hush, httpHeaders: [{name: hush, value: hush}]}",
		"pod.metadata.annotations.myName=hush", "spec.reconcile.host.hooks.pre=[{sql: {queries: [hush]}}]",
		"spec.pasword=hush", "layout.shardsCount=7")
	text, err := json.Marshal(outline("", written.Resource().Written(), false))
	NewWithT(t).Expect(string(text), err).To(And(Not(ContainSubstring("hush")), ContainSubstring(`"shardsCount":7`),
		ContainSubstring("clickhouse/server:25.8"), ContainSubstring("app/password"), ContainSubstring("pasword")))

	pod := corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{LastTerminationState: corev1.ContainerState{
		Terminated: &corev1.ContainerStateTerminated{ExitCode: 70, Message: "hush"},
	}}}}
	text, err = json.Marshal(withoutLastWords(pod))
	NewWithT(t).Expect(string(text), err).To(And(Not(ContainSubstring("hush")), ContainSubstring(`"exitCode":70`)))
	NewWithT(t).Expect(eventLine(corev1.Event{
		Reason: "FailedPostStartHook", Message: "hush", InvolvedObject: corev1.ObjectReference{Kind: "Pod"},
	})).NotTo(ContainSubstring("hush"))
}

func TestAReportSaysWhyAnImageCannotBePulled(t *testing.T) {
	const failure = `Failed to pull image "server:25": Get "https://blobs.example.com/1?signature=hush": not found`
	g, tellsWhy := NewWithT(t), And(ContainSubstring("not found"), Not(ContainSubstring("hush")))
	pod := corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{State: corev1.ContainerState{
		Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull", Message: failure},
	}}}}
	g.Expect(withoutLastWords(pod).ContainerStatuses[0].State.Waiting.Message).To(tellsWhy)
	g.Expect(eventLine(corev1.Event{
		Reason: "Failed", Message: failure, InvolvedObject: corev1.ObjectReference{Kind: "Pod"},
	})).To(tellsWhy)
}
