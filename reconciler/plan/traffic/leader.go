package traffic

import (
	"time"

	"github.com/gatehouse-operator/gatehouse/reconciler/plan/probe"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
)

// transferTakes is how long a leader is given to step down.
const transferTakes = 3 * time.Second

// TransferLeadership asks a member that leads to let another do so. It goes anyway if it does not: the
// others then hold an election.
func TransferLeadership(round probe.Round, member *topology.Host, ensembleSize int) *topology.Wait {
	if member != round.Leader || ensembleSize == 1 {
		return nil
	}
	answer := round.Ask.TransferLeadership(member)
	if answer.Err != nil || (answer.IsKnown() && round.Alarm.Due(answer.At.Add(transferTakes))) {
		return nil
	}
	return &topology.Wait{Reason: topology.ForLeaderTransfer, Host: member.Name, Pending: answer.IsPending()}
}
