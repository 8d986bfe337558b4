package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/backup/v1alpha1"
	chv1 "github.com/gatehouse-operator/gatehouse/api/clickhouse/v1"
	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/manifest"
	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/reconciler/backup/archive"
	"github.com/gatehouse-operator/gatehouse/reconciler/bucket"
	"github.com/gatehouse-operator/gatehouse/webhook/decode"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
	"github.com/gatehouse-operator/gatehouse/webhook/normalize"
)

func (p *plugin) restoreCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "restore NEW-INSTALLATION --backup BACKUP|--url URL",
		Short: "Print the manifest of a new installation that starts from a backup",
		Long: "Print the manifest of a new installation that starts from a backup. Nothing is changed.\n\n" +
			"It has the backup's shards, image and volume size. If the source still exists, it also has the\n" +
			"users, profiles, quotas, settings, files and Keeper that are written there for the whole installation\n" +
			"or a cluster. Review it, and add resources, placement, TLS and what came from shared templates.",
		Example: "  kubectl gatehouse restore analytics-2 --backup nightly-20270105-0200 | kubectl apply -f -",
		Args:    cobra.ExactArgs(1),
	}
	var chosen bucketFlags
	chosen.bind(command, "one backup's directory")
	name := command.Flags().String("backup", "", "a ClickHouseBackup in the namespace")
	keeper := command.Flags().String("keeper", "", "the ClickHouseKeeperInstallation for replicated tables")
	command.MarkFlagsOneRequired("backup", "url")
	command.MarkFlagsMutuallyExclusive("backup", "url")
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		var from origin
		if *name != "" {
			from, err = p.originInCluster(command.Context(), *name)
		} else {
			from, err = p.originInBucket(command.Context(), chosen)
		}
		if err != nil {
			return err
		}
		if !from.useEnsembles(*keeper, "/"+p.namespace()+"-"+args[0]) && from.HasKeeper {
			return errors.New("the source had a Keeper; name one with --keeper")
		}
		made := from.installation(args[0])
		made.Namespace = p.namespace()
		return printObjects(command.OutOrStdout(), &format{}, []*chv1.ClickHouseInstallation{made})
	}
	return command
}

// origin is what is known of a backup and of its source.
type origin struct {
	archive.Manifest
	restoreFrom   chv1.RestoreFrom
	configuration chv1.Configuration
	storageClass  *string
}

func (p *plugin) originInBucket(ctx context.Context, chosen bucketFlags) (from origin, err error) {
	directory, err := p.openBucket(ctx, chosen)
	if err != nil {
		return from, err
	}
	from.Manifest, err = archive.Read(ctx, directory)
	if errors.Is(err, bucket.ErrNotFound) {
		err = fmt.Errorf("%s is no completed backup; kubectl gatehouse backups --url lists them", directory)
	}
	from.restoreFrom.URL, from.restoreFrom.CredentialsSecret = directory.String(), cmp.Or(chosen.secret, "s3-keys")
	return from, err
}

func (p *plugin) originInCluster(ctx context.Context, name string) (from origin, err error) {
	var backup v1alpha1.ClickHouseBackup
	reader, err := p.connect()
	if err == nil {
		err = reader.Get(ctx, client.ObjectKey{Namespace: p.namespace(), Name: name}, &backup)
	}
	if err != nil {
		return from, err
	}
	if backup.Status.Phase != v1alpha1.Completed {
		return from, fmt.Errorf("the backup %s has not completed", name)
	}
	source, err := fetch(ctx, reader, engine.ClickHouse, backup.Namespace, backup.Spec.Installation)
	if err != nil {
		return from, err
	}
	if source == nil {
		from, err = p.originInBucket(ctx, bucketFlags{backup.Status.URL, backup.Status.CredentialsSecret})
	} else {
		from, err = originOf(&backup, source)
	}
	from.restoreFrom = chv1.RestoreFrom{Backup: name}
	return from, err
}

// originOf needs no way to the bucket, which a user's own machine may lack.
func originOf(backup *v1alpha1.ClickHouseBackup, source *stored.Resource) (from origin, err error) {
	form, err := source.LastForm()
	if err != nil || len(form.Clusters) == 0 {
		return from, fmt.Errorf("the installation %s has no hosts to go by; use --url", source.Name)
	}
	from.Manifest = archive.Describe(form)
	for _, shard := range backup.Status.Shards {
		from.Parts = append(from.Parts, archive.Part{Cluster: shard.Cluster, Shard: shard.Index})
		from.Replicas = max(from.Replicas, len(shard.Parts))
	}
	if claims := form.Pods[form.Hosts()[0].Host.Pod].DataClaims(); len(claims) > 0 {
		from.storageClass = form.Claim(claims[0]).Spec.StorageClassName
	}
	// Its faults were reported when it was applied.
	if written := decode.Into[chv1.InstallationSpec](source.Written(), finding.Spec,
		&finding.List{}); written.Configuration != nil {
		from.configuration = *written.Configuration
	}
	return from, nil
}

// useEnsembles gives each a new root, or puts the Keeper of a name in their place. It reports whether there is any.
func (from *origin) useEnsembles(keeper, root string) (hasOne bool) {
	blocks := []*chv1.ZooKeeper{&from.configuration.ZooKeeper}
	for i := range from.configuration.Clusters {
		blocks = append(blocks, &from.configuration.Clusters[i].ZooKeeper)
	}
	if keeper != "" {
		for _, block := range blocks {
			*block = chv1.ZooKeeper{}
		}
		blocks[0].Keeper.Name = keeper
	}
	for _, block := range blocks {
		block.Root = ""
		if block.Keeper.Name != "" || len(block.Nodes) > 0 {
			block.Root, hasOne = root, true
		}
	}
	return hasOne
}

func (from origin) installation(name string) *chv1.ClickHouseInstallation {
	made := &chv1.ClickHouseInstallation{ObjectMeta: metav1.ObjectMeta{Name: name}}
	made.SetGroupVersionKind(engine.ClickHouse.Traits().Kind)
	spec, layout := &made.Spec, from.Layout()
	spec.RestoreFrom, spec.Configuration = &from.restoreFrom, &from.configuration
	sources := spec.Configuration.Clusters
	spec.Configuration.Clusters = nil
	for _, cluster := range slices.Sorted(maps.Keys(layout)) {
		own := chv1.Cluster{Name: cluster}
		for _, source := range sources {
			if source.Name == cluster {
				own.Settings, own.Files, own.ZooKeeper = source.Settings, source.Files, source.ZooKeeper
			}
		}
		//nolint:gosec // A resource has at most a thousand hosts.
		own.Layout.ShardsCount, own.Layout.ReplicasCount = manifest.Int(layout[cluster]), manifest.Int(from.Replicas)
		spec.Configuration.Clusters = append(spec.Configuration.Clusters, own)
	}

	size, err := resource.ParseQuantity(from.VolumeSize)
	if err != nil {
		size = resource.MustParse("10Gi") // The source had no volume.
	}
	claim := manifest.ClaimTemplate{Name: "data"}
	claim.Spec.AccessModes, claim.Spec.StorageClassName = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		from.storageClass
	claim.Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: size}
	spec.Templates.VolumeClaimTemplates = []manifest.ClaimTemplate{claim}
	spec.Defaults.Templates.DataVolumeClaimTemplate = claim.Name
	// Without a pod template, the pods meet the restricted level of Pod Security.
	if from.Image != normalize.DefaultImages[engine.ClickHouse] {
		spec.Templates.PodTemplates = []manifest.PodTemplate{{Name: "server", Spec: corev1.PodSpec{
			Containers: []corev1.Container{{Name: engine.ClickHouse.Traits().Container, Image: from.Image}},
		}}}
		spec.Defaults.Templates.PodTemplate = "server"
	}
	return made
}
