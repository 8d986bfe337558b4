package servers

import (
	"context"

	"k8s.io/utils/ptr"

	"github.com/gatehouse-operator/gatehouse/reconciler/clickhouse"
	"github.com/gatehouse-operator/gatehouse/reconciler/keeper"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
)

func (v *visit) onKeeper(ctx context.Context) (err error) {
	target := v.task.Target
	member := keeper.Member{
		Address: address(target.Pod.Status.PodIP, render.LiveEndpoint(target.Pod).Port),
		TLS:     v.podTLS(target, target.Cluster.KeeperTrust, &v.presented),
	}
	switch v.task.Kind {
	case plan.Inspect:
		if v.server, err = member.Inspect(ctx); err == nil && v.task.RaftPort != 0 {
			v.inspectRaftPort(ctx)
		}
	case plan.ReadMembers:
		v.result.Members, err = member.Members(ctx)
	case plan.Yield:
		err = member.Yield(ctx)
	default:
		err = unknownTask(v.task)
	}
	return err
}

// inspectRaftPort looks at the certificate that peers get, which Keeper loads apart from that for clients.
func (v *visit) inspectRaftPort(ctx context.Context) {
	target, seen := v.task.Target, &presented{}
	port := keeper.Member{Address: address(target.Pod.Status.PodIP, v.task.RaftPort), TLS: v.podTLS(target, target.Cluster.KeeperTrust, seen)}
	if connection, err := port.Dial(ctx); err == nil {
		_ = connection.Close()
	}
	if fingerprint, _ := seen.get(); fingerprint != "" && fingerprint != v.Certificates[render.MountedCertificate(target.Pod)].Fingerprint {
		v.presented.set(fingerprint, false)
	}
}

// session connects to the Keeper of the task's cluster, as its servers do.
func (v *visit) session(ctx context.Context) (*keeper.Session, error) {
	cluster := v.task.Target.Cluster
	var members []keeper.Member
	for _, node := range v.Ensembles.Of(cluster) {
		member := keeper.Member{Address: address(v.resolve(ctx, node.Host), node.Port)}
		if ptr.Deref(node.Secure, false) {
			member.TLS = v.ensembleTLS(cluster, node.Host)
		}
		members = append(members, member)
	}
	session, err := keeper.Open(ctx, members, cluster.ZooKeeper.Option("root"), cluster.ZooKeeper.Option("identity"))
	if err == nil {
		v.closers = append(v.closers, session.Close)
	}
	return session, err
}

func (v *visit) createRoot(ctx context.Context) error {
	session, err := v.session(ctx)
	if err != nil {
		return err
	}
	return session.CreateRoot()
}

func (v *visit) eraser() clickhouse.Eraser {
	var session *keeper.Session
	return func(ctx context.Context, replica plan.Replica) (err error) {
		if session == nil {
			if session, err = v.session(ctx); err != nil {
				return err
			}
		}
		return session.EraseReplica(replica)
	}
}
