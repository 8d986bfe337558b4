//go:build e2e

package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/test/support/figures"
	"github.com/gatehouse-operator/gatehouse/test/support/fixture"
	"github.com/gatehouse-operator/gatehouse/test/support/rig"
)

const (
	benchShards = 4

	listenEverywhere = `{apiVersion: v1, kind: ConfigMap, metadata: {name: floor}, data: {listen.xml: ` +
		`<clickhouse><listen_host>0.0.0.0</listen_host></clickhouse>}}`

	bareSet = `
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: floor%[1]d}
spec:
  serviceName: floor%[1]d
  selector: {matchLabels: {floor: "%[1]d"}}
  template:
    metadata: {labels: {floor: "%[1]d"}}
    spec:
      securityContext: {fsGroup: 101}
      containers:
        - name: clickhouse
          image: ${SERVER_IMAGE}
          securityContext: ${RESTRICTED}
          readinessProbe: {httpGet: {path: /ping, port: 8123}, periodSeconds: 1}
          volumeMounts: [{name: data, mountPath: /var/lib/clickhouse},
            {name: files, mountPath: /etc/clickhouse-server/config.d}]
      volumes: [{name: files, configMap: {name: floor}}]
  volumeClaimTemplates: [{metadata: {name: data}, spec: ` + fixture.Small + `}]
`
)

func awaitReady(count int, gone rig.Lives) {
	GinkgoHelper()
	Eventually(func() (ready int) {
		var pods corev1.PodList
		Expect(space.List(&pods, client.HasLabels{"floor"})).To(Succeed())
		for _, pod := range pods.Items {
			if kube.IsReady(&pod) && gone[pod.Name].UID != pod.UID {
				ready++
			}
		}
		return ready
	}).Should(Equal(count))
}

// floor returns what Kubernetes itself needs to make as many pods, and to replace them in three waves.
func floor() (create, roll time.Duration) {
	const count = 2 * benchShards
	space.Apply(listenEverywhere)
	var sets strings.Builder
	for i := range count {
		fmt.Fprintf(&sets, bareSet, i)
	}
	start := time.Now()
	space.Apply(sets.String())
	awaitReady(count, nil)
	create, start = time.Since(start), time.Now()
	old, gone := space.Pods("floor"), rig.Lives{}
	for _, wave := range [][]string{old.Names()[:1], old.Names()[1:4], old.Names()[4:]} {
		space.Kubectl(append([]string{"delete", "pods", "--wait=false"}, wave...)...)
		for _, name := range wave {
			gone[name] = old[name]
		}
		awaitReady(count, gone)
	}
	roll = time.Since(start)
	space.Kubectl("delete", "statefulsets,pvc", "--all", "--cascade=foreground")
	return create, roll
}

// step applies a manifest and waits until every pod accepts a password. It returns how many pods were replaced.
// The floor is zero for a step that has none.
func step(name string, manifest fixture.Manifest, password string, floor time.Duration) (replaced int) {
	GinkgoHelper()
	before, start := space.Pods(""), time.Now()
	space.Apply(manifest.With("spec.taskID=" + strings.ReplaceAll(name, " ", "-")).JSON())
	space.Await("chi/demo")
	after := space.Pods("")
	for pod := range after {
		Eventually(space.Pod(pod).As("app", password).Login).Should(Succeed())
	}
	took := time.Since(start)

	// What follows the end still counts.
	time.Sleep(3 * time.Second)
	writes, reads, kinds := 0, 0, map[string]int{}
	for _, request := range operator.Requests(rig.Reconciler, start) {
		switch {
		case request.Object.Resource == "leases" || request.Verb == "watch":
			continue
		case slices.Contains([]string{"get", "list"}, request.Verb):
			reads++
		default:
			writes++
		}
		kinds[request.Verb+" "+request.Object.Resource]++
	}
	GinkgoWriter.Println(name, kinds)
	figures.Note("Real pods: "+name, fmt.Sprintf("%s; %d writes, %d reads", figures.Beside(took, floor), writes, reads))
	maps.DeleteFunc(before, func(pod string, life rig.Life) bool { return after[pod] == life })
	return len(before)
}

var _ = It("measures everyday changes to four shards of two replicas", Label("bench"), func() {
	SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	floor() // The first pods of an image are slower than all later ones.
	create, roll := floor()
	figures.Note("Real pods: the floor, 8 bare StatefulSets",
		fmt.Sprintf("create %s, roll %s", figures.Short(create), figures.Short(roll)))
	manifest := fixture.New(engine.ClickHouse, "spec.useTemplates=[{name: server}]", "refs.podTemplate=server",
		"pod={name: server, spec: {containers: [{name: clickhouse}]}}",
		fmt.Sprintf("layout={shardsCount: %d, replicasCount: 2}", benchShards),
		"users={app/password: one, app/networks/ip: '::/0'}")
	step("create", manifest, "one", create)
	Expect(step("no change", manifest, "one", 0)).To(BeZero())

	manifest = manifest.With("container.env=[{name: ROLL, value: '1'}]")
	Expect(step("roll all pods", manifest, "one", roll)).To(Equal(2 * benchShards))

	manifest = manifest.With("container.env.0.value='2'",
		"spec.reconcile.runtime.reconcileShardsMaxConcurrencyPercent=100")
	Expect(step("roll all pods with no limit on shards", manifest, "one", roll)).
		To(Equal(2 * benchShards))

	manifest = manifest.With("users.app/password=two")
	Expect(step("change a password", manifest, "two", 0)).To(BeZero())

	Expect(step("add a replica to each shard", manifest.With("layout.replicasCount=3"), "two", create)).
		To(BeZero())
	Expect(space.Pods("")).To(HaveLen(3 * benchShards))
})
