// Package connect turns a resource's pod into a client of its server. It finds the credentials,
// the certificates to trust and the addresses.
package connect

import (
	"context"
	"errors"
	"net"
	"regexp"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/clickhouse"
	"github.com/gatehouse-operator/gatehouse/reconciler/keeper"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// Dialer reaches the servers of one resource. It does not change, and may be shared.
type Dialer struct {
	// Certificates are those that the form names or a pod mounts, by the name of their Secret.
	Certificates map[string]kube.Certificate

	form *normalized.Form
	// password is that of normalized.ReconcilerUser.
	password string
	// authorities are the PEM that each Trust refers to.
	authorities map[normalized.SecretKey][]byte
	resolver    *net.Resolver
}

// errNoEndpoint is the error for a pod that is missing, has no address, or has no port for the reconciler.
var errNoEndpoint = errors.New("the host has no server that can be asked")

func addressOf(pod *corev1.Pod) (string, error) {
	if pod == nil || pod.Status.PodIP == "" || state.EndpointOf(pod).Port == 0 {
		return "", errNoEndpoint
	}
	return joinHostPort(pod.Status.PodIP, state.EndpointOf(pod).Port), nil
}

var ownPort = regexp.MustCompile(`\S+:\d+->`)

// WithoutOwnPort returns the text of an error less what differs at every try, and would cost a write of status.
func WithoutOwnPort(err error) string {
	return ownPort.ReplaceAllString(err.Error(), "")
}

func joinHostPort(host string, port int32) string {
	return net.JoinHostPort(host, strconv.Itoa(int(port)))
}

// ClickHouse returns a client for the server in a pod, which the caller must close.
func (d *Dialer) ClickHouse(pod *corev1.Pod, cluster *normalized.Cluster) (*clickhouse.Client, *Handshake, error) {
	address, err := addressOf(pod)
	if err != nil {
		return nil, nil, err
	}
	handshake := &Handshake{}
	return clickhouse.New(address, d.password, d.podTLS(pod, cluster.ServerTrust, handshake)), handshake, nil
}

// Keeper returns the client port of the member in a pod.
func (d *Dialer) Keeper(pod *corev1.Pod, cluster *normalized.Cluster) (keeper.Member, *Handshake, error) {
	address, err := addressOf(pod)
	if err != nil {
		return keeper.Member{}, nil, err
	}
	handshake := &Handshake{}
	return keeper.Member{Address: address, TLS: d.podTLS(pod, cluster.KeeperTrust, handshake)}, handshake, nil
}

// RaftIsOpen reports whether a member listens to its peers.
func RaftIsOpen(ctx context.Context, pod *corev1.Pod, port int32) bool {
	connection, err := keeper.Member{Address: joinHostPort(pod.Status.PodIP, port)}.Dial(ctx)
	if err == nil {
		_ = connection.Close() // Nothing was written.
	}
	return err == nil
}

// RaftCertificate returns the fingerprint of the certificate that a member shows its peers, or "".
// Keeper loads that apart from the one for clients.
func (d *Dialer) RaftCertificate(ctx context.Context, pod *corev1.Pod, cluster *normalized.Cluster, port int32) string {
	handshake := &Handshake{}
	raft := keeper.Member{
		Address: joinHostPort(pod.Status.PodIP, port), TLS: d.podTLS(pod, cluster.KeeperTrust, handshake),
	}
	if connection, err := raft.Dial(ctx); err == nil {
		_ = connection.Close() // Nothing was written.
	}
	fingerprint, _ := handshake.Certificate()
	return fingerprint
}

// Ensemble opens a session with a cluster's Keeper, as its servers do.
func (d *Dialer) Ensemble(
	ctx context.Context, cluster *normalized.Cluster, nodes []normalized.ZooKeeperNode,
) (*keeper.Session, error) {
	var members []keeper.Member
	for _, node := range nodes {
		member := keeper.Member{Address: joinHostPort(d.resolve(ctx, node.Host), node.Port)}
		if ptr.Deref(node.Secure, false) {
			member.TLS = d.ensembleTLS(cluster, node.Host)
		}
		members = append(members, member)
	}
	return keeper.Open(ctx, members, cluster.ZooKeeper.Option("root"), cluster.ZooKeeper.Option("identity"))
}
