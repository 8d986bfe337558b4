package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/gatehouse-operator/gatehouse/api/backup/v1alpha1"
	"github.com/gatehouse-operator/gatehouse/reconciler/backup/archive"
	"github.com/gatehouse-operator/gatehouse/reconciler/bucket"
	"github.com/gatehouse-operator/gatehouse/reconciler/clickhouse"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
)

const (
	mostAttempts = 3
	// retryAfter is multiplied by the number of tries that have failed.
	retryAfter = 5 * time.Second
	// goneAfter is how long the pod of a running part may be unready before another try begins.
	goneAfter = time.Minute
)

// run is what the shards of a running backup share during one pass.
type run struct {
	*site
	directory bucket.Directory
	// base is the manifest of the backup in the directory baseName, if that is not "".
	base     archive.Manifest
	baseName string
	uid      types.UID

	began, now time.Time
	patience   time.Duration
}

// storageError is one of the reconciler's own with the bucket.
type storageError struct {
	error
}

func ofStorage(err error) error {
	if err == nil {
		return nil
	}
	return storageError{err}
}

// attemptError ends a shard's present try.
type attemptError struct {
	error
}

func (p *pass) newRun(ctx context.Context, source *site) (r *run, err error) {
	r = &run{site: source, uid: p.backup.UID, began: p.status.StartedAt.Time, now: p.Now(), patience: p.patience()}
	r.directory, err = p.directory(ctx)
	if err == nil && p.status.BaseURL != "" {
		r.baseName = path.Base(p.status.BaseURL)
		r.base, err = archive.Read(ctx, r.directory.Up().In(r.baseName))
		if err != nil {
			err = fmt.Errorf("the base %s: %w", p.status.Base, err)
		}
	}
	return r, err
}

func isDone(shard v1alpha1.Shard) bool {
	return len(shard.Parts) > 0 &&
		!slices.ContainsFunc(shard.Parts, func(part v1alpha1.Part) bool { return part.Phase != v1alpha1.Completed })
}

func operationID(backup types.UID, shard *v1alpha1.Shard, part v1alpha1.Part) string {
	return fmt.Sprintf("%s-%s-%d-%d-%d", backup, shard.Cluster, shard.Index, shard.Attempt, part.Replica)
}

// stored returns a shard's part as the manifest lists it.
func (r *run) stored(shard *v1alpha1.Shard, index int) archive.Part {
	part := archive.Part{
		Cluster: shard.Cluster, Shard: shard.Index, Attempt: shard.Attempt,
		Replica: shard.Parts[index].Replica, Bytes: shard.Parts[index].Bytes,
	}
	part.Base = r.base.BaseFor(part, index == 0)
	return part
}

// advance returns what the shard waits for, if that is anything but its servers' work.
func (r *run) advance(ctx context.Context, shard *v1alpha1.Shard) (awaited error) {
	if len(shard.Parts) == 0 {
		if r.now.Before(shard.Since.Time) {
			return fmt.Errorf("another try, after this failure: %s", shard.Error)
		}
		return r.chooseHosts(ctx, shard)
	}
	for i := range shard.Parts {
		err := r.advancePart(ctx, shard, i)
		if failure, isFailure := errors.AsType[attemptError](err); isFailure {
			r.cancel(ctx, r.uid, shard)
			*shard = v1alpha1.Shard{
				Cluster: shard.Cluster, Index: shard.Index, Attempt: shard.Attempt + 1, Error: failure.Error(),
				Since: metav1.NewTime(r.now.Add(time.Duration(shard.Attempt) * retryAfter)),
			}
			return fmt.Errorf("another try, after this failure: %s", shard.Error)
		}
		if i == 0 && shard.Parts[0].Phase == v1alpha1.Pending {
			// The others go by its contents.
			return err
		}
		awaited = cmp.Or(awaited, err)
	}
	return awaited
}

// advancePart reads the server first and the bucket second, so that a part which ends meanwhile is seen to have.
func (r *run) advancePart(ctx context.Context, shard *v1alpha1.Shard, index int) error {
	part := &shard.Parts[index]
	if part.Phase == v1alpha1.Completed {
		return nil
	}
	var operation clickhouse.Operation
	unanswered := r.on(part.Host, shard.Cluster, func(server *clickhouse.Client) (err error) {
		operation, err = server.Operation(ctx, operationID(r.uid, shard, *part))
		return err
	})
	if part.Bytes == 0 && operation.HasFixedContents() {
		if err := r.checkDefinitions(ctx, shard, index); err != nil {
			return err
		}
	}
	part.Bytes = max(part.Bytes, operation.Bytes)
	switch operation.State {
	case clickhouse.UnderWay:
		part.Phase = v1alpha1.Running
		return nil
	case clickhouse.GivenUp:
		return attemptError{hostError{part.Host, operation.Failure}}
	case clickhouse.Succeeded, clickhouse.Unheard:
	}
	return r.judgeByBucket(ctx, shard, index, operation, unanswered)
}

// judgeByBucket is for a part on which its server is not known to work. That may not have answered.
func (r *run) judgeByBucket(
	ctx context.Context, shard *v1alpha1.Shard, index int, operation clickhouse.Operation, unanswered error,
) error {
	part := &shard.Parts[index]
	directory := r.stored(shard, index).In(r.directory)
	finished, finishedErr := directory.Has(ctx, archive.IndexFile)
	begun, begunErr := directory.Has(ctx, archive.LockFile)
	pod := r.pod(part.Host)
	switch {
	case finishedErr != nil || begunErr != nil:
		return ofStorage(cmp.Or(finishedErr, begunErr))
	case finished && (part.Bytes > 0 || operation.State == clickhouse.Succeeded):
		// Only then have its definitions been checked.
		return r.confirm(ctx, shard, index)
	case unanswered != nil && (pod == nil || !kube.IsReady(pod) && r.now.Sub(kube.ReadinessChangedAt(pod)) > goneAfter):
		return attemptError{unanswered}
	case unanswered != nil:
		return unanswered
	case operation.State == clickhouse.Succeeded:
		return attemptError{hostError{part.Host,
			errors.New("it has written its backup, but the bucket does not show it")}}
	case finished || begun || part.Phase == v1alpha1.Running:
		return attemptError{hostError{part.Host, errors.New("its server was restarted")}}
	}
	return r.send(ctx, shard, index)
}

// savedElsewhere returns the places of the tables that a part leaves to the first of its shard.
func (r *run) savedElsewhere(ctx context.Context, shard *v1alpha1.Shard, index int) (sets.Set[string], error) {
	if index == 0 {
		return nil, nil
	}
	first, err := archive.ReadContents(ctx, r.directory, r.stored(shard, 0))
	return first.Places(), ofStorage(err)
}

// send stores the server's contents just before it starts the backup, so that the two agree.
func (r *run) send(ctx context.Context, shard *v1alpha1.Shard, index int) error {
	part, stored := &shard.Parts[index], r.stored(shard, index)
	saved, err := r.savedElsewhere(ctx, shard, index)
	if err != nil {
		return err
	}
	err = r.on(part.Host, shard.Cluster, func(server *clickhouse.Client) error {
		contents, err := server.Contents(ctx)
		if err != nil {
			return err
		}
		if err := archive.WriteContents(ctx, r.directory, stored, contents); err != nil {
			return ofStorage(err)
		}
		return server.StartBackup(ctx, operationID(r.uid, shard, *part), stored.Location(r.directory, r.baseName),
			contents, saved)
	})
	if _, refused := errors.AsType[*clickhouse.Error](err); refused {
		return attemptError{err}
	}
	if err == nil {
		part.Phase = v1alpha1.Running
	}
	return err
}

// checkDefinitions is for a server that has just been seen to write, and so has fixed what its backup holds.
// A restore would put the rows of a table that has changed since its listing under the wrong columns.
func (r *run) checkDefinitions(ctx context.Context, shard *v1alpha1.Shard, index int) error {
	host, stored := shard.Parts[index].Host, r.stored(shard, index)
	listed, err := archive.ReadContents(ctx, r.directory, stored)
	if err != nil {
		return ofStorage(err)
	}
	var redefined []string
	err = r.on(host, shard.Cluster, func(server *clickhouse.Client) (err error) {
		redefined, err = server.Redefined(ctx, listed)
		return err
	})
	switch {
	case err != nil || len(redefined) == 0:
		return err
	case shard.Attempt < mostAttempts:
		changed := fmt.Errorf("%s was altered or exchanged as the backup began", redefined[0])
		return attemptError{hostError{host, changed}}
	}
	for _, name := range redefined {
		listed.Missing = append(listed.Missing, "the definition that "+name+" got as it began")
	}
	return ofStorage(archive.WriteContents(ctx, r.directory, stored, listed))
}

// confirm is for a part that its server has finished.
func (r *run) confirm(ctx context.Context, shard *v1alpha1.Shard, index int) error {
	part, stored := &shard.Parts[index], r.stored(shard, index)
	saved, err := r.savedElsewhere(ctx, shard, index)
	if err != nil {
		return err
	}
	listed, err := archive.ReadContents(ctx, r.directory, stored)
	if err != nil {
		return ofStorage(err)
	}
	written, err := stored.In(r.directory).Open(ctx, archive.IndexFile)
	if err != nil {
		return ofStorage(err)
	}
	defer func() { _ = written.Close() }()
	contents, unlisted, err := listed.Confirmed(written, saved)
	for _, name := range unlisted {
		if shard.Attempt < mostAttempts {
			return attemptError{hostError{part.Host, fmt.Errorf("%s was created or renamed as the backup began", name)}}
		}
		contents.Missing = append(contents.Missing, "the table "+name+", which was created or renamed as it began")
	}
	if err == nil && len(contents.Objects) < len(listed.Objects) {
		err = archive.WriteContents(ctx, r.directory, stored, contents)
	}
	if err != nil {
		return ofStorage(err)
	}
	for _, missing := range contents.Missing {
		shard.Missing = append(shard.Missing, missing+", on "+part.Host)
	}
	part.Phase, shard.Missing = v1alpha1.Completed, firstOf(shard.Missing)
	return nil
}

// cancel does not insist: a try that goes on writes only into a directory that nothing reads.
func (s *site) cancel(ctx context.Context, backup types.UID, shard *v1alpha1.Shard) {
	for _, part := range shard.Parts {
		if part.Phase == v1alpha1.Completed {
			continue
		}
		err := s.on(part.Host, shard.Cluster, func(server *clickhouse.Client) error {
			return server.Cancel(ctx, operationID(backup, shard, part))
		})
		if err != nil {
			log.FromContext(ctx).Info("Could not cancel a part of a backup", "because", err)
		}
	}
}

func (r *run) manifest(finished *v1alpha1.BackupStatus) archive.Manifest {
	described := archive.Describe(r.form)
	described.StartedAt, described.Base = r.began, r.baseName
	for s, shard := range finished.Shards {
		for i := range shard.Parts {
			described.Parts = append(described.Parts, r.stored(&finished.Shards[s], i))
		}
		described.Missing = append(described.Missing, shard.Missing...)
		described.Replicas = max(described.Replicas, len(shard.Parts))
	}
	return described
}
