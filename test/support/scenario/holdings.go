package scenario

import (
	"context"
	"slices"
	"strings"

	"github.com/gatehouse-operator/gatehouse/reconciler/clickhouse"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/probe"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

func (s servers) ListHoldings(_ context.Context, target probe.Target) (clickhouse.Holdings, error) {
	server, err := s.reach(probe.ListHoldings, target, "")
	held := clickhouse.Holdings{Local: slices.Clone(server.Local)}
	for _, path := range server.Tables {
		table := clickhouse.ReplicatedTable{
			Table: "shop." + strings.TrimPrefix(path, "/"), Path: path, Replica: kube.HostOf(target.Pod), Rows: 100,
			ReadOnly: server.Status.ReadOnly > 0,
		}
		for name, other := range s.servers {
			if slices.Contains(other.Tables, path) {
				table.Replicas = append(table.Replicas, name)
			}
		}
		if server.Status.Fetches > 0 {
			table.Awaits = slices.DeleteFunc(slices.Clone(table.Replicas), func(name string) bool {
				return name == table.Replica
			})
		}
		if server.Replica != nil {
			server.Replica(&table)
		}
		held.Replicated = append(held.Replicated, table)
	}
	return held, err
}

func (s servers) Quiesce(_ context.Context, target probe.Target, recorded state.Writers) (state.Writers, error) {
	server, err := s.reach(probe.Quiesce, target, "")
	isRecorded := func(writer state.Writer) bool { return slices.Contains(recorded, writer) }
	if others := slices.DeleteFunc(slices.Clone(server.Writers), isRecorded); len(others) > 0 {
		return others, nil
	}
	server.Paused = server.Writers
	return nil, err
}

func (s servers) Resume(_ context.Context, target probe.Target, paused state.Writers) error {
	server, err := s.reach(probe.Resume, target, "")
	server.Paused = slices.DeleteFunc(slices.Clone(server.Paused), func(writer state.Writer) bool {
		return slices.Contains(paused, writer)
	})
	return err
}
