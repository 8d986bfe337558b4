package normalize

import (
	"reflect"
	"slices"
	"strings"

	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
	"github.com/gatehouse-operator/gatehouse/webhook/footprint"
)

// consent reads the annotation allow-data-loss. Each entry serves the first edit that concerns its
// host's data, or the stall that it answers, so that one which stays in a manifest does not cover what
// the host holds later.
func (n *normalizer) consent() {
	entries := strings.Fields(strings.ReplaceAll(n.Spec.Annotations[keys.AllowDataLoss], ",", " "))
	if len(entries) == 0 {
		return
	}
	before, after := footprint.All(n.Previous), footprint.All(n.form)
	policy, earlier := &n.form.Policy, n.Previous.Policy
	hostsBefore, hostsAfter := n.Previous.HostsByStatefulSet(), n.form.HostsByStatefulSet()
	answersStall := slices.Contains([]string{status.DataAtRisk, status.DataLost, status.TablesMissing}, n.StalledFor)
	var lapsed []string
	for _, host := range slices.Compact(slices.Sorted(slices.Values(entries))) {
		_, existed := before[host]
		_, exists := after[host]
		concerned := !reflect.DeepEqual(before[host], after[host])
		restarts := n.restarts(hostsBefore[host], hostsAfter[host])
		concerned = concerned || restarts && before[host].IsEphemeral()
		wasSpent := slices.Contains(earlier.SpentConsent, host)

		isNew := !slices.Contains(earlier.AllowDataLoss, host)
		if wasSpent || !exists || existed && concerned || isNew && answersStall {
			policy.SpentConsent = append(policy.SpentConsent, host)
		}
		// After a restart, a host may come back empty.
		if wasSpent && (concerned || restarts || isNew) {
			lapsed = append(lapsed, host)
		} else {
			policy.AllowDataLoss = append(policy.AllowDataLoss, host)
		}
	}
	if len(lapsed) > 0 {
		at := finding.Metadata.Child("annotations", keys.AllowDataLoss)
		n.findings.Add(finding.NoEffect, at,
			"has been used for %s, and has no further effect", finding.Enumerate(lapsed, 6)).
			Fix("remove it")
	}
}

// restarts reports whether the edit ends the pod of a host that stays.
func (n *normalizer) restarts(before, after normalized.Position) bool {
	if before.Host == nil || after.Host == nil {
		return false
	}
	return n.Previous.PodRevision(before) != n.form.PodRevision(after) || n.form.Stop && !n.Previous.Stop
}
