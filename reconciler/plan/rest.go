package plan

import (
	"slices"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/lifecycle"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
)

// basisAtRest identifies all that the comparison with the live objects depends on, apart from the form.
// It is empty unless the decision leaves every host as it is. Only then do time and answers play no part.
func (d *Decision) basisAtRest(facts render.Facts) string {
	isInMotion := func(host *topology.Host) bool { return !d.leavesAlone(host) }
	if d.Form.Engine == engine.Keeper || len(d.Removed)+len(d.Records) > 0 || slices.ContainsFunc(d.Hosts, isInMotion) {
		return ""
	}
	certificates := map[string][]string{}
	for name, certificate := range d.Certificates {
		certificates[name] = []string{certificate.Fingerprint, certificate.Authority}
	}
	return normalized.Hash(struct {
		Live         uint64
		Facts        render.Facts
		Certificates map[string][]string
	}{d.Live.Version(), facts, certificates})
}

// leavesAlone reports whether a host serves with the files that it is to have, and nothing is to change about it.
func (d *Decision) leavesAlone(host *topology.Host) bool {
	route := d.Decided.Routes[host]
	return host.CanBeAsked() && host.Config == nil && !d.Decided.IsOutdated(host) && d.Decided.IsInUse(host) &&
		d.Decided.Hold(host) == nil && d.Decided.Stage(host) == host.Stage &&
		d.Decided.Restarts[host].Phase == lifecycle.NoRestart &&
		route.InService && route.Role == host.Pod.Labels[keys.Role] && len(route.Paused)+len(host.Paused) == 0
}
