package installation

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/connect"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/metrics"
)

func (r *Reconciler) metricsKey(name client.ObjectKey) metrics.Key {
	return metrics.Key{Engine: r.Engine, Namespace: name.Namespace, Name: name.Name}
}

// noteServers lets the servers be scraped.
func (r *run) noteServers(dialer *connect.Dialer, live kube.Live) {
	r.seen.Dialer, r.seen.Pods = dialer, map[string]*corev1.Pod{}
	for key, object := range live {
		if pod, isPod := object.(*corev1.Pod); isPod {
			r.seen.Pods[key.Name] = pod
		}
	}
}

// watchOnly keeps the metrics of a resource coming although nothing of it may be changed.
func (r *run) watchOnly(ctx context.Context, form *normalized.Form) error {
	live, err := r.Cached.Children(ctx, r.key())
	if err != nil {
		return err
	}
	dialer, err := r.cache.dialers.Dialer(ctx, form, live)
	if err == nil {
		r.noteServers(dialer, live)
	}
	return err
}
