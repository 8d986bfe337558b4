package simulation_test

import (
	"cmp"
	"context"
	"slices"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan"
	"github.com/gatehouse-operator/gatehouse/reconciler/servers"
)

func (w *world) perform(_ context.Context, _ *servers.Access, tasks []plan.Task, known plan.Knowledge) {
	reach := func(target plan.Target) *process {
		if p := w.processes[target.Pod.Name]; p != nil && p.runs && p.object().UID == target.Pod.UID && !w.now.Before(p.silentUntil) {
			return p
		}
		return nil
	}
	for _, task := range tasks {
		var peers []*process
		for _, peer := range task.Peers {
			peers = append(peers, reach(peer))
		}
		server, result := plan.Server{Err: "no answer"}, plan.Result{Err: "no answer"}
		switch p := reach(task.Target); {
		case w.operator.dead, p == nil, task.Kind != plan.Announce && slices.Contains(peers, nil):
		case w.spec.engine == engine.Keeper:
			server, result = w.askKeeper(task, p)
		default:
			server, result = w.askClickHouse(task, p, slices.DeleteFunc(peers, func(peer *process) bool { return peer == nil }))
		}
		if task.Kind != plan.Inspect && task.Kind != plan.ReadMembers {
			order := string(task.Kind) + " on " + task.Target.Pod.Name
			w.tell("  %s: %s", order, cmp.Or(result.Err, "done"))
			w.mayDie(order)
		}
		known.Learn(task, server, result, w.now)
	}
}
