// Package operatorconfig holds what an administrator decides for all installations.
package operatorconfig

import (
	"cmp"
	"slices"

	chv1 "github.com/gatehouse-operator/gatehouse/api/clickhouse/v1"
	"github.com/gatehouse-operator/gatehouse/api/manifest"
	"github.com/gatehouse-operator/gatehouse/api/migration"
)

// Defaults are the built-in defaults with every ClickHouseOperatorConfiguration laid over them.
type Defaults struct {
	User chv1.DefaultUser
	// HostRegexp is empty for the installation's own hosts.
	HostRegexp          string
	RestartRules        []chv1.VersionedRestartRules
	Labels, Annotations chv1.Propagation
	ScopeLabels         bool
	Concurrency         chv1.Concurrency
	Host                chv1.HostPolicy
	StatefulSet         chv1.StatefulSetPolicy
	Security            manifest.Security
	Metrics             chv1.MetricsCollection
	// A resource's series get its labels and its MetricAnnotations, but not the ExcludedMetricLabels.
	MetricAnnotations, ExcludedMetricLabels []string

	RevisionHistoryLimit int32
	// GraceSeconds is zero if the reconciler is to choose.
	GraceSeconds int32

	warnOnly []chv1.LoweredRules
}

// LoweredRules returns the IDs of those that only warn in a namespace.
func (d *Defaults) LoweredRules(namespace string) []string {
	var ids []string
	for _, exception := range d.warnOnly {
		if slices.Contains(exception.Namespaces, namespace) {
			ids = append(ids, exception.Rules...)
		}
	}
	return ids
}

// Combine applies configurations in order: later values win, and lists add up.
func Combine(configurations ...*chv1.OperatorSpec) Defaults {
	defaults := Defaults{
		User:        chv1.DefaultUser{Profile: "default", Quota: "default", NetworksIP: []string{"::1", "127.0.0.1"}},
		Concurrency: chv1.Concurrency{ShardsThreadsNumber: 5, ShardsMaxConcurrencyPercent: 50},
		StatefulSet: chv1.StatefulSetPolicy{
			Create: chv1.CreatePolicy{OnFailure: "ignore"}, Update: chv1.UpdatePolicy{OnFailure: "abort", Timeout: 300},
			Recreate: chv1.RecreatePolicy{OnDataLoss: "recreate"},
		},
		RevisionHistoryLimit: 10,
	}
	for _, spec := range configurations {
		defaults.apply(spec)
	}
	return defaults
}

func (d *Defaults) apply(spec *chv1.OperatorSpec) {
	server, flat := spec.ClickHouse.Configuration, spec.FlatKeys
	user := server.User.Default
	d.User.Profile = cmp.Or(flat.UserDefaultProfile, user.Profile, d.User.Profile)
	d.User.Quota = cmp.Or(flat.UserDefaultQuota, user.Quota, d.User.Quota)
	d.User.Password = cmp.Or(flat.UserDefaultPassword, user.Password, d.User.Password)
	d.User.NetworksIP = slices.Concat(d.User.NetworksIP, user.NetworksIP, flat.UserDefaultNetworksIP)
	d.HostRegexp = cmp.Or(flat.HostRegexpTemplate, server.Network.HostRegexpTemplate, d.HostRegexp)
	if migration.IsLoosePattern(d.HostRegexp) {
		// It is in every copy of the Altinity operator's configuration, and means the installation's own hosts.
		d.HostRegexp = ""
	}
	d.warnOnly = append(d.warnOnly, spec.Admission.WarnOnly...)
	d.RestartRules = append(d.RestartRules, spec.ClickHouse.ConfigurationRestartPolicy.Rules...)

	d.Labels.Include = slices.Concat(d.Labels.Include, spec.Label.Include, flat.IncludeLabels)
	d.Labels.Exclude = slices.Concat(d.Labels.Exclude, spec.Label.Exclude, flat.ExcludeLabels)
	d.Annotations.Include = slices.Concat(d.Annotations.Include, spec.Annotation.Include, flat.IncludeAnnotations)
	d.Annotations.Exclude = slices.Concat(d.Annotations.Exclude, spec.Annotation.Exclude, flat.ExcludeAnnotations)
	d.ScopeLabels = cmp.Or(flat.AppendScopeLabels, spec.Label.AppendScope).Or(d.ScopeLabels)

	collection := spec.ClickHouse.Metrics
	d.Metrics.Timeouts.Collect = cmp.Or(collection.Timeouts.Collect, d.Metrics.Timeouts.Collect)
	d.Metrics.TablesRegexp = cmp.Or(collection.TablesRegexp, d.Metrics.TablesRegexp)
	d.Metrics.ExcludeRegexp = slices.Concat(d.Metrics.ExcludeRegexp, collection.ExcludeRegexp)
	d.ExcludedMetricLabels = slices.Concat(d.ExcludedMetricLabels, spec.Metrics.Labels.Exclude)
	d.MetricAnnotations = slices.Concat(d.MetricAnnotations, spec.Metrics.Annotations.Include)

	d.Concurrency = Overlay(d.Concurrency, spec.Reconcile.Runtime.Concurrency)
	d.Host = OverlayHost(OverlayHost(d.Host, spec.Reconcile.Host), chv1.HostPolicy{
		Wait: chv1.HostWait{Exclude: flat.WaitExclude},
	})
	d.StatefulSet = OverlayStatefulSet(OverlayStatefulSet(d.StatefulSet, spec.Reconcile.StatefulSet),
		chv1.StatefulSetPolicy{
			Create: chv1.CreatePolicy{OnFailure: flat.OnCreateFailure},
			Update: chv1.UpdatePolicy{OnFailure: flat.OnUpdateFailure, Timeout: flat.UpdateTimeout},
		})
	var access manifest.Security
	access.ClickHouse.TLS.RootCA = spec.ClickHouse.Access.RootCA
	d.Security = OverlaySecurity(OverlaySecurity(d.Security, access), spec.Security.Security)
	d.RevisionHistoryLimit = cmp.Or(int32(flat.RevisionHistoryLimit), int32(spec.StatefulSet.RevisionHistoryLimit),
		d.RevisionHistoryLimit)
	d.GraceSeconds = cmp.Or(int32(flat.TerminationGracePeriod), int32(spec.Pod.TerminationGracePeriod), d.GraceSeconds)
}
