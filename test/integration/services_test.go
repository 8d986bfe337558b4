package integration_test

import (
	"context"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/test/support/harness"
)

const (
	useEntry = "refs.serviceTemplate=entry"
	twoPorts = "[{name: a, port: 1}, {name: b, port: 2}]"
)

func nodePorts(service *corev1.Service) map[string]int32 {
	ports := map[string]int32{}
	for _, port := range service.Spec.Ports {
		ports[port.Name] = port.NodePort
	}
	return ports
}

var _ = Describe("The Services", forBothKinds(func(s *harness.Space) {
	service := func(name string) *corev1.Service { return harness.Get[*corev1.Service](s, name) }

	It("of hosts come from replicaServiceTemplate at any level", func() {
		s.Converge("refs.replicaServiceTemplate=far", "cluster.templates.replicaServiceTemplate=near",
			"layout.replicas=[{}, {templates: {replicaServiceTemplate: far}}, {shards: [{templates: "+
				"{replicaServiceTemplate: far}}]}]",
			"services=[{name: near, metadata: {annotations: {mesh: near}}}, {name: far, metadata: {annotations: "+
				"{mesh: far}}}]")
		for host, want := range map[string]string{"0-0": "near", "0-1": "far", "0-2": "far"} {
			Expect(service("chi-demo-main-" + host)).To(And(HaveField("Annotations", HaveKeyWithValue("mesh", want)),
				HaveField("Spec.PublishNotReadyAddresses", true)))
		}
		Expect(service("entry")).NotTo(BeNil())
	})

	It("of hosts draw a warning if they cut peers off or expose their port", func() {
		Expect(s.Apply("refs.replicaServiceTemplate=own", "service={name: own, spec: {ports: [{port: 1}]}}")).
			To(ContainSubstring("cuts the host off"))
		Expect(s.Apply("service.spec={type: NodePort}")).To(ContainSubstring("port outside the cluster"))
	})

	It("exist at every level, with macros, real ports and the labels that selectors need", func() {
		app, setting := s.Engine.Label(engine.LabelApp), s.Engine.Traits().Ports[0].Setting
		s.Converge("refs.serviceTemplates=[entry, second]", "refs.clusterServiceTemplate=each",
			"refs.shardServiceTemplate=each", "settings."+setting+"=7000",
			"metadata.labels={"+app+": mine}",
			"services=[{name: entry}, {name: second, generateName: 'in-{namespace}', spec: {selector: "+
				"{gatehouse.dev/role: primary}}}]",
			"services.2={name: each, metadata: {labels: {of: '{cluster}'}, annotations: {'at-{cluster}': "+
				"'{namespace}'}}}")
		for _, name := range []string{
			"entry", "in-" + s.Name, "cluster-demo-main", "shard-demo-main-0", "chi-demo-main-0-0",
		} {
			Expect(service(name).Spec.Ports).To(ContainElement(HaveField("Port", BeEquivalentTo(7000))), name)
			Expect(service(name)).To(And(HaveField("Labels", HaveKeyWithValue(app, "chop")),
				HaveField("Spec.Selector", HaveKeyWithValue(app, "chop"))))
		}
		Expect(service("shard-demo-main-0")).To(And(HaveField("Labels", HaveKeyWithValue("of", "main")),
			HaveField("Annotations", HaveKeyWithValue("at-main", s.Name))))
		Expect(service("in-" + s.Name).Spec.Selector).To(HaveKeyWithValue("gatehouse.dev/role", "primary"))
		Expect(s.Status().Endpoints).To(HaveLen(2))
	})

	It("keep what was allocated and what others added, and lose what the user removed", func() {
		s.Converge(useEntry, "service={name: entry, metadata: {labels: {old: x}, annotations: {old: x}}}",
			"service.spec={type: LoadBalancer, externalTrafficPolicy: Local, ipFamilyPolicy: "+
				"RequireDualStack, sessionAffinity: ClientIP}",
			"service.spec.loadBalancerSourceRanges=[10.0.0.0/8]", "service.spec.loadBalancerIP=10.1.2.3",
			"service.spec.ports="+twoPorts)
		harness.Patch[*corev1.Service](s, "entry",
			"metadata={labels: {theirs: x}, annotations: {theirs: x}, finalizers: [example.com/lb]}",
			"spec.internalTrafficPolicy=Local")
		before := service("entry")
		Expect(before.Spec.ClusterIPs).To(HaveLen(2))

		s.Converge("service.metadata=", "service.spec.loadBalancerSourceRanges=",
			"service.spec.ports=[{name: c, port: 3}, {name: b, port: 20}, {name: a, port: 1}]")
		after := service("entry")
		Expect(nodePorts(after)).To(And(HaveLen(3), HaveKeyWithValue("a", nodePorts(before)["a"]),
			HaveKeyWithValue("b", nodePorts(before)["b"])))
		Expect(after.UID).To(Equal(before.UID))
		Expect(after.Finalizers).To(ConsistOf("example.com/lb"))
		Expect([]map[string]string{after.Labels, after.Annotations}).
			To(HaveEach(And(HaveKey("theirs"), Not(HaveKey("old")))))
		before.Spec.Ports, before.Spec.LoadBalancerSourceRanges = after.Spec.Ports, nil
		Expect(after.Spec).To(Equal(before.Spec))

		Expect(s.Converge("service.spec.ipFamilyPolicy=")).To(ContainSubstring("second address"))
		Expect(service("entry").Spec.ClusterIPs).To(Equal(before.Spec.ClusterIPs[:1]))
	})

	It("change type in place, in every direction", func() {
		specs := map[byte]string{
			'C': "{type: ClusterIP}", 'N': "{type: NodePort, externalTrafficPolicy: Local}",
			'L': "{type: LoadBalancer, externalTrafficPolicy: Local, loadBalancerClass: a/b}",
		}
		s.Converge(useEntry, "service.name=entry")
		first := service("entry")
		for _, kind := range []byte("NLCLNC") {
			before := service("entry")
			s.Converge("service.spec=" + specs[kind])
			after := service("entry")
			Expect(after).To(And(HaveField("UID", first.UID), HaveField("Spec.ClusterIP", first.Spec.ClusterIP)))
			Expect(after.Spec.Type[0]).To(Equal(kind))
			if kind != 'C' && before.Spec.Type != corev1.ServiceTypeClusterIP {
				Expect(nodePorts(after)).To(Equal(nodePorts(before)))
			}
		}
	})

	It("keep a load balancer class that the cluster set", func() {
		s.Converge(useEntry, "service.name=entry")
		cluster.WithoutReconciler(func() {
			harness.Patch[*corev1.Service](s, "entry", "spec={type: LoadBalancer, loadBalancerClass: cloud/default}")
			s.Apply("service.spec.type=LoadBalancer")
		})
		before := service("entry")
		s.Converge("service.metadata.labels.a=b")
		Expect(service("entry")).To(
			And(HaveField("UID", before.UID), HaveField("Spec.LoadBalancerClass", HaveValue(Equal("cloud/default")))))
	})

	DescribeTable("are recreated for an immutable field, after a warning and a dry run", func(before, after string) {
		s.Converge(useEntry, "service={name: entry, spec: "+before+"}")
		harness.Patch[*corev1.Service](s, "entry", "metadata.finalizers=[example.com/lb]")
		old := service("entry").UID
		// Each kind asks for addresses of its own.
		Expect(
			s.Apply("service.spec=" + strings.ReplaceAll(after, "#",
				map[engine.Engine]string{engine.ClickHouse: "1", engine.Keeper: "2"}[s.Engine]))).
			To(ContainSubstring("recreates 1 Service"))
		Eventually(s.Condition(status.Reconciling)).
			Should(HaveField("Message", ContainSubstring("the deletion of the old Service")))
		Expect(strings.Join(s.Writes(), "\n")).
			To(ContainSubstring("DRYRUN services\nDELETE services/" + s.Expand("entry")))
		harness.Patch[*corev1.Service](s, "entry", "metadata.finalizers=[]")
		s.AwaitCompleted()
		Expect(service("entry").UID).NotTo(Equal(old))
	},
		Entry("headlessness", "{}", "{clusterIP: None}"),
		Entry("the end of headlessness", "{clusterIP: None}", "{type: NodePort}"),
		Entry("an explicit address", "{}", "{clusterIP: 10.96.0.2#}"),
		Entry("the primary family", "{}", "{ipFamilies: [IPv6]}"),
		Entry("the load balancer class", "{type: LoadBalancer, loadBalancerClass: a/b}", "{type: LoadBalancer}"),
	)

	It("are never deleted because an update or a successor is refused", func() {
		s.Converge(useEntry, "service={name: entry, spec: {type: NodePort, ports: "+twoPorts+"}}")
		before := service("entry")
		s.Apply("service.spec.ports.0.nodePort=80")
		s.AwaitStalled("ObjectRefused", "valid range")
		s.Apply("service.spec={clusterIP: 192.0.2.1}")
		s.AwaitStalled("ObjectRefused", "its successor would be refused")
		s.Apply("service.spec={clusterIP: 10.96.0.1}")
		s.AwaitStalled("ObjectRefused", "another Service has the address")
		s.Must("", "create", "service", "clusterip", "taken", "--tcp=80")
		s.Apply("service.generateName=taken",
			fmt.Sprintf("service.spec={type: NodePort, ports: [{port: 1, nodePort: %d}]}", nodePorts(before)["a"]))
		s.AwaitStalled("NameClash", "taken")
		Expect(service("entry")).To(Equal(before))
	})

	It("are retried when an update fails", func() {
		s.Converge(useEntry, "service.name=entry")
		before := service("entry").UID
		cluster.Traffic.Inject(func(write string) harness.Fault {
			return map[bool]harness.Fault{true: harness.Unsent}[strings.Contains(write, "/services/")]
		})
		DeferCleanup(func() { cluster.Traffic.Inject(nil) })
		s.Apply("service.spec.type=NodePort")
		Eventually(s.Condition(status.Reconciling)).Should(HaveField("Message", ContainSubstring("injected")))
		cluster.Traffic.Inject(nil)
		s.AwaitCompleted()
		Expect(service("entry")).To(And(HaveField("UID", before), HaveField("Spec.Type", corev1.ServiceTypeNodePort)))
	})

	It("hand a fixed node port on when they are renamed", func() {
		port := map[engine.Engine]string{engine.ClickHouse: "30001", engine.Keeper: "30002"}[s.Engine]
		s.Converge(useEntry,
			"service={name: entry, spec: {type: NodePort, ports: [{name: a, port: 1, nodePort: "+port+"}]}}")
		before := nodePorts(service("entry"))
		s.Converge("service.generateName=front")
		Expect(nodePorts(service("front"))).To(Equal(before))
	})

	It("never replace another's of the same name", func() {
		s.Must("", "create", "service", "clusterip", s.Expand("entry"), "--tcp=80")
		theirs := service("entry")
		s.Apply()
		s.AwaitStalled("NameClash", "Service "+s.Expand("entry"))
		Expect(service("entry")).To(Equal(theirs))
		Expect(s.API.Delete(context.Background(), theirs)).To(Succeed())
		s.AwaitCompleted()
	})

	It("of the user's own stay, although they have our labels", func() {
		s.Converge()
		s.Must("", "expose", "pod", s.Expand(firstPod), "--name=debug", "--port=80")
		s.Converge("spec.taskID=next")
		Expect(service("debug")).NotTo(BeNil())
	})
}))
