package normalize

import (
	"reflect"
	"slices"
	"strings"

	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
	"github.com/gatehouse-operator/gatehouse/webhook/footprint"
)

// consent reads the annotation allow-data-loss. Each entry serves the first edit that concerns its
// host's data, so that one which stays in a manifest does not cover what the host holds later.
func (n *normalizer) consent() {
	entries := strings.Fields(strings.ReplaceAll(n.Spec.Annotations[keys.AllowDataLoss], ",", " "))
	if len(entries) == 0 {
		return
	}
	before, after := footprint.All(n.Previous), footprint.All(n.form)
	policy, earlier := &n.form.Policy, n.Previous.Policy
	var lapsed []string
	for _, host := range slices.Compact(slices.Sorted(slices.Values(entries))) {
		_, existed := before[host]
		_, exists := after[host]
		concerned := !reflect.DeepEqual(before[host], after[host])
		wasSpent := slices.Contains(earlier.SpentConsent, host)

		if wasSpent || !exists || existed && concerned {
			policy.SpentConsent = append(policy.SpentConsent, host)
		}
		if wasSpent && (concerned || !slices.Contains(earlier.AllowDataLoss, host)) {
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
