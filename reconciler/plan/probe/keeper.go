package probe

import (
	"context"
	"fmt"
	"time"

	"github.com/gatehouse-operator/gatehouse/reconciler/keeper"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
)

// repeatAfter is how long an order to a Keeper stands, which it may have declined.
const repeatAfter = 10 * time.Second

// ReadMembers returns those that a leader has committed.
func (a *Asker) ReadMembers(leader *topology.Host) Answer[[]keeper.Peer] {
	return fetch(a, call[[]keeper.Peer]{
		Key: keyOf(ReadMembers, leader), occasion: leader.ServerRun, cache: &a.session.Cache.members,
		do: func(ctx context.Context, servers Servers) ([]keeper.Peer, error) {
			return servers.ReadMembers(ctx, targetOf(leader))
		},
	})
}

// TransferLeadership is done once for each run of a leader.
func (a *Asker) TransferLeadership(leader *topology.Host) Answer[Done] {
	key := keyOf(TransferLeadership, leader)
	return a.ensureDone(key, leader.ServerRun, func(ctx context.Context, servers Servers) error {
		return servers.TransferLeadership(ctx, targetOf(leader))
	})
}

// InsistOnTransfer is for a leader that cannot be removed until it has handed over.
func (a *Asker) InsistOnTransfer(leader *topology.Host) {
	key := Key{Kind: TransferLeadership, Pod: leader.Pod.Name, Detail: "again"}
	repeat(a, order(a.session.Cache, key, leader.ServerRun,
		func(ctx context.Context, servers Servers) error {
			return servers.TransferLeadership(ctx, targetOf(leader))
		}))
}

// TakeSnapshot reports whether a leader has taken one since it was first asked to for an occasion.
func (a *Asker) TakeSnapshot(leader *topology.Host, occasion string) Answer[bool] {
	first := call[int64]{
		Key: keyOf(TakeSnapshot, leader), occasion: fmt.Sprint(leader.ServerRun, " ", occasion), isOrder: true,
		cache: &a.session.Cache.indexes,
		do: func(ctx context.Context, servers Servers) (int64, error) {
			return servers.TakeSnapshot(ctx, targetOf(leader))
		},
	}
	asked := ensure(a, first)
	server, _ := a.Inspect(leader).Value()
	taken := server.Keeper.Log != nil && server.Keeper.Log.Snapshot >= asked.value
	if asked.IsKnown() && !taken && a.alarm.Due(asked.At.Add(repeatAfter)) {
		again := first
		again.Detail = "again"
		repeat(a, again)
	}
	return Answer[bool]{state: asked.state, value: taken, Err: asked.Err, At: asked.At}
}

// ForceRecovery is done once for each run of a member and each recovery.
func (a *Asker) ForceRecovery(member *topology.Host, recovery int64) Answer[Done] {
	return a.ensureDone(keyOf(ForceRecovery, member), fmt.Sprint(member.ServerRun, " ", recovery),
		func(ctx context.Context, servers Servers) error { return servers.ForceRecovery(ctx, targetOf(member)) })
}

func repeat[T any](a *Asker, c call[T]) {
	if last := c.last(); last.IsPending() || a.alarm.Due(last.At.Add(repeatAfter)) {
		fetch(a, c)
	}
}
