package backup

import (
	"cmp"
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/gatehouse-operator/gatehouse/api/backup/v1alpha1"
	"github.com/gatehouse-operator/gatehouse/api/manifest"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/reconciler/backup/calendar"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
)

// lookAgainAfter is for what no event tells a schedule of: its installation, and a backup's coming of age.
const lookAgainAfter = time.Minute

type schedules struct {
	Env
}

// Reconcile implements reconcile.Reconciler.
func (s schedules) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	due, installation, err := s.observe(ctx, s.Cached, request.NamespacedName)
	if due != nil {
		// Nothing is made or deleted on the word of a cache.
		if next, _ := due.Next(); next != nil || len(due.Expired()) > 0 {
			due, installation, err = s.observe(ctx, s.API, request.NamespacedName)
		}
	}
	if client.IgnoreNotFound(err) != nil {
		return reconcile.Result{}, err
	}
	if due == nil {
		s.Metrics.forget(request.NamespacedName)
		return reconcile.Result{}, nil
	}

	before, obstacle := due.Schedule.DeepCopy(), metav1.Condition{Reason: v1alpha1.ReasonNoInstallation}
	switch next, slot := due.Next(); {
	case installation == nil:
		obstacle.Message = "there is no installation " + due.Schedule.Spec.Normalized.Installation
	case due.Storage == "":
		obstacle.Message = "the installation " + installation.Name + " has no spec.backup"
	case next != nil:
		err = client.IgnoreAlreadyExists(s.API.Create(ctx, next, client.FieldOwner(kube.FieldManager)))
		if err != nil {
			obstacle = metav1.Condition{Reason: status.ObjectRefused, Message: err.Error()}
		} else {
			due.Schedule.Status.LastScheduleTime, due.Backups = new(metav1.NewTime(slot)), append(due.Backups, *next)
		}
	}
	for _, expired := range due.Expired() {
		err = errors.Join(err, s.expire(ctx, due.Schedule, expired))
	}
	describe(due, obstacle)
	s.Metrics.record(due)
	if !equality.Semantic.DeepEqual(before.Status, due.Schedule.Status) {
		err = errors.Join(err, s.API.Status().Patch(ctx, due.Schedule, client.MergeFrom(before)))
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: min(lookAgainAfter, max(due.Slots.Next(due.Now).Sub(due.Now), time.Second))},
		nil
}

// observe returns no calendar for a schedule that is not this reconciler's to run.
func (s schedules) observe(
	ctx context.Context, from client.Reader, key client.ObjectKey,
) (*calendar.Calendar, *stored.Installation, error) {
	schedule := &v1alpha1.ClickHouseBackupSchedule{}
	if err := from.Get(ctx, key, schedule); err != nil || schedule.Spec.Normalized == nil ||
		kube.IsTerminating(schedule) {
		return nil, nil, err
	}
	installation, err := s.installation(ctx, key.Namespace, schedule.Spec.Normalized.Installation)
	if err != nil || !s.isOurs(schedule, installation) {
		return nil, nil, err
	}
	var all v1alpha1.ClickHouseBackupList
	slots, err := schedule.Spec.Normalized.Slots()
	if err := cmp.Or(err, from.List(ctx, &all, client.InNamespace(key.Namespace))); err != nil {
		return nil, nil, err
	}
	due := &calendar.Calendar{
		Schedule: schedule, Slots: slots, Backups: all.Items, Restoring: sets.New[string](), Now: s.Now(),
	}
	if installation != nil {
		if form, err := installation.LastForm(); err == nil && form.Backup != nil {
			due.Storage = form.Backup.URL
		}
	}
	for _, own := range due.Own() {
		var restoring stored.InstallationList
		if err := s.Cached.List(ctx, &restoring, client.MatchingFields{byRestoredURL: own.Status.URL}); err != nil {
			return nil, nil, err
		}
		if len(restoring.Items) > 0 {
			due.Restoring.Insert(own.Status.URL)
		}
	}
	return due, installation, nil
}

// expire is the only thing that has the files of a schedule's backup deleted.
func (s schedules) expire(
	ctx context.Context, schedule *v1alpha1.ClickHouseBackupSchedule, backup *v1alpha1.ClickHouseBackup,
) error {
	doomed := backup.DeepCopy()
	doomed.Spec.DeletionPolicy = manifest.Delete
	controllerutil.AddFinalizer(doomed, finalizer)
	err := s.API.Patch(ctx, doomed, client.MergeFromWithOptions(backup, client.MergeFromWithOptimisticLock{}))
	if err == nil {
		s.Events.Eventf(schedule, backup, corev1.EventTypeNormal, "Expired", "Retention", "Deleting the backup %s",
			backup.Name)
		err = s.API.Delete(ctx, doomed, client.Preconditions{UID: &doomed.UID})
	}
	return client.IgnoreNotFound(err)
}

// describe fills in the schedule's status.
func describe(due *calendar.Calendar, obstacle metav1.Condition) {
	seen, own := &due.Schedule.Status, due.Own()
	seen.ObservedGeneration, seen.NextScheduleTime = due.Schedule.Generation,
		new(metav1.NewTime(due.Slots.Next(due.Now)))
	nameAndTime := func(backup *v1alpha1.ClickHouseBackup) (string, *metav1.Time) {
		if backup == nil {
			return "", nil
		}
		return backup.Name, backup.Status.StartedAt
	}
	seen.LastGood, seen.LastGoodTime = nameAndTime(calendar.Newest(own, (*v1alpha1.ClickHouseBackup).IsGood))
	seen.LastVerified, seen.LastVerifiedTime = nameAndTime(calendar.Newest(own, calendar.IsVerified))

	ready, reason, message := metav1.ConditionFalse, "", ""
	switch trouble := troubleOf(own); {
	case due.Schedule.Spec.Normalized.Suspend:
		ready, reason, seen.NextScheduleTime = metav1.ConditionUnknown, "Suspended", nil
	case obstacle.Message != "":
		reason, message = obstacle.Reason, obstacle.Message
	case trouble != nil:
		reason, message = trouble.Reason, trouble.Message
	default:
		ready, reason = metav1.ConditionTrue, "Scheduled"
	}
	setCondition(&seen.Conditions, status.Ready, ready, reason, message, due.Now)
}

// troubleOf returns what is wrong with the newest backup that has ended or is stalled, or with the newest verification.
func troubleOf(own []*v1alpha1.ClickHouseBackup) *metav1.Condition {
	named := func(backup *v1alpha1.ClickHouseBackup, kind string) *metav1.Condition {
		condition := *cmp.Or(meta.FindStatusCondition(backup.Status.Conditions, kind), &metav1.Condition{Reason: kind})
		condition.Message = backup.Name + ": " + condition.Message
		return &condition
	}
	last := calendar.Newest(own, func(backup *v1alpha1.ClickHouseBackup) bool {
		return !backup.IsActive() || meta.IsStatusConditionTrue(backup.Status.Conditions, status.Stalled)
	})
	judged := calendar.Newest(own, func(backup *v1alpha1.ClickHouseBackup) bool {
		return backup.Verdict() != metav1.ConditionUnknown
	})
	switch {
	case last != nil && last.Status.Phase != v1alpha1.Completed:
		return named(last, status.Ready)
	case judged != nil && judged.Verdict() == metav1.ConditionFalse:
		return named(judged, v1alpha1.Verified)
	case last != nil && len(last.Status.Missing) > 0:
		return named(last, status.Ready)
	}
	return nil
}
