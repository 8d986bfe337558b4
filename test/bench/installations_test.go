//go:build bench

package bench

import (
	"context"
	"fmt"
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

// applyMany numbers them from first on.
func (f *fleet) applyMany(first, count int, manifest fixture.Manifest) {
	GinkgoHelper()
	each(count, func(i int) error {
		_, err := f.apply(fmt.Sprint("n", first+i), manifest)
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

// measureCreation applies a batch once all but the last one are completed.
func (f *fleet) measureCreation(count, batch int) {
	GinkgoHelper()
	f.measure(fmt.Sprintf("%d installations: create", count), func() {
		completed := 0
		awaitFirst := func(many int) {
			for ; completed < many; completed++ {
				f.awaitCompleted(fmt.Sprint("n", completed), 1)
			}
		}
		for first := 0; first < count; first += batch {
			awaitFirst(first - batch)
			f.applyMany(first, batch, installation(1))
		}
		awaitFirst(count)
	})
}

// measureRestart lasts until each installation has been reconciled.
func (f *fleet) measureRestart(count int) {
	GinkgoHelper()
	start := time.Now()
	f.startReconciler()
	Eventually(func() int { return usageOf(f.reconciler).passes }).WithPolling(time.Second).
		Should(BeNumerically(">=", count))
	took, restarted := time.Since(start), f.awaitCalm()
	figures.Note(fmt.Sprintf("%d installations: restart", count), fmt.Sprintf("%s; %s of CPU, %d MB, %d writes",
		figures.Short(took), figures.Short(restarted.cpu), peakMegabytes(f.reconciler), restarted.writes))
}

var _ = Describe("Many installations", func() {
	It("100 of one host", func() { newFleet().measureCreation(100, 100) })

	It("1000 of one host", func(ctx SpecContext) {
		const count = 1000
		f := newFleet()
		f.measureCreation(count, count)
		f.measureCalm(fmt.Sprint(count, " installations"))
		f.crowd(ctx)
		f.measureRestart(count)
		figures.Note(fmt.Sprintf("%d installations beside %d Secrets and %[2]d pods: webhook", count, unrelated),
			fmt.Sprintf("%d MB", peakMegabytes(f.webhook)))
	})

	It("10000 of one host", Label("large"), func() {
		const count = 10000
		// The control plane is short of processors, not of memory.
		GinkgoT().Setenv("GOGC", "200")
		GinkgoT().Setenv("GOMEMLIMIT", "8GiB")
		f := &fleet{}
		f.Large = true
		f.start()
		// The chart sets the second from the container's limit.
		GinkgoT().Setenv("GOGC", "")
		GinkgoT().Setenv("GOMEMLIMIT", "900MiB")
		f.startReconciler()
		f.measureCreation(count, 100)
		f.measureRestart(count)
		f.measureCalm(fmt.Sprint(count, " installations"))
		f.awaitCompleted("small", must(f.apply("small", installation(1))))
		stop := f.editMeanwhile()
		time.Sleep(time.Minute)
		noteEdits(fmt.Sprint(count, " installations run"), stop())
		figures.Note(fmt.Sprint(count, " installations: memory since the restart"),
			fmt.Sprintf("%d MB", peakMegabytes(f.reconciler)))
	})
})

var _ = DescribeTable("With stop set", func(ctx SpecContext, count, hosts int) {
	f := newFleet()
	made := func() int {
		var sets appsv1.StatefulSetList
		Expect(f.watched.List(ctx, &sets)).To(Succeed())
		return len(sets.Items)
	}
	Expect(made()).To(BeZero())
	start := time.Now()
	f.applyMany(0, count, installation(hosts, "spec.stop='yes'"))
	Eventually(made).Should(Equal(count * hosts))
	figures.Note("With stop set, the StatefulSets of "+CurrentSpecReport().LeafNodeText,
		figures.Short(time.Since(start)))
},
	Entry("100 installations", 100, 1),
	Entry("200 hosts", 1, 200),
)
