package installation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan"
	"github.com/gatehouse-operator/gatehouse/reconciler/report"
)

// leaveTakes bounds what the servers are asked to do before a deletion.
const leaveTakes = 30 * time.Second

// finalize deletes the claims that go with a resource, and waits for nothing. The garbage
// collector sees to the other children. It reads past every cache, since it cannot be undone.
func (r *run) finalize(ctx context.Context) error {
	finalizer := r.Engine.Traits().Finalizer
	if !slices.Contains(r.resource.Finalizers, finalizer) {
		return nil
	}
	latest := stored.New(r.Engine)
	if err := r.Uncached.Get(ctx, r.key(), latest); err != nil || latest.GetUID() != r.resource.UID {
		return client.IgnoreNotFound(err)
	}
	r.object, r.resource = latest, latest.Stored()

	done, err := r.dispose(ctx)
	if !done {
		r.requeueIn(soon)
		r.report.Terminating(err)
		return errors.Join(err, r.writeStatus(ctx))
	}
	_, err = r.setFinalizers(ctx, slices.DeleteFunc(slices.Clone(r.resource.Finalizers), func(name string) bool { return name == finalizer }))
	return err
}

func (r *run) dispose(ctx context.Context) (done bool, err error) {
	var definition apiextensionsv1.CustomResourceDefinition
	err = r.Uncached.Get(ctx, client.ObjectKey{Name: r.Engine.Traits().CRD}, &definition)
	if client.IgnoreNotFound(err) != nil {
		return false, fmt.Errorf("reading the CRD: %w", err)
	}
	deletion := plan.Deletion{
		Owner:     r.owner(),
		Orphan:    slices.Contains(r.resource.Finalizers, metav1.FinalizerOrphanDependents),
		Uninstall: apierrors.IsNotFound(err) || definition.DeletionTimestamp != nil,
	}
	deletion.Form, _ = r.resource.Form() // Without one, every claim is kept.
	if deletion.Live, err = r.Uncached.Children(ctx, r.key()); err != nil {
		return false, err
	}
	r.takeLeave(ctx, deletion)
	for _, phase := range deletion.Steps() {
		for _, outcome := range r.Writer.Apply(ctx, phase) {
			if !outcome.Done() && !outcome.Optional {
				return false, outcome.Err
			}
			r.recordStep(ctx, outcome.Step)
		}
	}
	return true, nil
}

// takeLeave has the servers run their hooks and leave Keeper. A failure is reported, and holds nothing up.
func (r *run) takeLeave(ctx context.Context, deletion plan.Deletion) {
	phases := deletion.Tasks()
	if len(slices.Concat(phases...)) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, leaveTakes)
	defer cancel()
	access, err := r.access(ctx, deletion.Form, deletion.Live)
	known := plan.NewKnowledge()
	for _, tasks := range phases {
		if err == nil {
			r.Perform(ctx, access, tasks, known)
		}
	}
	for _, task := range slices.Concat(phases...) {
		if failure := known.Results[task.TaskKey].Err; err == nil && failure != "" {
			err = fmt.Errorf("%s on %s: %s", task.Kind, task.Pod, failure)
		}
	}
	if err != nil {
		r.emit(ctx, nil, report.Event{Warning: true, Reason: "CleanupFailed", Message: "Going on with the deletion after a failure: " + err.Error()})
	}
}
