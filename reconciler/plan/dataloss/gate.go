package dataloss

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/reconciler/clickhouse"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/lifecycle"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/probe"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// Gate judges whether a host's pod may go, where some of its data would go with it.
type Gate struct {
	probe.Round

	Decided lifecycle.Decisions
}

// Outcome is the kind of a verdict. Only Safe goes on by itself.
type Outcome int

// The outcomes.
const (
	Unknown Outcome = iota
	Safe
	WouldLose
)

// Verdict is what the gate has found out about one host.
type Verdict struct {
	Outcome Outcome
	// Losses are there with WouldLose, and Silence says whose answer is missing with Unknown.
	Losses  []Loss
	Silence *topology.Wait
}

// IsLasting reports whether the host would lose something however long it stayed drained.
func (v Verdict) IsLasting() bool {
	return slices.ContainsFunc(v.Losses, Loss.isLasting)
}

// Preview is for a host that is in use, and holds it only for what a drain would not mend.
func (g Gate) Preview(host *topology.Host) *topology.Wait {
	verdict := g.judge(host, g.Ask.PreviewHoldings)
	if verdict.Outcome == WouldLose && !verdict.IsLasting() {
		return nil
	}
	verdict.Losses = slices.DeleteFunc(verdict.Losses, func(loss Loss) bool { return !loss.isLasting() })
	return g.Hold(host, verdict)
}

// Judge is for a host whose writes have stopped.
func (g Gate) Judge(host *topology.Host) Verdict {
	if !g.HasStakes(host) || !host.CanBeAsked() || g.Form.Engine == engine.Keeper {
		return g.judge(host, g.Ask.ListHoldings)
	}
	// A server lets an insert finish when it shuts down. One that ends before the next question shows in that.
	answer := g.Ask.Inspect(host)
	server, known := answer.Value()
	switch {
	case !known:
		return Verdict{Silence: answer.Await(topology.Wait{Reason: topology.ForHoldings, Host: host.Name})}
	case server.ClickHouse.Inserts > 0:
		return verdictOn([]Loss{{Kind: Inserting, Table: "some table"}})
	}
	return g.judge(host, g.Ask.ListHoldings)
}

// JudgeSends goes only by what a host's Distributed tables have yet to pass on, whatever becomes of its disk.
func (g Gate) JudgeSends(host *topology.Host) Verdict {
	own, silence := holdingsOf(host, host, g.Ask.ListHoldings)
	if silence != nil {
		return Verdict{Silence: silence}
	}
	return verdictOn(slices.DeleteFunc(lossesOf(own, nil), func(loss Loss) bool { return loss.Kind != Unsent }))
}

// question asks a host for its holdings, for the verdict on a subject.
type question func(host, subject *topology.Host) probe.Answer[clickhouse.Holdings]

func (g Gate) judge(host *topology.Host, ask question) Verdict {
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
	losses := lossesOf(own, nil)
	if !slices.ContainsFunc(losses, Loss.mayBeOnSibling) {
		return verdictOn(losses)
	}

	// They are asked second, so that they must have come at least as far as the host had.
	var survivors []clickhouse.Holdings
	for _, sibling := range g.survivors(host) {
		held, wait := holdingsOf(sibling, host, ask)
		survivors, silence = append(survivors, held), cmp.Or(silence, wait)
	}
	losses = lossesOf(own, survivors)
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
		losesDisk := g.Decided.Restarts[other].DeletesPod() && g.GivesUpData(other)
		return other == host || losesDisk
	})
}

// answerTakes is how long a verdict may be unknown before that is a problem.
const answerTakes = 30 * time.Second

// Hold returns nil for a safe verdict, and otherwise the wait that tells of it.
func (g Gate) Hold(host *topology.Host, verdict Verdict) *topology.Wait {
	if verdict.Outcome == Safe {
		return nil
	}
	g.Alarm.Poll(g.TaskStart)
	since := g.TaskStart
	if host.Drain.Began().After(since) {
		since = host.Drain.Began()
	}
	if verdict.Outcome == Unknown {
		wait := verdict.Silence.By(topology.GuardDataLoss)
		if wait.IsPending() || !g.Alarm.Due(since.Add(answerTakes)) {
			return wait
		}
		return wait.Stalls(status.DataAtRisk, "%s could lose rows, since %s cannot be asked what it holds; %s",
			g.act(host), wait.Host, g.waysOut(host, g.orRetain(host, "mend that")))
	}
	wait := &topology.Wait{Guard: topology.GuardDataLoss, Reason: topology.ForCopies, Detail: tablesOf(verdict.Losses)}
	if !slices.ContainsFunc(verdict.Losses, Loss.needsUser) && !g.Alarm.TimedOut(since) {
		return wait
	}
	remedy := "mend that"
	if verdict.IsLasting() {
		remedy = g.orRetain(host, "move or drop them")
	}
	return wait.Stalls(status.DataAtRisk, "%s would lose %s; %s",
		g.act(host), describe(verdict.Losses), g.waysOut(host, remedy))
}

func (g Gate) act(host *topology.Host) string {
	switch {
	case host.IsRemoved():
		return "removing " + host.Name
	case !g.IsEphemeral(host):
		return "taking a claim from " + host.Name
	case g.Form.Stop:
		return "stopping " + host.Name + ", whose data is on no claim,"
	}
	return "restarting " + host.Name + ", whose data is on no claim,"
}

func (g Gate) orRetain(host *topology.Host, remedy string) string {
	if len(g.doomedClaims(host)) == 0 {
		return remedy
	}
	return remedy + ", set reclaimPolicy: Retain"
}

func (g Gate) waysOut(host *topology.Host, remedy string) string {
	return remedy + " or undo the edit, or else " + HowToConsent(g.Form, host.Name)
}

// HowToConsent says how the user agrees to the loss of a host's data.
func HowToConsent(form *normalized.Form, host string) string {
	named := sets.New(form.Policy.AllowDataLoss...)
	isThere := named.Has(host) || slices.Contains(form.Policy.SpentConsent, host)
	advice := "accept the loss with the annotation " + keys.AllowDataLoss + ": " +
		strings.Join(sets.List(named.Insert(host)), ",")
	if isThere {
		return advice + " (first take that host out of it, since the entry is from before)"
	}
	return advice
}
