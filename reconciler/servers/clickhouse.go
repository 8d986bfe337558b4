package servers

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/gatehouse-operator/gatehouse/reconciler/clickhouse"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/probe"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// withClients calls a function with a client for each of some servers, in their order.
func (s Servers) withClients(
	ctx context.Context, limit time.Duration, targets []probe.Target,
	use func(context.Context, []*clickhouse.Client) error,
) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var clients []*clickhouse.Client
	for _, target := range targets {
		client, _, err := s.Dialer.ClickHouse(target.Pod, target.Cluster)
		if err != nil {
			return err
		}
		defer client.Close()
		clients = append(clients, client)
	}
	return stable(use(ctx, clients))
}

func (s Servers) withClient(
	ctx context.Context, limit time.Duration, target probe.Target, use func(context.Context, *clickhouse.Client) error,
) error {
	return s.withClients(ctx, limit, []probe.Target{target},
		func(ctx context.Context, clients []*clickhouse.Client) error {
			return use(ctx, clients[0])
		})
}

func (s Servers) inspectClickHouse(
	ctx context.Context, target probe.Target, inspection probe.Inspection,
) (probe.Server, error) {
	ctx, cancel := context.WithTimeout(ctx, quick)
	defer cancel()
	client, handshake, err := s.Dialer.ClickHouse(target.Pod, target.Cluster)
	if err != nil {
		return probe.Server{}, err
	}
	defer client.Close()
	status, err := client.Inspect(ctx, inspection.Reload)
	return withCertificate(probe.Server{ClickHouse: status}, handshake, err)
}

// DateAccessStorage implements probe.Servers.
func (s Servers) DateAccessStorage(ctx context.Context, target probe.Target, root string) (created int64, err error) {
	err = s.withClient(ctx, quick, target, func(ctx context.Context, client *clickhouse.Client) (err error) {
		created, err = client.DateAccessStorage(ctx, root)
		return err
	})
	return created, err
}

// IsListedInKeeper implements probe.Servers.
func (s Servers) IsListedInKeeper(
	ctx context.Context, target probe.Target, peers []probe.Target,
) (listed bool, err error) {
	all := slices.Concat([]probe.Target{target}, peers)
	err = s.withClients(ctx, quick, all, func(ctx context.Context, clients []*clickhouse.Client) (err error) {
		for _, peer := range clients[1:] {
			listed, err = clients[0].IsListedBy(ctx, peer)
			if listed || err != nil {
				break
			}
		}
		return err
	})
	return listed, err
}

// CopySchema implements probe.Servers.
func (s Servers) CopySchema(
	ctx context.Context, target probe.Target, copying probe.Copying,
) (changed bool, err error) {
	all := slices.Concat([]probe.Target{target}, copying.Sources, copying.OtherShards)
	err = s.withClients(ctx, slow, all, func(ctx context.Context, clients []*clickhouse.Client) (err error) {
		changed, err = clickhouse.Copy{
			Target:      clients[0],
			Sources:     clients[1 : 1+len(copying.Sources)],
			OtherShards: clients[1+len(copying.Sources):],
			Part:        copying.Part,
			DropLost:    copying.DropLost,
			Ensemble:    s.ensembleOf(target.Cluster),
			Step:        copying.Step,
			Began:       copying.Began,
			Reached:     copying.Reached,
		}.Run(ctx)
		return err
	})
	return changed, err
}

// RestoreReplicas implements probe.Servers.
func (s Servers) RestoreReplicas(ctx context.Context, targets []probe.Target) (done bool, err error) {
	err = s.withClients(ctx, slow, targets, func(ctx context.Context, clients []*clickhouse.Client) (err error) {
		hosts := map[string]*clickhouse.Client{}
		for i, target := range targets {
			hosts[kube.HostOf(target.Pod)] = clients[i]
		}
		done, err = clickhouse.RestoreReplicas(ctx, hosts)
		return err
	})
	return done, err
}

// FlushPeerDNS implements probe.Servers. It waits for DNS first, or the peers would look up the old address again.
func (s Servers) FlushPeerDNS(ctx context.Context, target probe.Target, peers []probe.Target) error {
	return s.withClients(ctx, quick, peers, func(ctx context.Context, clients []*clickhouse.Client) error {
		if s.Dialer.IsStaleInDNS(ctx, target.Pod) {
			return fmt.Errorf("DNS does not lead %s to its pod yet", target.Pod.Spec.Subdomain)
		}
		var flushes sync.WaitGroup
		for _, peer := range clients {
			// A peer that misses this refreshes its addresses by itself, and its own health is checked elsewhere.
			flushes.Go(func() { _ = peer.FlushDNS(ctx) })
		}
		flushes.Wait()
		return nil
	})
}

// StopListening implements probe.Servers.
func (s Servers) StopListening(ctx context.Context, target probe.Target) error {
	return s.withClient(ctx, quick, target, func(ctx context.Context, client *clickhouse.Client) error {
		return client.Listen(ctx, false)
	})
}

// StartListening implements probe.Servers.
func (s Servers) StartListening(ctx context.Context, target probe.Target) error {
	return s.withClient(ctx, quick, target, func(ctx context.Context, client *clickhouse.Client) error {
		return client.Listen(ctx, true)
	})
}

// ListReplicas implements probe.Servers.
func (s Servers) ListReplicas(ctx context.Context, target probe.Target) (replicas []state.Replica, err error) {
	err = s.withClient(ctx, quick, target, func(ctx context.Context, client *clickhouse.Client) error {
		own, err := client.Replicas(ctx)
		for _, replica := range own {
			replicas = append(replicas, state.Replica(replica))
		}
		return err
	})
	return replicas, err
}

// DropReplicas implements probe.Servers.
func (s Servers) DropReplicas(ctx context.Context, target probe.Target, removal state.Removal) error {
	var replicas []clickhouse.Replica
	for _, replica := range removal.Replicas {
		replicas = append(replicas, clickhouse.Replica(replica))
	}
	var guessed *clickhouse.Identity
	if removal.Guess {
		guessed = &clickhouse.Identity{Cluster: removal.Cluster, Shard: removal.Shard, Replica: removal.Replica}
	}
	return s.withClient(ctx, slow, target, func(ctx context.Context, client *clickhouse.Client) error {
		return client.DropReplicas(ctx, replicas, guessed, s.ensembleOf(target.Cluster))
	})
}

// DropOwnReplicas implements probe.Servers.
func (s Servers) DropOwnReplicas(ctx context.Context, target probe.Target) error {
	return s.withClient(ctx, slow, target, func(ctx context.Context, client *clickhouse.Client) error {
		return client.DropOwnReplicas(ctx)
	})
}

// RunHook implements probe.Servers. A hook cannot go on in the next reconcile, so it has the resource's timeout.
func (s Servers) RunHook(ctx context.Context, target probe.Target, queries []string) error {
	limit := time.Duration(s.Form.Policy.ReadySeconds) * time.Second
	return s.withClient(ctx, limit, target, func(ctx context.Context, client *clickhouse.Client) error {
		return client.RunHook(ctx, queries)
	})
}
