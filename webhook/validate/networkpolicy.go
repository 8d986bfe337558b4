package validate

import (
	"net/netip"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gatehouse-operator/gatehouse/webhook/finding"
)

func networkPolicyPeers(s subject) {
	policy := s.spec.NetworkPolicy
	if len(policy.Value.From) > 0 && !policy.Value.Enabled.Or(true) {
		s.Add(finding.NoEffect, policy.Path.Child("from"), "has no effect while enabled is false")
	}
	for i, peer := range policy.Value.From {
		at := policy.Path.Child("from").Index(i)
		selects := peer.PodSelector != nil || peer.NamespaceSelector != nil
		switch {
		case s.Covers(at):
		case selects == (peer.IPBlock != nil):
			s.Add(finding.BadNetworkPolicy, at, "needs either selectors or an ipBlock").
				Fix("write namespaceSelector, podSelector or both; or ipBlock alone")
		case peer.IPBlock != nil:
			s.ipBlock(peer.IPBlock, at.Child("ipBlock"))
		default:
			s.peerSelector(peer.NamespaceSelector, at.Child("namespaceSelector"))
			s.peerSelector(peer.PodSelector, at.Child("podSelector"))
		}
	}
}

func (s subject) peerSelector(selector *metav1.LabelSelector, at finding.Path) {
	if _, err := metav1.LabelSelectorAsSelector(selector); err != nil {
		s.Add(finding.BadNetworkPolicy, at, "is not a valid selector: %s", finding.Brief(err.Error()))
	}
}

func (s subject) ipBlock(block *networkingv1.IPBlock, at finding.Path) {
	network, err := netip.ParsePrefix(block.CIDR)
	if err != nil {
		s.Add(finding.BadNetworkPolicy, at.Child("cidr"), "%s is not a network", finding.Quote(block.CIDR)).
			Fix("write it like 10.0.0.0/8")
		return
	}
	for i, text := range block.Except {
		part, err := netip.ParsePrefix(text)
		if err != nil || !network.Contains(part.Addr()) || part.Bits() <= network.Bits() {
			s.Add(finding.BadNetworkPolicy, at.Child("except").Index(i),
				"%s is not a part of %s", finding.Quote(text), network)
		}
	}
}
