package probe

import "github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"

// Round is what every step of a plan works with: what was observed, and the two ways to ask for more.
type Round struct {
	*topology.Snapshot

	// Ask collects the requests to servers, and Alarm the time of the next reconcile.
	Ask   *Asker
	Alarm *topology.Alarm
}
