package dataloss

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/health"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/lifecycle"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/probe"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// ReplaceLostClaims gives up each PVC whose volume no longer exists, if the data is safe on a sibling.
func ReplaceLostClaims(round probe.Round, decided lifecycle.Decisions) (effects topology.Effects) {
	if round.Form.Policy.OnDataLoss == normalized.Abort {
		return effects
	}
	checker := health.Checker{Round: round, Startups: decided.Startups}
	hasData := func(host *topology.Host) bool { return decided.IsSteady(host) && checker.Check(host).Wait == nil }
	for _, host := range round.Hosts {
		if host.Up || host.Stage.Phase == state.Unreadable {
			continue
		}
		pvc := kube.Get[*corev1.PersistentVolumeClaim](round.Live, round.DataClaim(host))
		switch {
		case pvc == nil, pvc.Status.Phase != corev1.ClaimLost, !slices.ContainsFunc(decided.Siblings(host), hasData):
		case !kube.IsTerminating(pvc):
			effects.Disruptions = append(effects.Disruptions, deleteClaim(pvc))
		case host.HasLivePod():
			// Only the pod keeps it from going.
			effects.Disruptions = append(effects.Disruptions, kube.Step{
				Action: kube.Delete, Object: host.Pod, Host: host.Name,
			})
		}
	}
	return effects
}
