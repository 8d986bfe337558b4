// Package hooks runs the user's SQL before and after a change to a host or a cluster. A hook runs at
// least once. A host that is down has none run, so that a hook never stands in the way of its repair.
package hooks

import (
	"fmt"
	"slices"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/probe"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
)

// moment is before a change or after it.
type moment string

const (
	pre  moment = "pre"
	post moment = "post"
)

// implied are the wider events of which an event is a case.
var implied = map[moment]map[normalized.Event][]normalized.Event{
	pre: {
		normalized.HostRollout:       {normalized.HostUpdate, normalized.HostShutdown},
		normalized.HostConfigRestart: {normalized.HostUpdate, normalized.HostShutdown},
		normalized.HostStop:          {normalized.HostShutdown},
		normalized.HostDelete:        {normalized.HostShutdown},
	},
	post: {
		normalized.HostRollout:       {normalized.HostUpdate},
		normalized.HostConfigRestart: {normalized.HostUpdate},
	},
}

func fires(hook normalized.Hook, when moment, event normalized.Event) bool {
	return hook.FiresOn(event) || hook.FiresOn(implied[when][event]...)
}

// AnyAfter reports whether a cluster's hosts have a hook to run after an event.
func AnyAfter(cluster *normalized.Cluster, event normalized.Event) bool {
	return slices.ContainsFunc(cluster.HostLifecycle.HostHooks.Post, func(hook normalized.Hook) bool {
		return fires(hook, post, event)
	})
}

// QueriesBefore returns the statements of all hooks that a cluster's hosts run before an event.
func QueriesBefore(cluster *normalized.Cluster, event normalized.Event) []string {
	var queries []string
	for _, hook := range cluster.HostLifecycle.HostHooks.Pre {
		if fires(hook, pre, event) {
			queries = append(queries, hook.Queries...)
		}
	}
	return queries
}

// RunBefore runs a host's pre hooks in order, once for each pod.
func RunBefore(ask *probe.Asker, host *topology.Host, event normalized.Event) *topology.Wait {
	return runOnHost(ask, host, pre, host.Cluster.HostLifecycle.HostHooks.Pre, event)
}

// RunAfter runs its post hooks.
func RunAfter(ask *probe.Asker, host *topology.Host, event normalized.Event) *topology.Wait {
	return runOnHost(ask, host, post, host.Cluster.HostLifecycle.HostHooks.Post, event)
}

func runOnHost(
	ask *probe.Asker, host *topology.Host, when moment, hooks []normalized.Hook, event normalized.Event,
) *topology.Wait {
	for i, hook := range hooks {
		if !fires(hook, when, event) || !host.CanBeAsked() {
			continue
		}
		if wait := run(ask, host, hook, fmt.Sprintf("%s hook %d for %s", when, i+1, event), ""); wait != nil {
			return wait
		}
	}
	return nil
}

func run(ask *probe.Asker, host *topology.Host, hook normalized.Hook, name, occasion string) *topology.Wait {
	switch answer := ask.RunHook(host, hook, name, occasion); {
	case answer.IsPending():
		return answer.Await(topology.Wait{Reason: topology.ForHook, Detail: name})
	case answer.Err != nil && !hook.IgnoreFailure:
		wait := &topology.Wait{Reason: topology.ForHookSuccess, Detail: name}
		return wait.Stalls(status.HookFailed, "the %s failed on %s: %s", name, host.Name, answer.Err)
	}
	return nil
}
