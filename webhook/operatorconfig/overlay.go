package operatorconfig

import (
	"cmp"

	chv1 "github.com/gatehouse-operator/gatehouse/api/clickhouse/v1"
	"github.com/gatehouse-operator/gatehouse/api/manifest"
)

// Overlay returns the limits of base, with those that top sets in their place.
func Overlay(base, top chv1.Concurrency) chv1.Concurrency {
	return chv1.Concurrency{
		ShardsThreadsNumber:         cmp.Or(top.ShardsThreadsNumber, base.ShardsThreadsNumber),
		ShardsMaxConcurrencyPercent: cmp.Or(top.ShardsMaxConcurrencyPercent, base.ShardsMaxConcurrencyPercent),
	}
}

// OverlayHost does the same for the options around a host. Hooks add up.
func OverlayHost(base, top chv1.HostPolicy) chv1.HostPolicy {
	wait, drop := &top.Wait, &top.Drop.Replicas
	wait.Exclude = cmp.Or(wait.Exclude, base.Wait.Exclude)
	wait.ExcludeSeconds = cmp.Or(wait.ExcludeSeconds, base.Wait.ExcludeSeconds)
	wait.Queries = cmp.Or(wait.Queries, base.Wait.Queries)
	wait.QueriesSeconds = cmp.Or(wait.QueriesSeconds, base.Wait.QueriesSeconds)
	wait.Replicas.All = cmp.Or(wait.Replicas.All, base.Wait.Replicas.All)
	wait.Replicas.New = cmp.Or(wait.Replicas.New, base.Wait.Replicas.New)
	wait.Replicas.Delay = cmp.Or(wait.Replicas.Delay, base.Wait.Replicas.Delay)
	wait.Probes.Readiness = cmp.Or(wait.Probes.Readiness, base.Wait.Probes.Readiness)
	drop.OnDelete = cmp.Or(drop.OnDelete, base.Drop.Replicas.OnDelete)
	drop.OnLostVolume = cmp.Or(drop.OnLostVolume, base.Drop.Replicas.OnLostVolume)
	top.Hooks = base.Hooks.Then(top.Hooks)
	return top
}

// OverlayStatefulSet does the same for what follows a failure.
func OverlayStatefulSet(base, top chv1.StatefulSetPolicy) chv1.StatefulSetPolicy {
	top.Create.OnFailure = cmp.Or(top.Create.OnFailure, base.Create.OnFailure)
	top.Update.OnFailure = cmp.Or(top.Update.OnFailure, base.Update.OnFailure)
	top.Update.Timeout = cmp.Or(top.Update.Timeout, base.Update.Timeout)
	top.Recreate.OnDataLoss = cmp.Or(top.Recreate.OnDataLoss, base.Recreate.OnDataLoss)
	return top
}

// OverlaySecurity does the same for the reconciler's own connections.
func OverlaySecurity(base, top manifest.Security) manifest.Security {
	return manifest.Security{
		ClickHouse: manifest.Connection{TLS: overlayTLS(base.ClickHouse.TLS, top.ClickHouse.TLS)},
		ZooKeeper:  manifest.Connection{TLS: overlayTLS(base.ZooKeeper.TLS, top.ZooKeeper.TLS)},
	}
}

func overlayTLS(base, top manifest.ClientTLS) manifest.ClientTLS {
	top.Verify = cmp.Or(top.Verify, base.Verify)
	top.MinVersion = cmp.Or(top.MinVersion, base.MinVersion)
	top.ServerName = cmp.Or(top.ServerName, base.ServerName)
	if top.RootCA == "" && top.RootCASecretRef.Name == "" {
		top.RootCA, top.RootCASecretRef = base.RootCA, base.RootCASecretRef
	}
	return top
}
