package installation

import (
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
)

// mostErrors keeps a fault that every host has from filling the log.
const mostErrors = 3

// reportProgress puts a plan and its unfinished steps into status. It returns the errors that call for another try.
func (r *run) reportProgress(form *normalized.Form, next plan.Plan, unfinished []kube.Outcome) error {
	var errs []error
	for _, outcome := range unfinished {
		switch err := outcome.Err; {
		case err == nil:
			r.requeueIn(soon)
			if outcome.Action != kube.Patch && outcome.Seen == nil {
				next.Await(&topology.Wait{Reason: topology.ForRetry, Detail: outcome.String()})
			}
		case apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err):
			reason := status.ObjectRefused
			if outcome.Optional {
				reason = status.ClaimProblem
			}
			next.Problems = append(next.Problems, topology.Problem{Reason: reason, Message: err.Error()})
			errs = append(errs, err)
		default:
			next.Await(&topology.Wait{Reason: topology.ForAPIServer, Err: err})
			errs = append(errs, err)
		}
	}
	r.requeueIn(next.RecheckIn)
	if len(next.Problems) > 0 {
		r.requeueIn(PollEvery)
	}
	if len(next.Hosts) > 0 {
		r.report.OperatorVersion, r.report.OperatorCommit = status.VersionPrefix+r.Version, r.Commit
	}
	r.report.Progress(form, next)
	r.seen.Hosts, r.seen.Quorum = next.Hosts, next.Quorum
	return errors.Join(errs[:min(len(errs), mostErrors)]...)
}
