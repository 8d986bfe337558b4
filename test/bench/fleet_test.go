//go:build bench

package bench

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/test/support/controlplane"
	"github.com/gatehouse-operator/gatehouse/test/support/figures"
	"github.com/gatehouse-operator/gatehouse/test/support/fixture"
	"github.com/gatehouse-operator/gatehouse/test/support/harness"
)

const (
	namespace = "default"
	patience  = 30 * time.Minute
)

// fleet is a control plane of its own for one spec, with both binaries.
type fleet struct {
	harness.Cluster

	webhook, reconciler controlplane.Service
	// watched costs the API server nothing to poll.
	watched cache.Cache
}

func newFleet() *fleet {
	GinkgoHelper()
	f := &fleet{}
	f.start()
	return f
}

func (f *fleet) start() {
	GinkgoHelper()
	f.Start(harness.Controllers)
	SetDefaultEventuallyTimeout(patience)
	ctx, stop := context.WithCancel(context.Background())
	DeferCleanup(func() {
		stop()
		f.reconciler.Stop()
		f.webhook.Stop()
	})
	unlimited := rest.CopyConfig(f.Config)
	unlimited.QPS = -1
	f.API = must(client.New(unlimited, client.Options{}))
	f.watched = must(cache.New(unlimited, cache.Options{DefaultUnsafeDisableDeepCopy: new(true)}))
	go func() { _ = f.watched.Start(ctx) }() // Every read fails if this does.
	var err error
	f.webhook, err = f.StartWebhookBinary(ctx)
	Expect(err).NotTo(HaveOccurred())
	f.startReconciler()
}

func (f *fleet) startReconciler() {
	GinkgoHelper()
	f.reconciler.Stop()
	var err error
	// The address is the run's own, in its network namespace.
	f.reconciler, err = f.StartReconcilerBinary(context.Background(), "--leader-elect=false",
		"--pprof-bind-address=127.0.0.1:6060")
	Expect(err).NotTo(HaveOccurred())
}

// each runs a function for many items, a few at a time.
func each(count int, work func(i int) error) {
	GinkgoHelper()
	var group errgroup.Group
	group.SetLimit(8)
	for i := range count {
		group.Go(func() error { return work(i) })
	}
	Expect(group.Wait()).To(Succeed())
}

// apply returns the resource's new generation.
func (f *fleet) apply(name string, manifest fixture.Manifest) (int64, error) {
	object := &unstructured.Unstructured{Object: manifest.With("metadata.name="+name, "metadata.namespace="+namespace)}
	err := f.API.Apply(context.Background(), client.ApplyConfigurationFromUnstructured(object),
		client.FieldOwner("bench"))
	return object.GetGeneration(), err
}

func (f *fleet) resource(name string) *stored.Resource {
	var resource stored.Installation
	Expect(client.IgnoreNotFound(f.watched.Get(context.Background(), client.ObjectKey{Namespace: namespace, Name: name},
		&resource))).To(Succeed())
	return &resource.Resource
}

func (f *fleet) awaitCompleted(name string, generation int64) {
	GinkgoHelper()
	Eventually(func() bool {
		seen := f.resource(name).Status
		if seen.Phase == status.Aborted {
			StopTrying(name + " was aborted: " + seen.Error).Now()
		}
		return seen.ObservedGeneration == generation && seen.Phase == status.Completed
	}).Should(BeTrue())
}

// usage is what a service has used so far.
type usage struct {
	at                    time.Time
	cpu                   time.Duration
	writes, reads, passes int
}

func usageOf(service controlplane.Service) usage {
	response, err := http.DefaultClient.Do(
		must(http.NewRequestWithContext(context.Background(), http.MethodGet, service.Metrics, nil)))
	Expect(err).NotTo(HaveOccurred())
	defer func() { _ = response.Body.Close() }()
	page := string(must(io.ReadAll(response.Body)))
	sum := func(series string) (total float64) {
		for _, match := range regexp.MustCompile(`(?m)^`+series+` (\S+)$`).FindAllStringSubmatch(page, -1) {
			total += must(strconv.ParseFloat(match[1], 64))
		}
		return total
	}
	return usage{
		at: time.Now(), cpu: cpuOf(service),
		writes: int(sum(`rest_client_requests_total\{.*method="(?:POST|PUT|PATCH|DELETE)"\}`)),
		reads:  int(sum(`rest_client_requests_total\{.*method="GET"\}`)),
		passes: int(sum(`controller_runtime_reconcile_total\{.*\}`)),
	}
}

// cpuOf is exact to the nanosecond, which the process's own series is not.
func cpuOf(service controlplane.Service) (total time.Duration) {
	for _, thread := range must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", service.PID()))) {
		total += time.Duration(must(strconv.Atoi(strings.Fields(string(must(os.ReadFile(thread))))[0])))
	}
	return total
}

// peakMegabytes is the most memory that a service has had resident.
func peakMegabytes(service controlplane.Service) int {
	state := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", service.PID())))
	return must(strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(state)[1]))) * 1024 / 1e6
}

// measure notes what some work takes of the clock and of the reconciler.
func (f *fleet) measure(name string, work func()) {
	GinkgoHelper()
	before := usageOf(f.reconciler)
	work()
	after := usageOf(f.reconciler)
	figures.Note(name, fmt.Sprintf("%s; %s of CPU, %d MB, %d writes, %d reads", figures.Short(after.at.Sub(before.at)),
		figures.Short(after.cpu-before.cpu), peakMegabytes(f.reconciler), after.writes-before.writes,
		after.reads-before.reads))
}

// awaitCalm waits until the reconciler has written nothing for a while.
func (f *fleet) awaitCalm() (calm usage) {
	GinkgoHelper()
	Eventually(func() (writes int) {
		last := calm
		calm = usageOf(f.reconciler)
		return calm.writes - last.writes
	}).WithPolling(3 * time.Second).MustPassRepeatedly(2).Should(BeZero())
	return calm
}

// measureCalm notes what two rounds of health checks cost.
func (f *fleet) measureCalm(name string) {
	GinkgoHelper()
	before, queries := f.awaitCalm(), f.Node.Queries(namespace)
	time.Sleep(time.Minute)
	after := usageOf(f.reconciler)
	figures.Note(name+": a calm minute", fmt.Sprintf("%.1f%% of a core, %d queries, %d writes, %d reads",
		100*float64(after.cpu-before.cpu)/float64(after.at.Sub(before.at)), f.Node.Queries(namespace)-queries,
		after.writes-before.writes, after.reads-before.reads))
}
