package installation

import (
	"cmp"
	"context"
	"fmt"
	"path"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/backup/v1alpha1"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/backup"
	"github.com/gatehouse-operator/gatehouse/reconciler/bucket"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// observeBackups adds what the controllers of backups and restores have recorded, and mirrors a restore in status.
func (r *run) observeBackups(ctx context.Context, inputs *topology.Inputs) error {
	form := inputs.Form
	r.report.Restore = nil
	if form.Restore != nil {
		record := state.RestoreOf(kube.Get[*corev1.ConfigMap](inputs.Live, state.RestoreName(form)), r.resource)
		r.report.Restore, inputs.Restore = &record.Restore, &record
	}
	if form.Backup == nil {
		return nil
	}
	var all v1alpha1.ClickHouseBackupList
	err := r.Cached.List(ctx, &all, client.InNamespace(form.Namespace),
		client.MatchingFields{backup.ByInstallation: form.Name}, client.UnsafeDisableDeepCopy)
	if err != nil {
		return fmt.Errorf("listing backups: %w", err)
	}
	inputs.BackingUp = map[string]topology.Backup{}
	for _, own := range all.Items {
		for _, host := range own.BusyHosts() {
			inputs.BackingUp[host] = topology.Backup{
				Name: own.Name, Began: cmp.Or(own.Status.StartedAt, &own.CreationTimestamp).Time,
			}
		}
	}
	return nil
}

// bucketKeys reads those that the servers need. One that cannot be read stays as it was, and shows in
// the status of a backup or a restore.
func (r *run) bucketKeys(
	ctx context.Context, form *normalized.Form, kept map[string]render.BucketKeys, fetched fetchedSecrets,
) map[string]render.BucketKeys {
	var all map[string]render.BucketKeys
	for _, storage := range form.Storages() {
		if storage.Secret == "" {
			continue
		}
		key, own := client.ObjectKey{Namespace: form.Namespace, Name: storage.Secret}, kept[storage.Secret]
		if r.Cached.Get(ctx, key, kube.SecretMetadata()) == nil &&
			!kube.SecretHasVersion(ctx, r.Cached, key, own.Version) {
			secret, fetchErr := fetched.get(ctx, r.Uncached, key)
			if read, err := bucket.KeysIn(secret); fetchErr == nil && err == nil {
				own = render.BucketKeys{ID: read.ID, Secret: read.Secret, Version: secret.ResourceVersion}
			}
		}
		if all == nil {
			all = map[string]render.BucketKeys{}
		}
		all[storage.Secret] = own
	}
	return all
}

// removeRoots is for an installation that has only verified a backup.
func (r *run) removeRoots(ctx context.Context, form *normalized.Form, live kube.Live) error {
	ctx, cancel := context.WithTimeout(ctx, ordersTake)
	defer cancel()
	ensembles, _, ensemblesErr := r.ensembles(ctx, form, live)
	dialer, err := r.cache.dialers.Dialer(ctx, form, live)
	if err := cmp.Or(ensemblesErr, err); err != nil {
		return err
	}
	for i := range form.Clusters {
		cluster := &form.Clusters[i]
		if path.Base(cluster.ZooKeeper.Option("root")) != form.Name {
			continue
		}
		session, err := dialer.Ensemble(ctx, cluster, ensembles.Of(cluster))
		if err != nil {
			return err
		}
		err = session.RemoveTree("/")
		session.Close()
		if err != nil {
			return err
		}
	}
	return nil
}
