package installation

import (
	"maps"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/reconciler/connect"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/probe"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
)

// cacheCatchesUp is for how long a write of ours counts for more than the informers.
const cacheCatchesUp = 2 * time.Second

// resourceCache spares a resource's next reconcile from working out or asking the same again. Losing it
// costs only time. One reconcile has it at a time.
type resourceCache struct {
	uid types.UID
	// resourceVersion is that of our last write to the resource.
	resourceVersion string
	reportedAt      time.Time
	written         map[kube.Key]write
	answers         probe.Cache
	dialers         connect.Source
	// phases are those of the last plan.
	phases map[string]plan.Phases
	// hosts is the one field that others may read meanwhile.
	hosts atomic.Int32

	// The rest goes with the form, which depends on these three.
	generation          int64
	labels, annotations map[string]string
	form                *normalized.Form
	renderer            *render.Renderer
	drift               *kube.DriftCache
}

type write struct {
	object client.Object
	at     time.Time
}

func (r *Reconciler) cacheOf(object client.Object) *resourceCache {
	key := client.ObjectKeyFromObject(object)
	if kept, found := r.caches.Load(key); found && kept.(*resourceCache).uid == object.GetUID() {
		return kept.(*resourceCache)
	}
	fresh := &resourceCache{
		uid:     object.GetUID(),
		dialers: connect.Source{Cached: r.Cached, Uncached: r.Uncached, Resolver: r.Resolver},
	}
	r.caches.Store(key, fresh)
	return fresh
}

// Hosts returns how many hosts a resource had at its last reconcile.
func (r *Reconciler) Hosts(resource client.ObjectKey) int {
	if kept, found := r.caches.Load(resource); found {
		return int(kept.(*resourceCache).hosts.Load())
	}
	return 0
}

func (c *resourceCache) formOf(resource *stored.Resource) (_ *normalized.Form, err error) {
	if c.form != nil && c.generation == resource.Generation && maps.Equal(c.labels, resource.Labels) &&
		maps.Equal(c.annotations, resource.Annotations) {
		return c.form, nil
	}
	c.form, err = resource.Form()
	if err != nil {
		return nil, err
	}
	c.generation = resource.Generation
	c.labels = maps.Clone(resource.Labels)
	c.annotations = maps.Clone(resource.Annotations)
	c.renderer, c.drift = render.New(c.form), kube.NewDriftCache()
	c.hosts.Store(int32(len(c.form.Hosts()))) //nolint:gosec // A form has at most a thousand.
	return c.form, nil
}

// shrink ends a reconcile. A fleet of small resources would otherwise hold each object three times.
func (c *resourceCache) shrink(upToHosts int32) {
	if c.form != nil && c.hosts.Load() <= upToHosts {
		c.renderer.DropObjects()
		c.drift.DropObjects()
	}
}

func (c *resourceCache) wrote(outcome kube.Outcome, now time.Time) {
	if outcome.Done() {
		if c.written == nil {
			c.written = map[kube.Key]write{}
		}
		c.written[kube.KeyOf(outcome.Seen)] = write{outcome.Seen, now}
		c.drift.Applied(outcome.Step, outcome.Seen)
	}
}

// overlay adds the writes that the cache has yet to show, which would otherwise be sent again.
// It returns when to look again: an object that the cache lacks may have been deleted since.
func (c *resourceCache) overlay(live kube.Live, now time.Time) (recheck time.Duration) {
	for key, ours := range c.written {
		cached := live[key]
		if now.Sub(ours.at) > cacheCatchesUp ||
			cached != nil && !isOlder(cached.GetResourceVersion(), ours.object.GetResourceVersion()) {
			delete(c.written, key)
			continue
		}
		live[key], recheck = ours.object, cacheCatchesUp
	}
	if len(c.written) == 0 {
		// A map never gives its memory back.
		c.written = nil
	}
	return recheck
}

func isOlder(version, than string) bool {
	order, err := resourceversion.CompareResourceVersion(version, than)
	return err == nil && order < 0
}
