package reconciler

import (
	"context"
	"sync"
	"time"
	"unique"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/gatehouse-operator/gatehouse/api/altinity"
	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
)

// ownerIndex finds children by their label, since pods and claims have no reference to the resource.
const ownerIndex = "owner"

// childCache holds only what has the engine's label, in the namespaces of the reconciler's share.
// It hands out the informers' own objects, of which a List would copy thousands at each event.
type childCache struct {
	cache.Cache

	engine engine.Engine
	mutex  sync.RWMutex
	// informers are by kind. There is one for each namespace that is watched.
	informers map[string][]toolscache.SharedIndexInformer
}

func newChildCache(mgr manager.Manager, e engine.Engine, options Options) (*childCache, error) {
	watched, selector, err := options.Share.Namespaces(options.Tenancy.Watched)
	if err != nil {
		return nil, err
	}
	children := &childCache{engine: e, informers: map[string][]toolscache.SharedIndexInformer{}}
	children.Cache, err = cache.New(mgr.GetConfig(), cache.Options{
		Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), HTTPClient: mgr.GetHTTPClient(),
		DefaultNamespaces: namespaces(watched), DefaultFieldSelector: selector,
		DefaultLabelSelector: labels.SelectorFromSet(labels.Set{e.Label(engine.LabelApp): engine.App}),
		DefaultTransform:     trimChild, NewInformer: children.newInformer,
	})
	return children, err
}

func (c *childCache) newInformer(
	source toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, _ toolscache.Indexers,
) toolscache.SharedIndexInformer {
	informer := toolscache.NewSharedIndexInformer(source, kind, resync, toolscache.Indexers{
		ownerIndex: func(child any) ([]string, error) {
			return []string{ownerOf(c.engine, child.(client.Object)).String()}, nil
		},
	})
	c.mutex.Lock()
	defer c.mutex.Unlock()
	name := kube.KeyOf(kind.(client.Object)).Kind
	c.informers[name] = append(c.informers[name], informer)
	return informer
}

// ownerOf returns the resource that a child's label names. The name is empty if there is no such label.
func ownerOf(e engine.Engine, child client.Object) client.ObjectKey {
	return client.ObjectKey{Namespace: child.GetNamespace(), Name: child.GetLabels()[e.NameLabel()]}
}

// addChildren implements view.addChildren.
func (c *childCache) addChildren(ctx context.Context, into kube.Live, resource client.ObjectKey, kind childKind) error {
	c.mutex.RLock()
	informers := c.informers[kube.KeyOf(kind.object).Kind]
	c.mutex.RUnlock()
	for _, informer := range informers {
		if !informer.HasSynced() && !toolscache.WaitForCacheSync(ctx.Done(), informer.HasSynced) {
			return ctx.Err()
		}
		children, err := informer.GetIndexer().ByIndex(ownerIndex, resource.String())
		if err != nil {
			return err
		}
		for _, child := range children {
			into.Add(child.(client.Object))
		}
	}
	return nil
}

// trimChild makes an object take less memory.
func trimChild(object any) (any, error) {
	child, isObject := object.(client.Object)
	if !isObject {
		return object, nil
	}
	// The fields of other managers matter only while a takeover has yet to write the whole list back.
	if _, wrote := altinity.LastWrite(child); !wrote {
		var ours []metav1.ManagedFieldsEntry
		for _, entry := range child.GetManagedFields() {
			if entry.Manager == kube.FieldManager {
				ours = append(ours, entry)
			}
		}
		child.SetManagedFields(ours)
	}
	child.SetLabels(interned(child.GetLabels()))
	child.SetAnnotations(interned(child.GetAnnotations()))
	if configMap, isConfigMap := child.(*corev1.ConfigMap); isConfigMap {
		configMap.Data = interned(configMap.Data)
	}
	owners := child.GetOwnerReferences()
	for i, owner := range owners {
		owners[i].APIVersion, owners[i].Kind = unique.Make(owner.APIVersion).Value(), unique.Make(owner.Kind).Value()
		owners[i].UID = unique.Make(owner.UID).Value()
	}
	// The decoder leaves room to grow in every list, and a copy has none.
	return child.DeepCopyObject(), nil
}

// interned shares the texts that most objects have in common, such as the keys of labels and the stock files.
// That works among those which arrive between two garbage collections, as a whole fleet does at the start.
func interned(texts map[string]string) map[string]string {
	if len(texts) == 0 {
		return texts
	}
	shared := make(map[string]string, len(texts))
	for key, text := range texts {
		shared[unique.Make(key).Value()] = unique.Make(text).Value()
	}
	return shared
}
