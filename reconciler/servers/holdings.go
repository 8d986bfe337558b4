package servers

import (
	"context"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/reconciler/clickhouse"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/probe"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// ListHoldings implements probe.Servers.
func (s Servers) ListHoldings(ctx context.Context, target probe.Target) (held clickhouse.Holdings, err error) {
	if s.Form.Engine == engine.Keeper {
		return s.listNodes(ctx, target)
	}
	err = s.withClient(ctx, slow, target, func(ctx context.Context, client *clickhouse.Client) (err error) {
		held, err = client.Holdings(ctx)
		return err
	})
	return held, err
}

// listNodes gives each tree of a Keeper's as a table would be.
func (s Servers) listNodes(ctx context.Context, target probe.Target) (held clickhouse.Holdings, err error) {
	ctx, cancel := context.WithTimeout(ctx, quick)
	defer cancel()
	member, _, err := s.Dialer.Keeper(target.Pod, target.Cluster)
	if err != nil {
		return held, err
	}
	roots, err := member.Roots(ctx)
	for _, root := range roots {
		held.Local = append(held.Local, clickhouse.LocalData{Kind: clickhouse.Unreplicated, Table: "/" + root})
	}
	return held, stable(err)
}

// Quiesce implements probe.Servers.
func (s Servers) Quiesce(
	ctx context.Context, target probe.Target, recorded state.Writers,
) (unrecorded state.Writers, err error) {
	err = s.withClient(ctx, slow, target, func(ctx context.Context, client *clickhouse.Client) error {
		others, err := client.Quiesce(ctx, writersOf(recorded))
		for _, writer := range others {
			unrecorded = append(unrecorded, state.Writer(writer))
		}
		return err
	})
	return unrecorded, err
}

// Resume implements probe.Servers.
func (s Servers) Resume(ctx context.Context, target probe.Target, paused state.Writers) error {
	return s.withClient(ctx, slow, target, func(ctx context.Context, client *clickhouse.Client) error {
		return client.Resume(ctx, writersOf(paused))
	})
}

func writersOf(stored state.Writers) []clickhouse.Writer {
	var writers []clickhouse.Writer
	for _, writer := range stored {
		writers = append(writers, clickhouse.Writer(writer))
	}
	return writers
}
