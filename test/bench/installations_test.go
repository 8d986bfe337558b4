//go:build bench

package bench

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gatehouse-operator/gatehouse/test/support/figures"
	"github.com/gatehouse-operator/gatehouse/test/support/fixture"
)

const unrelated = 10000

func (f *fleet) applyMany(count int, manifest fixture.Manifest) {
	GinkgoHelper()
	each(count, func(i int) error {
		_, err := f.apply(fmt.Sprint("n", i), manifest)
		return err
	})
}

// crowd adds Secrets and pods of other people's, with the copy that kubectl apply keeps in an annotation.
func (f *fleet) crowd(ctx context.Context) {
	GinkgoHelper()
	payload := strings.Repeat("x", 1000)
	each(unrelated, func(i int) error {
		meta := metav1.ObjectMeta{
			Namespace: namespace, Name: fmt.Sprint("unrelated-", i),
			Annotations: map[string]string{corev1.LastAppliedConfigAnnotation: payload},
		}
		err := f.API.Create(ctx, &corev1.Secret{ObjectMeta: meta, StringData: map[string]string{"value": payload}})
		if err != nil {
			return err
		}
		return f.API.Create(ctx, &corev1.Pod{
			ObjectMeta: meta,
			Spec: corev1.PodSpec{
				SchedulerName: "none", Containers: []corev1.Container{{Name: "app", Image: "app"}},
			},
		})
	})
}

var _ = Describe("Many installations", func() {
	for _, count := range sizes {
		It(fmt.Sprintf("%d of one host", count), func(ctx SpecContext) {
			f := newFleet()
			f.measure(fmt.Sprintf("%d installations: create", count), func() {
				f.applyMany(count, installation(1))
				for i := range count {
					f.awaitCompleted(fmt.Sprint("n", i), 1)
				}
			})
			if count < slices.Max(sizes) {
				return
			}
			f.crowd(ctx)
			f.awaitCalm()
			peak := peakMegabytes(f.reconciler)
			f.startReconciler()
			Eventually(func() int { return usageOf(f.reconciler).passes }).WithPolling(time.Second).
				Should(BeNumerically(">=", count))
			restarted := f.awaitCalm()
			figures.Judge(fmt.Sprintf("%d installations: restart", count),
				fmt.Sprintf("%s of CPU, %d writes, %d reads", figures.Short(restarted.cpu), restarted.writes,
					restarted.reads), "no write", restarted.writes == 0)

			among := fmt.Sprintf("%d installations beside %d Secrets and %[2]d pods: ", count, unrelated)
			again, webhook := peakMegabytes(f.reconciler), peakMegabytes(f.webhook)
			figures.Judge(among+"reconciler", fmt.Sprintf("%d MB at most, and %d MB after the restart", peak, again),
				"300 MB", max(peak, again) < 300)
			figures.Judge(among+"webhook", fmt.Sprintf("%d MB at most", webhook), "100 MB", webhook < 100)
		})
	}
})

var _ = DescribeTable("With stop set", func(ctx SpecContext, count, hosts int, limit time.Duration) {
	f := newFleet()
	made := func() int {
		var sets appsv1.StatefulSetList
		Expect(f.watched.List(ctx, &sets)).To(Succeed())
		return len(sets.Items)
	}
	Expect(made()).To(BeZero())
	start := time.Now()
	f.applyMany(count, installation(hosts, "spec.stop='yes'"))
	Eventually(made).Should(Equal(count * hosts))
	figures.Time("With stop set, the StatefulSets of "+CurrentSpecReport().LeafNodeText, time.Since(start), limit)
},
	Entry("100 installations", 100, 1, 8500*time.Millisecond),
	Entry("200 hosts", 1, 200, 22500*time.Millisecond),
)
