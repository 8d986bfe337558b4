package installation

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/altinity"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/adopt"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
)

// AltinityDetector looks for the Altinity operator's pods, once for all resources that ask at about the same time.
type AltinityDetector struct {
	mutex sync.Mutex
	at    time.Time
	pod   string
}

func (d *AltinityDetector) find(ctx context.Context, api client.Reader, watched []string) (pod string, err error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if time.Since(d.at) < time.Second {
		return d.pod, nil
	}
	pod, err = findAltinityPod(ctx, api, corev1.NamespaceAll)
	if apierrors.IsForbidden(err) {
		// The reconciler may be confined to a list of namespaces.
		for i := 0; i < len(watched) && pod == "" && (i == 0 || err == nil); i++ {
			pod, err = findAltinityPod(ctx, api, watched[i])
		}
	}
	if err != nil {
		return "", fmt.Errorf("looking for the Altinity operator: %w", err)
	}
	d.at, d.pod = time.Now(), pod
	return pod, nil
}

func findAltinityPod(ctx context.Context, api client.Reader, namespace string) (string, error) {
	for _, selector := range altinity.PodSelectors() {
		var pods corev1.PodList
		err := api.List(ctx, &pods, client.InNamespace(namespace), client.MatchingLabelsSelector{Selector: selector})
		if err != nil {
			return "", err
		}
		if at := slices.IndexFunc(pods.Items, func(pod corev1.Pod) bool { return altinity.IsRunning(&pod) }); at >= 0 {
			return client.ObjectKeyFromObject(&pods.Items[at]).String(), nil
		}
	}
	return "", nil
}

// yieldsToAltinity reports the Altinity operator if it runs. Nothing but conditions may then be written.
func (r *run) yieldsToAltinity(ctx context.Context) (bool, error) {
	pod, err := r.Altinity.find(ctx, r.Uncached, r.Tenancy.Watched)
	if pod != "" {
		r.reportBlocked(topology.Problem{
			Reason: status.AltinityRunning,
			Message: "the Altinity operator still runs, as the pod " + pod +
				"; nothing is touched until it has been stopped",
		})
	}
	return pod != "" || err != nil, err
}

func (r *run) reportBlocked(problem topology.Problem) {
	r.report.Refused(nil, problem)
	r.requeueIn(PollEvery / 5)
}

// mayAdopt reports whether the reconcile can go on, which it always can if no object is the Altinity operator's.
func (r *run) mayAdopt(ctx context.Context, form *normalized.Form, live kube.Live) (bool, error) {
	unadopted := adopt.Unadopted(r.Engine, r.owner(), live)
	if len(unadopted) == 0 {
		return true, nil
	}
	if yields, err := r.yieldsToAltinity(ctx); yields {
		return false, err
	}
	if contested := adopt.Contested(unadopted, r.Now()); contested != nil {
		r.reportBlocked(topology.Problem{Reason: status.AltinityRunning, Message: fmt.Sprintf(
			"the Altinity operator has written the %s since Gatehouse did; "+
				"nothing is touched until it has been quiet for five minutes", kube.KeyOf(contested))})
		return false, nil
	}
	if !adopt.AreJudged(form, unadopted) {
		r.askForForm(ctx, "the Altinity operator's objects have not been judged by the webhook")
		return false, nil
	}
	// A server that runs has its passwords and its Keepers, and must not lose either by the takeover.
	_, problems, err := r.credentials(ctx, form, live)
	if len(problems) > 0 {
		r.reportBlocked(topology.Problem{
			Reason: problems[0].Reason, Message: "nothing was touched, because after a takeover " + problems[0].Message,
		})
	}
	if len(problems) > 0 || err != nil {
		return false, err
	}
	for _, ref := range form.KeeperRefs() {
		if keeper, err := r.keeper(ctx, ref); err != nil {
			return false, err
		} else if ensemble, _ := keeper.LastForm(); keeper.Name != "" &&
			(ensemble == nil || len(ensemble.Clusters) == 0) {
			var waiting plan.Plan
			waiting.Await(&topology.Wait{Reason: topology.ForKeeperAdmission, Detail: ref.Name})
			r.report.Progress(form, waiting)
			return false, nil
		}
	}
	return true, nil
}
