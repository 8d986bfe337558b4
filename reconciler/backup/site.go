package backup

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/reconciler/bucket"
	"github.com/gatehouse-operator/gatehouse/reconciler/clickhouse"
	"github.com/gatehouse-operator/gatehouse/reconciler/connect"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// site is an installation, with the way to its servers.
type site struct {
	*stored.Installation
	form   *normalized.Form
	live   kube.Live
	dialer *connect.Dialer
}

// installation returns nil if there is none of that name.
func (e Env) installation(ctx context.Context, namespace, name string) (*stored.Installation, error) {
	var found stored.Installation
	if err := e.Cached.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &found); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return &found, nil
}

// isOurs goes by the labels of an object's installation, which may be nil, so that one reconciler has all that is its.
func (e Env) isOurs(object client.Object, installation *stored.Installation) bool {
	if installation != nil {
		return e.Share.Has(installation.Namespace, installation.Labels)
	}
	return e.Share.Has(object.GetNamespace(), object.GetLabels())
}

func (e Env) visit(ctx context.Context, installation *stored.Installation) (*site, error) {
	form, err := installation.LastForm()
	if err != nil {
		return nil, fmt.Errorf("the installation %s: %w", installation.Name, err)
	}
	live, err := e.Children(ctx, client.ObjectKeyFromObject(installation))
	if err != nil {
		return nil, err
	}
	source := connect.Source{Cached: e.Cached, Uncached: e.API, Resolver: e.Resolver}
	dialer, err := source.Dialer(ctx, form, live)
	return &site{installation, form, live, dialer}, err
}

func (e Env) openBucket(ctx context.Context, namespace string, storage normalized.Storage) (bucket.Directory, error) {
	if storage.Secret == "" {
		return bucket.Open(storage.URL, bucket.Keys{})
	}
	var secret corev1.Secret
	if err := e.API.Get(ctx, client.ObjectKey{Namespace: namespace, Name: storage.Secret}, &secret); err != nil {
		return bucket.Directory{}, fmt.Errorf("reading the bucket's keys: %w", err)
	}
	bucketKeys, err := bucket.KeysIn(&secret)
	if err != nil {
		return bucket.Directory{}, err
	}
	return bucket.Open(storage.URL, bucketKeys)
}

func (s *site) pod(host string) *corev1.Pod {
	return kube.Get[*corev1.Pod](s.live, kube.PodName(host))
}

// shard returns its hosts.
func (s *site) shard(cluster string, index int) []normalized.Position {
	return slices.DeleteFunc(s.form.Hosts(), func(host normalized.Position) bool {
		return host.Cluster.Name != cluster || host.ShardIndex != index
	})
}

// hostError names a host.
type hostError struct {
	host string
	err  error
}

func (e hostError) Error() string {
	return e.host + ": " + connect.WithoutOwnPort(e.err)
}

func (e hostError) Unwrap() error {
	return e.err
}

var errNotReady = errors.New("its pod is not ready")

// on talks to the server of a host in some cluster.
func (s *site) on(host, cluster string, talk func(*clickhouse.Client) error) error {
	index := slices.IndexFunc(s.form.Clusters, func(own normalized.Cluster) bool { return own.Name == cluster })
	if index < 0 || !kube.IsReady(s.pod(host)) {
		return hostError{host, errNotReady}
	}
	server, _, err := s.dialer.ClickHouse(s.pod(host), &s.form.Clusters[index])
	if err == nil {
		defer server.Close()
		err = talk(server)
	}
	if err != nil {
		return hostError{host, err}
	}
	return nil
}

func (s *site) at(host normalized.Position, talk func(*clickhouse.Client) error) error {
	return s.on(host.Host.StatefulSet, host.Cluster.Name, talk)
}

// inspect fails unless a server has loaded its tables, and the files with the bucket's keys.
func (s *site) inspect(ctx context.Context, server *clickhouse.Client) (clickhouse.Status, error) {
	common := kube.Get[*corev1.ConfigMap](s.live, s.form.Common.ConfigMap)
	seen, err := server.Inspect(ctx, false)
	switch {
	case err != nil:
	case kube.MountsConfigMap(s.live, s.form.Common.ConfigMap):
		err = errors.New("some pod is too old to be given keys; restart the installation")
	case common == nil || seen.CommonMarker != common.Annotations[state.MarkerKey]:
		err = errors.New("it has yet to load its configuration")
	case seen.Loading > 0:
		err = errors.New("it is loading its tables")
	}
	return seen, err
}

// mostNames bounds each list in status.
const mostNames = 20

func firstOf(names []string) []string {
	if len(names) <= mostNames {
		return names
	}
	return append(names[:mostNames:mostNames], fmt.Sprintf("and %d more", len(names)-mostNames))
}
