package installation

import (
	"cmp"
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
)

// yieldsToNamesake holds an installation that has yet to start while one of its name, in another
// namespace, has its ensemble and root. Admission misses two that are created at once.
func (r *run) yieldsToNamesake(ctx context.Context, form *normalized.Form, live kube.Live) (bool, error) {
	if form.Engine != engine.ClickHouse || len(kube.All[*appsv1.StatefulSet](live)) > 0 {
		return false, nil
	}
	namesakes, err := r.installationsWith(ctx, nameNeed(form.Name))
	if err != nil {
		return true, err
	}
	for _, other := range namesakes {
		theirs, _ := other.LastForm() // It is in the index because it has one.
		earlier := cmp.Or(
			other.CreationTimestamp.Compare(r.resource.CreationTimestamp.Time),
			cmp.Compare(other.Namespace, form.Namespace),
		) < 0
		if form.SharesQueueWith(theirs) && (earlier || other.Status.Hosts > 0) {
			r.report.Refused(form, topology.Problem{Reason: status.SharedEnsemble, Message: fmt.Sprintf(
				"the installation %s in the namespace %s has the same ensemble and root, so the two would share "+
					"a DDL queue and replica names; give this one a zookeeper.root of its own", other.Name,
				other.Namespace)})
			r.requeueIn(PollEvery)
			return true, nil
		}
	}
	return false, nil
}
