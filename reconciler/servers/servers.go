// Package servers carries out a plan's requests on ClickHouse and Keeper, and its questions to the API
// server. Each request is bounded in time. One that needs longer goes on in the next reconcile.
package servers

import (
	"context"
	"errors"
	"net"
	"time"

	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/clickhouse"
	"github.com/gatehouse-operator/gatehouse/reconciler/connect"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/probe"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
)

const (
	// quick bounds a request that asks or changes little, and slow one that goes through all tables.
	quick = 5 * time.Second
	slow  = 30 * time.Second
)

// Servers implements probe.Servers for one resource.
type Servers struct {
	Form      *normalized.Form
	Dialer    *connect.Dialer
	Ensembles render.Ensembles
	// API must have no cache.
	API  client.Client
	Pods corev1client.PodsGetter
}

// Inspect implements probe.Servers.
func (s Servers) Inspect(ctx context.Context, target probe.Target, inspection probe.Inspection) (probe.Server, error) {
	inspect := s.inspectClickHouse
	if s.Form.Engine == engine.Keeper {
		inspect = s.inspectKeeper
	}
	return inspect(ctx, target, inspection)
}

// withCertificate adds to what a server said, or to its failure, which certificate it showed.
func withCertificate(server probe.Server, handshake *connect.Handshake, err error) (probe.Server, error) {
	fingerprint, refused := handshake.Certificate()
	if err != nil && refused {
		return probe.Server{}, &probe.UntrustedError{Certificate: fingerprint, Err: stable(err)}
	}
	server.Certificate = fingerprint
	return server, stable(err)
}

var errTimeout = errors.New("it did not answer in time")

// stable takes out of an error, which may be nil, what differs at every try and would cost a write of status.
func stable(err error) error {
	if err == nil {
		return nil
	}
	if unflushed, is := errors.AsType[*clickhouse.UnflushedError](err); is {
		return &clickhouse.UnflushedError{Table: unflushed.Table, Err: stable(unflushed.Err)}
	}
	if network, is := errors.AsType[net.Error](err); is && network.Timeout() {
		return errTimeout
	}
	if text := connect.WithoutOwnPort(err); text != err.Error() {
		return errors.New(text)
	}
	return err
}
