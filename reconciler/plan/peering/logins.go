package peering

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/probe"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// Logins brings in the ways in which hosts prove themselves, all at once and only when every pod can
// follow: a server that sends a secret is refused by one that has none.
func Logins(round probe.Round) (peering state.Peering, warnings []string) {
	var stored state.Peering
	if round.Membership != nil {
		stored = round.Membership.Peering
	}
	servers, wanted := liveServers(round.Snapshot), sharedVariables(round.Form)
	var predating []string
	lacking, replaced := sets.New[string](), sets.New[string]()
	for _, server := range servers {
		if !hasVariable(server.live, render.ClusterSecretVariable) {
			lacking.Insert(render.ClusterSecretVariable)
			predating = append(predating, server.host.Name)
		}
		for _, variable := range wanted {
			if !hasVariable(server.live, variable.Variable) {
				lacking.Insert(variable.Variable)
			} else if server.hasOtherSource(variable) {
				replaced.Insert(variable.Variable)
			}
		}
	}
	if len(predating) == 0 {
		// Without a stand-in, a value that some hosts share is better than none.
		lacking = lacking.Union(replaced)
	}
	if lacking.Len() > 0 {
		peering.Lacking = sets.List(lacking)
	}
	peering.Release = oldestRelease(round, servers, stored)
	peering.Default = defaultUse(round.Snapshot, render.Peering(peering), stored.Default)
	return peering, awaitedRestarts(round.Snapshot, slices.Compact(predating))
}

// oldestRelease goes by the tags of the live images, and by the servers' own word where there is no tag.
// It is empty if the form tells as much.
func oldestRelease(round probe.Round, servers []server, stored state.Peering) string {
	var oldest *version.Version
	for _, server := range servers {
		release := normalized.ImageRelease(server.live.Image)
		if release == nil {
			answer, _ := round.Ask.LastInspection(server.host).Value()
			// It is nil until the server has answered, or one before it has.
			release, _ = version.ParseGeneric(cmp.Or(answer.ClickHouse.Version, stored.Release))
		}
		oldest = normalized.Older(oldest, release)
	}
	if written := round.Form.OldestRelease(); oldest == nil || (written != nil && !oldest.LessThan(written)) {
		return ""
	}
	return oldest.String()
}

// sharedVariables returns the written values that the shared files give all hosts to prove themselves with.
func sharedVariables(form *normalized.Form) []normalized.SecretEnv {
	var variables []normalized.SecretEnv
	for _, cluster := range form.Clusters {
		if cluster.Secret != nil && cluster.Secret.From != nil {
			variables = append(variables, *cluster.Secret.From)
		}
	}
	for _, setting := range form.Common.Settings {
		if setting.From != nil && render.IsInterserverCredential(setting) {
			variables = append(variables, *setting.From)
		}
	}
	return variables
}

// defaultUse keeps default open to the hosts until none of them relies on that. It never opens one that was closed.
func defaultUse(snapshot *topology.Snapshot, peering render.Peering, last state.DefaultUse) state.DefaultUse {
	switch {
	case peering.ClosesDefault(snapshot.Form) && (last == state.DefaultUnused || len(snapshot.Hosts) == 1):
		return state.DefaultUnused
	case peering.NeedsDefault(snapshot.Form):
		return state.DefaultInUse
	case last == state.DefaultInUse, last == state.DefaultRetiring && snapshot.AwaitsReload():
		return state.DefaultRetiring
	}
	return state.DefaultUnused
}

// awaitedRestarts tells of a protection that no rollout is going to bring.
func awaitedRestarts(snapshot *topology.Snapshot, predating []string) []string {
	implicit := func(cluster normalized.Cluster) bool { return cluster.Secret != nil && cluster.Secret.IsImplicit() }
	wanted := snapshot.Form.Peers != normalized.Peers{} || slices.ContainsFunc(snapshot.Form.Clusters, implicit)
	rolling := slices.ContainsFunc(snapshot.Hosts, func(host *topology.Host) bool { return host.Outdated })
	if !wanted || len(predating) == 0 || rolling {
		return nil
	}
	return []string{fmt.Sprintf("the hosts use their generated credentials once all pods have them; "+
		"%d have yet to be restarted, such as %s; set spec.restart to RollingUpdate to have that done now",
		len(predating), predating[0])}
}
