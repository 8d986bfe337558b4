package traffic

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/reconciler/clickhouse"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/dataloss"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/probe"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// flushFailsFor is how long a Buffer may refuse to be flushed before that is a problem.
const flushFailsFor = 30 * time.Second

// Quiesce stops what writes to a host with no query behind it, and has it store the rows that it has in memory.
// It returns the writers that the pod must record. A server that does not answer is given up on, as in a drain.
func Quiesce(round probe.Round, host *topology.Host) (state.Writers, *topology.Wait) {
	if !host.CanBeAsked() {
		return host.Paused, nil
	}
	answer := round.Ask.Quiesce(host)
	flushed := topology.Wait{Guard: topology.GuardDrain, Reason: topology.ForFlush}
	wait := answer.Await(flushed)
	if unrecorded, _ := answer.Value(); len(unrecorded) > 0 {
		return slices.Concat(host.Paused, unrecorded), &flushed
	}
	if answer.Err == nil {
		return host.Paused, wait
	}

	since := cmp.Or(host.Drain.Began(), round.TaskStart)
	round.Alarm.Poll(since)
	_, unflushed := errors.AsType[*clickhouse.UnflushedError](answer.Err)
	_, refused := errors.AsType[*clickhouse.Error](answer.Err)
	hasRows := unflushed && refused
	switch {
	case hasRows && round.Consents(host.Name), !hasRows && round.Alarm.Due(deadline(host, since)):
		return host.Paused, nil
	case hasRows && round.Alarm.Due(since.Add(flushFailsFor)):
		wait = wait.Stalls(status.DataAtRisk, "%s would lose rows if it went down, since %s; mend that, or %s",
			host.Name, answer.Err, dataloss.HowToConsent(round.Form, host.Name))
	}
	return host.Paused, wait
}

// resumeWriters undoes Quiesce for a pod that stays after all.
func resumeWriters(round probe.Round, host *topology.Host) (state.Writers, *topology.Wait) {
	wait := round.Ask.Resume(host).Await(topology.Wait{Reason: topology.ForWriters, Since: round.TaskStart})
	if wait == nil {
		return nil, nil
	}
	round.Alarm.Poll(round.TaskStart)
	return host.Paused, wait
}
