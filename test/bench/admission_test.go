//go:build bench

package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	ctrlwebhook "sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/test/support/figures"
	"github.com/gatehouse-operator/gatehouse/test/support/fixture"
	"github.com/gatehouse-operator/gatehouse/webhook"
)

const ordinary = 4

var hooks = []string{"/normalize", "/confirm"}

// installation has shards of two replicas, a Keeper, a user, settings, and a template for pods and for claims.
func installation(hosts int, edits ...string) fixture.Manifest {
	return fixture.New(engine.ClickHouse,
		fmt.Sprintf("layout={shardsCount: %d, replicasCount: %d}", max(1, hosts/2), min(hosts, 2)),
		"config.zookeeper.nodes=[{host: keeper}]",
		"users={app/password: one, app/networks/ip: 10.0.0.0/8, app/profile: app}",
		"profiles.app/max_threads=8", "settings={max_connections: 2048, logger/level: warning}",
		"container.resources={requests: {cpu: 1, memory: 4Gi}}").With(edits...)
}

// reviews returns what the API server sends to each hook for an edit that restarts every host.
func reviews(hosts int) map[string][]byte {
	old, edited := installation(hosts).Over(nil), installation(hosts, "container.env=[{name: ROLL, value: '1'}]")
	bodies := map[string][]byte{}
	for i, object := range []*stored.Resource{must(edited.Resource().WithForm(fixture.FormOf(old))), edited.Over(old)} {
		request := &admissionv1.AdmissionRequest{
			UID: "1", Kind: metav1.GroupVersionKind(engine.ClickHouse.Traits().Kind), Operation: admissionv1.Update,
			Namespace: old.Namespace, Name: old.Name,
		}
		request.Object.Raw, request.OldObject.Raw = must(json.Marshal(object)), must(json.Marshal(old))
		bodies[hooks[i]] = must(json.Marshal(admissionv1.AdmissionReview{
			TypeMeta: metav1.TypeMeta{APIVersion: "admission.k8s.io/v1", Kind: "AdmissionReview"}, Request: request,
		}))
	}
	return bodies
}

func post(url string, body []byte) *http.Request {
	request := must(http.NewRequestWithContext(context.Background(), http.MethodPost, url, bytes.NewReader(body)))
	request.Header.Set("Content-Type", "application/json")
	return request
}

func isAllowed(reply []byte) bool {
	return bytes.Contains(reply, []byte(`"allowed":true`))
}

// emptyCluster answers every list at once, so that only the handler is timed.
type emptyCluster struct{ client.Reader }

func (emptyCluster) List(context.Context, client.ObjectList, ...client.ListOption) error { return nil }

func handling(hook string, hosts int) func(*testing.B) {
	return func(b *testing.B) {
		server, body := ctrlwebhook.NewServer(ctrlwebhook.Options{}), reviews(hosts)[hook]
		webhook.Register(server, emptyCluster{}, fixture.Dependencies().Tenancy)
		b.ReportAllocs()
		for b.Loop() {
			reply := httptest.NewRecorder()
			server.WebhookMux().ServeHTTP(reply, post(hook, body))
			if !isAllowed(reply.Body.Bytes()) {
				b.Fatal(reply.Body)
			}
		}
	}
}

func BenchmarkAdmission(b *testing.B) {
	log.SetLogger(logr.Discard())
	for _, hosts := range append([]int{ordinary}, sizes...) {
		for _, hook := range hooks {
			b.Run(fmt.Sprint(hosts, hook), handling(hook, hosts))
		}
	}
}

var _ = Describe("Admission", func() {
	It("by the handlers alone", func() {
		log.SetLogger(logr.Discard())
		for _, hosts := range append([]int{ordinary}, sizes...) {
			var took []time.Duration
			for _, hook := range hooks {
				result := testing.Benchmark(handling(hook, hosts))
				Expect(result.N).NotTo(BeZero(), "the request was refused")
				took = append(took, time.Duration(result.NsPerOp()))
			}
			measure := fmt.Sprintf("Admission of an edit to %d hosts, in the handlers", hosts)
			result := fmt.Sprintf("%s: normalize %s, confirm %s", figures.Short(took[0]+took[1]),
				figures.Short(took[0]), figures.Short(took[1]))
			figures.Note(measure, result)
		}
	})

	It("under load", func() {
		const rate, seconds = 200, 20
		f, bodies := newFleet(), reviews(ordinary)
		serving := f.Webhook
		caller := must(rest.HTTPClientFor(&rest.Config{
			Timeout: 10 * time.Second, TLSClientConfig: rest.TLSClientConfig{CAData: serving.LocalServingCAData},
		}))
		var (
			calls  sync.WaitGroup
			failed atomic.Int32
			took   = make([]time.Duration, rate*seconds)
			start  = time.Now()
		)
		for i := range took {
			// A request is due whether or not the earlier ones have been answered.
			due, hook := start.Add(time.Duration(i)*time.Second/rate), hooks[i%2]
			time.Sleep(time.Until(due))
			calls.Go(func() {
				var reply []byte
				response, err := caller.Do(
					post(fmt.Sprintf("https://%s:%d%s", serving.LocalServingHost, serving.LocalServingPort, hook),
						bodies[hook]))
				if err == nil {
					reply, _ = io.ReadAll(response.Body) // One that is cut short counts as failed.
					_ = response.Body.Close()
				}
				took[i] = time.Since(due)
				if !isAllowed(reply) {
					failed.Add(1)
				}
			})
		}
		calls.Wait()
		slices.Sort(took)
		figures.Note(fmt.Sprintf("Admission at %d requests a second for %d s, look-ups included", rate, seconds),
			fmt.Sprintf("%d errors; median %s, 99th percentile %s", failed.Load(), figures.Short(took[len(took)/2]),
				figures.Short(took[len(took)*99/100])))
	})
})
