package servers

import (
	"context"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/clickhouse"
	"github.com/gatehouse-operator/gatehouse/reconciler/keeper"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/probe"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
)

func (s Servers) inspectKeeper(
	ctx context.Context, target probe.Target, inspection probe.Inspection,
) (probe.Server, error) {
	ctx, cancel := context.WithTimeout(ctx, quick)
	defer cancel()
	member, handshake, err := s.Dialer.Keeper(target.Pod, target.Cluster)
	if err != nil {
		return probe.Server{}, err
	}
	status, err := member.Inspect(ctx)
	server, err := withCertificate(probe.Server{Keeper: status}, handshake, err)
	if err != nil || inspection.RaftPort == 0 {
		return server, err
	}
	// It has loaded the mounted certificate only if both its ports show that.
	toPeers := s.Dialer.RaftCertificate(ctx, target.Pod, target.Cluster, inspection.RaftPort)
	if toPeers != "" && toPeers != s.Dialer.Certificates[render.MountedCertificate(target.Pod)].Fingerprint {
		server.Certificate = toPeers
	}
	return server, nil
}

// ReadMembers implements probe.Servers.
func (s Servers) ReadMembers(ctx context.Context, target probe.Target) ([]int, error) {
	ctx, cancel := context.WithTimeout(ctx, quick)
	defer cancel()
	member, _, err := s.Dialer.Keeper(target.Pod, target.Cluster)
	if err != nil {
		return nil, err
	}
	ids, err := member.Members(ctx)
	return ids, stable(err)
}

// TransferLeadership implements probe.Servers.
func (s Servers) TransferLeadership(ctx context.Context, target probe.Target) error {
	ctx, cancel := context.WithTimeout(ctx, quick)
	defer cancel()
	member, _, err := s.Dialer.Keeper(target.Pod, target.Cluster)
	if err != nil {
		return err
	}
	return stable(member.TransferLeadership(ctx))
}

// CreateRoot implements probe.Servers.
func (s Servers) CreateRoot(ctx context.Context, cluster *normalized.Cluster) error {
	ctx, cancel := context.WithTimeout(ctx, quick)
	defer cancel()
	session, err := s.Dialer.Ensemble(ctx, cluster, s.Ensembles.Of(cluster))
	if err != nil {
		return stable(err)
	}
	defer session.Close()
	return stable(session.CreateRoot())
}

// eraser removes replicas from Keeper itself, for a server that is too old to. It connects only if it is used.
type eraser struct {
	servers Servers
	cluster *normalized.Cluster
	session *keeper.Session
}

func (e *eraser) erase(ctx context.Context, replica clickhouse.Replica) error {
	if e.session == nil {
		session, err := e.servers.Dialer.Ensemble(ctx, e.cluster, e.servers.Ensembles.Of(e.cluster))
		if err != nil {
			return err
		}
		e.session = session
	}
	return e.session.EraseReplica(replica.Path, replica.Name)
}

func (e *eraser) close() {
	if e.session != nil {
		e.session.Close()
	}
}
