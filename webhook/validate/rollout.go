package validate

import (
	"slices"
	"strings"

	chv1 "github.com/gatehouse-operator/gatehouse/api/clickhouse/v1"
	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
)

func rolloutOptions(s subject) {
	written, at := s.spec.Reconcile, s.spec.ReconcilePath
	if s.spec.Engine == engine.Keeper && (written.Policy == "wait" || written.Policy == "nowait") {
		s.Add(finding.NoEffect, at.Child("policy"), "has no effect on a Keeper")
	}
	s.createFailure(written.StatefulSet.Create.OnFailure, at.Child("statefulSet", "create", "onFailure"))
	s.hooks(written.Host.Hooks, "Host", at.Child("host", "hooks"))
	s.hooks(written.Cluster.Hooks, "Cluster", at.Child("cluster", "hooks"))
	for _, cluster := range s.spec.Clusters {
		s.hooks(cluster.Reconcile.Host.Hooks, "Host", cluster.Path.Child("reconcile", "host", "hooks"))
		s.hooks(cluster.Reconcile.Hooks, "Cluster", cluster.Path.Child("reconcile", "hooks"))
	}
}

func (s subject) createFailure(action chv1.CreateFailureAction, at finding.Path) {
	if action == "delete" {
		s.Add(finding.NoEffect, at, "delete acts as abort: Gatehouse deletes nothing because of an error")
	}
}

// hooks takes the scope, Host or Cluster, with which the names of their events must start.
func (s subject) hooks(written chv1.Hooks, scope string, at finding.Path) {
	// These would need a server that does not run yet, or no longer does.
	never := map[string][]normalized.Event{
		"pre":  {normalized.HostCreate, normalized.HostStart, normalized.ClusterCreate, normalized.ClusterDelete},
		"post": {normalized.HostDelete, normalized.HostStop, normalized.HostShutdown, normalized.ClusterDelete},
	}
	for i, list := range [][]chv1.Hook{written.Pre, written.Post} {
		when := []string{"pre", "post"}[i]
		for h, hook := range list {
			at := at.Child(when).Index(h)
			switch {
			case s.Covers(at):
			case len(hook.Events) == 0:
				s.Add(finding.BadValue, at.Child("events"), "is required").Fix("write [Any] for every change")
			case len(hook.SQL.Queries) == 0:
				s.Add(finding.NoEffect, at, "has no effect without sql.queries")
			case hook.Target != "" && scope == "Host":
				s.Add(finding.NoEffect, at.Child("target"), "has no effect on a host's hook")
			}
			for e, written := range hook.Events {
				event := normalized.Event(written)
				if event != "" && event != normalized.AnyEvent && !strings.HasPrefix(string(event), scope) ||
					slices.Contains(never[when], event) {
					s.Add(finding.NoEffect, at.Child("events").Index(e),
						"%s never fires a %s hook of a %s", event, when, strings.ToLower(scope))
				}
			}
		}
	}
}
