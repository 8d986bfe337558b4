package dataloss

import (
	"cmp"
	"slices"
	"time"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/reconciler/clickhouse"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/probe"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// question asks a host for its holdings, for the verdict on a subject.
type question func(host, subject *topology.Host) probe.Answer[clickhouse.Holdings]

// Check is one thing that the gate asks before it lets a host go.
type Check func(Gate, *topology.Host, question) Verdict

// Checks returns them in the order in which they are asked.
func Checks() []Check {
	return []Check{runningInserts, heldAlone, unconsentedSends}
}

// runningInserts comes first: a server lets an insert finish when it shuts down, and one that
// ends before the next question shows in that.
func runningInserts(g Gate, host *topology.Host, _ question) Verdict {
	if !g.HasStakes(host) || !host.CanBeAsked() || g.Form.Engine == engine.Keeper {
		return Verdict{Outcome: Safe}
	}
	answer := g.Ask.Inspect(host)
	server, known := answer.Value()
	switch {
	case !known:
		return Verdict{Silence: answer.Await(topology.Wait{Reason: topology.ForHoldings, Host: host.Name})}
	case server.ClickHouse.Inserts == 0:
		return Verdict{Outcome: Safe}
	case server.ClickHouse.OldestInsert > topology.Seconds(g.Form.Policy.ReadySeconds):
		return verdictOn([]Loss{{Kind: LongInsert, Table: "some table"}})
	}
	return verdictOn([]Loss{{Kind: Inserting, Table: "some table"}})
}

func unconsentedSends(g Gate, host *topology.Host, ask question) Verdict {
	if g.Consents(host.Name) || g.Form.Stop {
		return Verdict{Outcome: Safe}
	}
	return sends(g, host, ask)
}

// sends is asked whatever becomes of a removed host's disk. Rows that stay in the queue of a claim that is
// kept are missing from their table all the same.
func sends(g Gate, host *topology.Host, ask question) Verdict {
	if !host.IsRemoved() || !host.CanBeAsked() || g.Form.Engine == engine.Keeper {
		return Verdict{Outcome: Safe}
	}
	own, silence := holdingsOf(host, host, ask)
	if silence != nil {
		return Verdict{Silence: silence}
	}
	return verdictOn(slices.DeleteFunc(lossesOf(own, nil, 0), func(loss Loss) bool { return !loss.isInQueue() }))
}

// leastPatience is for how long a host stays drained for a survivor that does not fetch its rows.
const leastPatience = 30 * time.Second

func heldAlone(g Gate, host *topology.Host, ask question) Verdict {
	if !g.HasStakes(host) || (g.isUnused(host) && !host.CanBeAsked()) {
		return Verdict{Outcome: Safe}
	}
	own, silence := holdingsOf(host, host, ask)
	if silence != nil {
		return Verdict{Silence: silence}
	}
	own.Local = slices.DeleteFunc(slices.Clone(own.Local), func(data clickhouse.LocalData) bool {
		isPaused := func(writer state.Writer) bool { return writer.Database+"."+writer.Name == data.Table }
		return data.Kind == clickhouse.DetachedTable && slices.ContainsFunc(host.Paused, isPaused)
	})
	if g.isUnused(host) {
		// It has fetched all that it has in those.
		own.Replicated = nil
	}
	patience := max(leastPatience, topology.Seconds(host.Cluster.HostLifecycle.MaxLagSeconds))
	losses := lossesOf(own, nil, patience)
	if !slices.ContainsFunc(losses, Loss.mayBeOnSibling) {
		return verdictOn(losses)
	}

	// They are asked second, so that they must have come at least as far as the host had.
	var survivors []clickhouse.Holdings
	for _, sibling := range g.survivors(host) {
		held, wait := holdingsOf(sibling, host, ask)
		survivors, silence = append(survivors, held), cmp.Or(silence, wait)
	}
	losses = lossesOf(own, survivors, patience)
	if silence != nil && slices.ContainsFunc(losses, Loss.mayBeOnSibling) {
		return Verdict{Silence: silence}
	}
	return verdictOn(losses)
}

func verdictOn(losses []Loss) Verdict {
	if len(losses) == 0 {
		return Verdict{Outcome: Safe}
	}
	return Verdict{Outcome: WouldLose, Losses: losses}
}

func holdingsOf(host, subject *topology.Host, ask question) (clickhouse.Holdings, *topology.Wait) {
	wait := topology.Wait{Reason: topology.ForHoldings, Host: host.Name}
	if !host.Reachable {
		return clickhouse.Holdings{}, &wait
	}
	answer := ask(host, subject)
	held, _ := answer.Value()
	return held, answer.Await(wait)
}

// survivors returns the hosts that are to have the rows of a host's shard afterwards.
func (g Gate) survivors(host *topology.Host) []*topology.Host {
	if g.Form.Stop {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(host.Shard.Hosts), func(other *topology.Host) bool {
		losesDisk := g.Decided.Restarts[other].DeletesPod() && g.givesUpData(other)
		return other == host || losesDisk
	})
}
