package installation

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/report"
)

func (r *run) setFinalizers(ctx context.Context, finalizers []string) (done bool, err error) {
	return r.afterWrite(ctx, "finalizers", r.Writer.SetFinalizers(ctx, r.object, finalizers))
}

func (r *run) writeStatus(ctx context.Context) error {
	before, after := r.resource.Status.Status.DeepCopy(), &r.report.Status
	r.seen.Before, r.seen.After = before, before
	if equality.Semantic.DeepEqual(before, after) {
		return nil
	}
	if early := report.Pause(before, after, r.cache.reportedAt) - r.Now().Sub(r.cache.reportedAt); early > 0 {
		r.requeueIn(early)
		return nil
	}
	done, err := r.afterWrite(ctx, "status", r.Writer.SetStatus(ctx, r.object, after))
	if done {
		r.seen.After, r.cache.reportedAt = after, r.Now()
		for _, event := range report.Events(before, after) {
			r.emit(ctx, nil, event)
		}
	}
	return err
}

// afterWrite takes the error of a write to the resource. A conflict is none, but calls for another reconcile.
func (r *run) afterWrite(ctx context.Context, part string, err error) (done bool, _ error) {
	switch {
	case apierrors.IsConflict(err) || apierrors.IsNotFound(err):
		log.FromContext(ctx).V(1).Info("The resource changed meanwhile", "part", part)
		r.requeueIn(soon)
		return false, nil
	case err != nil:
		return false, fmt.Errorf("writing the resource's %s: %w", part, err)
	}
	r.cache.resourceVersion = r.object.GetResourceVersion()
	return true, nil
}

// isCurrent asks past the cache whether the resource is still as this run knows it.
func (r *run) isCurrent(ctx context.Context) (bool, error) {
	latest := stored.New(r.Engine)
	if err := r.Uncached.Get(ctx, r.key(), latest); err != nil {
		return false, client.IgnoreNotFound(err)
	}
	current := latest.GetUID() == r.resource.UID && latest.GetGeneration() == r.resource.Generation &&
		latest.GetDeletionTimestamp() == nil
	if !current {
		r.requeueIn(soon)
	}
	return current, nil
}

func (r *run) emit(ctx context.Context, related runtime.Object, event report.Event) {
	kind := corev1.EventTypeNormal
	if event.Warning {
		kind = corev1.EventTypeWarning
	}
	log.FromContext(ctx).Info(event.Message, "reason", event.Reason)
	r.Events.Eventf(r.object, related, kind, event.Reason, "Reconcile", "%s", event.Message)
}

// recordStep tells of a step that has taken effect.
func (r *run) recordStep(ctx context.Context, step kube.Step) {
	if step.Reason == kube.Restarting {
		r.seen.Restarts++
	}
	if step.Reason != "" {
		r.emit(ctx, step.Object, report.Event{Warning: step.Loss, Reason: step.Reason, Message: step.Message})
	}
}
