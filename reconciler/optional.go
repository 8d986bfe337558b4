package reconciler

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// optionalKind is a kind of child whose CRD may be absent. It is watched from when that is there.
type optionalKind struct {
	kind  childKind
	api   client.Reader
	watch func(context.Context, childKind) error

	mutex   sync.Mutex
	watched atomic.Bool
}

func (o *optionalKind) isWatched() bool {
	return o.watched.Load()
}

// require starts the watch if the kind can be listed in the first of some namespaces, or in all.
func (o *optionalKind) require(ctx context.Context, namespaces []string) error {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.isWatched() {
		return nil
	}
	options := client.ListOptions{Limit: 1}
	if len(namespaces) > 0 {
		options.Namespace = namespaces[0]
	}
	// A cache would wait for ever.
	err := o.api.List(ctx, o.kind.emptyList(), &options)
	if meta.IsNoMatchError(err) || apierrors.IsNotFound(err) {
		return errors.New("its CRDs are not installed")
	} else if err == nil {
		err = o.watch(ctx, o.kind)
	}
	o.watched.Store(err == nil)
	return err
}
