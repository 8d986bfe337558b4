//go:build bench

package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/test/support/figures"
	"github.com/gatehouse-operator/gatehouse/test/support/harness"
)

// The default of five shards at a time would measure only the wait for clients to move on.
const wide = "spec.reconcile.runtime={reconcileShardsThreadsNumber: 250, reconcileShardsMaxConcurrencyPercent: 50}"

// markPod takes "labels" or "annotations" for a part.
func (f *fleet) markPod(name, part, key, value string) {
	GinkgoHelper()
	pod := &corev1.Pod{}
	pod.Namespace, pod.Name = namespace, name
	Expect(f.API.Patch(context.Background(), pod, client.RawPatch(types.MergePatchType,
		fmt.Appendf(nil, `{"metadata": {%q: {%q: %q}}}`, part, key, value)))).To(Succeed())
}

func (f *fleet) pods() map[types.UID]bool {
	var pods corev1.PodList
	Expect(f.API.List(context.Background(), &pods, client.MatchingLabels{"clickhouse.altinity.com/chi": "big"})).
		To(Succeed())
	uids := map[types.UID]bool{}
	for _, pod := range pods.Items {
		uids[pod.UID] = true
	}
	return uids
}

// measurePodEvents takes the median, since some events coincide with a round of health checks.
func (f *fleet) measurePodEvents(name, part string) {
	GinkgoHelper()
	before := f.awaitCalm()
	costs := make([]time.Duration, 11)
	for i := range costs {
		start := cpuOf(f.reconciler)
		f.markPod("chi-big-main-0-0-0", part, "event", fmt.Sprint(i))
		time.Sleep(time.Second)
		costs[i] = cpuOf(f.reconciler) - start
	}
	slices.Sort(costs)
	after := usageOf(f.reconciler)
	figures.Note(name, fmt.Sprintf("%s of CPU, %d requests",
		figures.Short(costs[len(costs)/2]), after.writes+after.reads-before.writes-before.reads))
}

// editMeanwhile edits a small installation until told to stop, and returns how long each edit took
// from its acceptance to its ConfigMap.
func (f *fleet) editMeanwhile() (stop func() []time.Duration) {
	ctx, cancel := context.WithCancel(context.Background())
	result := make(chan []time.Duration, 1)
	go func() {
		defer GinkgoRecover()
		var took []time.Duration
		defer func() { result <- took }()
		for i := 1; ctx.Err() == nil; i++ {
			must(f.apply("small", installation(1, fmt.Sprint("settings.max_concurrent_queries=", 7000+i))))
			accepted := time.Now()
			Eventually(func() bool {
				var common corev1.ConfigMap
				err := f.watched.Get(context.Background(), client.ObjectKey{
					Namespace: namespace, Name: "chi-small-common-configd",
				}, &common)
				return err == nil &&
					strings.Contains(common.Data["chop-generated-settings.xml"], fmt.Sprint(">", 7000+i, "<"))
			}).WithPolling(10 * time.Millisecond).Should(BeTrue())
			took = append(took, time.Since(accepted))
			time.Sleep(2 * time.Second)
		}
	}()
	return func() []time.Duration {
		cancel()
		return slices.Sorted(slices.Values(<-result))
	}
}

func noteEdits(while string, took []time.Duration) {
	figures.Note("An edit is acted on while "+while, fmt.Sprintf("median %s, slowest %s of %d",
		figures.Short(took[len(took)/2]), figures.Short(took[len(took)-1]), len(took)))
}

var _ = Describe("One installation", func() {
	for _, hosts := range sizes {
		It(fmt.Sprintf("of %d hosts", hosts), func(ctx SpecContext) {
			f := newFleet()
			f.measure(fmt.Sprintf("%d hosts: create", hosts), func() {
				f.awaitCompleted("big", must(f.apply("big", installation(hosts, wide))))
			})
			f.measurePodEvents(fmt.Sprintf("%d hosts: another's annotation on one pod", hosts), "annotations")
			f.measurePodEvents(fmt.Sprintf("%d hosts: any other event of one pod", hosts), "labels")

			old := f.pods()
			f.measure(fmt.Sprintf("%d hosts: roll", hosts), func() {
				f.awaitCompleted("big",
					must(f.apply("big", installation(hosts, wide, "container.env=[{name: ROLL, value: '1'}]"))))
			})
			Expect(f.pods()).
				To(And(HaveLen(hosts), Not(HaveKey(Satisfy(func(uid types.UID) bool { return old[uid] })))))
			if hosts < slices.Max(sizes) {
				return
			}
			var common corev1.ConfigMap
			Expect(f.watched.Get(ctx, client.ObjectKey{Namespace: namespace, Name: "chi-big-common-configd"}, &common)).
				To(Succeed())
			resource := f.resource("big")
			figures.Note(fmt.Sprintf("%d hosts: sizes", hosts),
				fmt.Sprintf("resource %d kB with a status of %d kB; ConfigMap %d kB",
					len(must(json.Marshal(resource)))/1000, len(must(json.Marshal(resource.Status)))/1000,
					common.Size()/1000))

			f.awaitCompleted("small", must(f.apply("small", installation(1))))
			stop := f.editMeanwhile()
			must(f.apply("big", installation(hosts, wide, "container.env=[{name: ROLL, value: '2'}]")))
			time.Sleep(time.Minute)
			noteEdits(fmt.Sprint(hosts, " hosts roll"), stop())
		})
	}

	It("whose servers hang", func() {
		const hosts = 100
		f := newFleet()
		f.awaitCompleted("small", must(f.apply("small", installation(1))))
		f.awaitCompleted("big", must(f.apply("big", installation(hosts))))
		for i := range hosts {
			f.markPod(fmt.Sprintf("chi-big-main-%d-%d-0", i/2, i%2), "annotations",
				harness.HangMark, harness.Everything)
		}
		stop := f.editMeanwhile()
		must(f.apply("big", installation(hosts, "users.app/password=two")))
		Eventually(f.resource).WithArguments("big").Should(
			HaveField("Status.HostsWaiting", ContainElement(HaveField("For", ContainSubstring("did not answer")))))
		noteEdits(fmt.Sprint(hosts, " servers hang"), stop())
	})
})
