package installation

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/gatehouse-operator/gatehouse/reconciler/plan"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/probe"
)

// logOrder leaves out an order's statements, which may hold secrets. The clients take those out of errors.
func logOrder(ctx context.Context, order probe.Request, err error) {
	logger := log.FromContext(ctx).WithValues("order", order.Name())
	if order.Pod != "" {
		logger = logger.WithValues("pod", order.Pod)
	}
	if order.Detail != "" {
		logger = logger.WithValues("subject", order.Detail)
	}
	if err != nil {
		logger.Info("An order failed", "error", err.Error())
	} else {
		logger.Info("An order was carried out")
	}
}

// logPhases tells of each host whose phases differ from those of the last plan.
func (r *run) logPhases(ctx context.Context, phases map[string]plan.Phases) {
	last := r.cache.phases
	r.cache.phases = phases
	hosts := slices.Concat(slices.Collect(maps.Keys(last)), slices.Collect(maps.Keys(phases)))
	slices.Sort(hosts)
	for _, host := range slices.Compact(hosts) {
		logChange := func(part, from, to string) {
			if from != to {
				log.FromContext(ctx).Info("A host changed phase",
					"host", host, "of", part, "from", cmp.Or(from, "None"), "to", cmp.Or(to, "None"))
			}
		}
		from, to := last[host], phases[host]
		logChange("stage", from.Stage.String(), to.Stage.String())
		logChange("restart", string(from.Restart), string(to.Restart))
		logChange("removal", string(from.Removal), string(to.Removal))
		logChange("membership", string(from.Member), string(to.Member))
	}
}
