package integration_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/test/support/fixture"
	"github.com/gatehouse-operator/gatehouse/test/support/frozen"
	"github.com/gatehouse-operator/gatehouse/test/support/harness"
	"github.com/gatehouse-operator/gatehouse/test/support/repository"
)

var freeze = flag.Bool("freeze", false,
	"write the stored objects of the present version of the form, unless they exist")

// earlierDefaults gives frozen objects other built-in defaults than today's.
var earlierDefaults = strings.NewReplacer(
	":26.3.35.3", ":25.8.1.1", `"terminationGracePeriodSeconds":30`, `"terminationGracePeriodSeconds":20`,
	`"periodSeconds":2,`, `"periodSeconds":4,`,
	"OnRootMismatch", "Always", "7500", "7000", "4096", "2048")

func freezeInto(file string, s *harness.Space) {
	s.Written = fixture.New(s.Engine, "refs.podTemplate=", "spec.templates.podTemplates=", "layout.replicasCount=3",
		"metadata.labels.team=data",
		"refs.serviceTemplate=front", "service={name: front, spec: {type: NodePort}}", "settings.max_connections=100",
		"cluster.settings.logger/level=warning")
	if s.Engine == engine.ClickHouse {
		s.Written = s.Written.With("users.app/password=x", "cluster.secret.auto=true",
			"config.zookeeper.nodes=[{host: zk}]", "files.own~xml=<clickhouse/>")
	}
	s.Converge()
	var list unstructured.UnstructuredList
	Expect(
		list.UnmarshalJSON(
			[]byte(s.Run("", "get",
				s.Engine.Traits().Short+",configmaps,secrets,services,networkpolicies,pdb,pvc,statefulsets", "-o",
				"json").Stdout))).To(Succeed())
	var lines []string
	for _, item := range list.Items {
		if item.GetKind() != s.Engine.Traits().Kind.Kind {
			delete(item.Object, "status")
		}
		for _, field := range []string{
			"metadata.uid", "metadata.resourceVersion", "metadata.creationTimestamp", "metadata.generation",
			"spec.volumeName",
		} {
			unstructured.RemoveNestedField(item.Object, strings.Split(field, ".")...)
		}
		if item.GetKind() == "PersistentVolumeClaim" {
			annotations := item.GetAnnotations()
			maps.DeleteFunc(annotations, func(key, _ string) bool { return strings.Contains(key, "kubernetes.io/") })
			item.SetAnnotations(annotations)
			item.SetFinalizers(nil)
		} else if address, _, _ := unstructured.NestedString(item.Object, "spec", "clusterIP"); address != "" &&
			address != corev1.ClusterIPNone {
			withoutAddresses(item.Object["spec"].(map[string]any))
		}
		line, err := json.Marshal(item.Object)
		Expect(err).NotTo(HaveOccurred())
		lines = append(lines,
			earlierDefaults.Replace(strings.ReplaceAll(string(line), string(s.Resource().UID), frozen.OwnerUID)))
	}
	Expect(os.MkdirAll(filepath.Dir(file), 0o750)).To(Succeed())
	Expect(os.WriteFile(file, []byte(strings.Join(lines, "\n")+"\n"), 0o600)).To(Succeed())
}

func withoutAddresses(service map[string]any) {
	delete(service, "clusterIP")
	delete(service, "clusterIPs")
	for _, port := range service["ports"].([]any) {
		delete(port.(map[string]any), "nodePort")
	}
}

var _ = DescribeTable("What an earlier release stored is taken up with no pod replaced",
	func(ctx SpecContext, e engine.Engine) {
		for version := 1; version <= normalized.Version; version++ {
			name := fmt.Sprintf("v%d-%s", version, e.Traits().Short)
			s := &harness.Space{Cluster: &cluster, Name: name, Engine: e}
			file := repository.Path("test", "testdata", "stored", name+".jsonl")
			namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
			Expect(s.API.Create(ctx, namespace)).To(Succeed())
			DeferCleanup(func(ctx SpecContext) error { return s.API.Delete(ctx, namespace) })
			text, err := os.ReadFile(file)
			if os.IsNotExist(err) && *freeze && version == normalized.Version {
				freezeInto(file, s)
				Fail(file + " has been written; run again to test it")
			}
			Expect(err).NotTo(HaveOccurred())

			var pods, claims any
			cluster.WithoutReconciler(func() {
				cluster.WithoutWebhook(func() { Expect(frozen.Thaw(ctx, s.API, string(text))).To(Succeed()) })
				Eventually(s.List).WithArguments(&corev1.PodList{}).
					Should(And(HaveLen(3), HaveEach(Satisfy(kube.IsReady))))
				pods, claims = s.Pods(), s.Claims()
			})
			Expect(s.Resource().Form()).To(HaveField("Pods",
				ConsistOf(HaveField("Spec.TerminationGracePeriodSeconds", HaveValue(BeEquivalentTo(20))))))
			s.AwaitCompleted()

			By("deriving the form anew, with today's defaults")
			s.Must("", "patch", e.Traits().Short, "demo", "--type=merge", `--patch={"spec": {"taskID": "upgraded"}}`)
			s.AwaitCompleted()
			Expect(harness.Get[*appsv1.StatefulSet](s, "chi-demo-main-0-0").Spec.Template.Spec).To(And(
				HaveField("TerminationGracePeriodSeconds",
					HaveValue(BeEquivalentTo(map[engine.Engine]int{engine.ClickHouse: 120, engine.Keeper: 30}[e]))),
				HaveField("Containers", ConsistOf(HaveField("Image", HaveSuffix(":25.8.1.1"))))))
			Expect([]any{s.Pods(), s.Claims()}).To(Equal([]any{pods, claims}))
		}
	}, Entry("for ClickHouse", engine.ClickHouse), Entry("for Keeper", engine.Keeper))
