package hooks_test

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/gatehouse-operator/gatehouse/reconciler/plan/probe"
	"github.com/gatehouse-operator/gatehouse/test/support/scenario"
)

// on returns a hook whose statement is the name of its event.
func on(event string, more ...string) string {
	return "{events: [" + event + "], sql: {queries: [" + event + "]}, " + strings.Join(more, ", ") + "}"
}

func TestWhichHooksOfAHostRun(t *testing.T) {
	var all []string
	for _, event := range []string{
		"HostRollout", "HostUpdate", "HostShutdown", "HostStop", "HostCreate", "HostDelete",
	} {
		all = append(all, on(event))
	}
	list := "[" + strings.Join(all, ", ") + "]"
	for name, c := range map[string]struct {
		edit, started string
		before, after []string
	}{
		"a new image": {
			edit: scenario.NewImage, started: "0-1",
			before: []string{"0-1: HostRollout", "0-1: HostUpdate", "0-1: HostShutdown"},
			after:  []string{"0-1: HostRollout", "0-1: HostUpdate"},
		},
		"a stop": {
			edit:   "spec.stop=true",
			before: []string{"0-0: HostShutdown", "0-1: HostShutdown", "0-0: HostStop", "0-1: HostStop"},
		},
		"a new host":     {edit: "layout.replicasCount=3", started: "0-2", after: []string{"0-2: HostCreate"}},
		"a removed host": {edit: "layout.replicasCount=1", before: []string{"0-1: HostShutdown", "0-1: HostDelete"}},
	} {
		for when, wanted := range map[string][]string{"pre": c.before, "post": c.after} {
			t.Run(name+" "+when, func(t *testing.T) {
				s := scenario.ClickHouse("layout.replicasCount=2", "spec.reconcile.host.hooks."+when+"="+list)
				s.Edit(c.edit).Settle()
				if c.started != "" {
					s.Start(c.started)
					// A pre hook of the next host is not what this is about.
					s.StartUnready("0-0")
					if c.started == "0-2" {
						s.Start("0-0")
					}
					s.Settle()
				}
				NewWithT(t).Expect(s.SentOf(probe.RunHook)).To(Equal(wanted))
			})
		}
	}
}

func TestAHookThatFailsHoldsItsHostUnlessThatIsIgnored(t *testing.T) {
	for policy, restarts := range map[string]int{"Fail": 0, "Ignore": 1} {
		t.Run(policy, func(t *testing.T) {
			g := NewWithT(t)
			s := scenario.ClickHouse(
				"spec.reconcile.host.hooks.pre=[" + on("HostUpdate", "failurePolicy: "+policy) + "]")
			s.Server("0-0").Failing = []probe.Kind{probe.RunHook}
			g.Expect(s.Edit(scenario.NewImage).Restarts()).To(HaveLen(restarts))
			g.Expect(s.Plan().Problems).To(HaveLen(1 - restarts))
		})
	}
}

func TestWhereAClustersHookRunsOnceForEachEdit(t *testing.T) {
	for target, hosts := range map[string][]string{
		"FirstHost": {"0-0"},
		"AllShards": {"0-0", "1-0"},
		"AllHosts":  {"0-0", "0-1", "1-0", "1-1"},
	} {
		t.Run(target, func(t *testing.T) {
			hook := on("ClusterReconcile", "target: "+target)
			s := scenario.ClickHouse("layout={shardsCount: 2, replicasCount: 2}",
				"cluster.reconcile.hooks.pre=["+hook+"]")
			s.Edit("settings.max_concurrent_queries=7").Settle()
			s.Answers = &probe.Cache{}
			s.Settle()
			var ran []string
			for _, sent := range s.SentOf(probe.RunHook) {
				ran = append(ran, strings.TrimSuffix(sent, ": ClusterReconcile"))
			}
			NewWithT(t).Expect(ran).To(Equal(hosts))
		})
	}
}

func TestAClustersPostHookDoesNotWaitForAStatefulSetThatIsKept(t *testing.T) {
	s := scenario.ClickHouse("layout.replicasCount=2", "spec.reconcile.cleanup.unknownObjects.statefulSet=Retain",
		"cluster.reconcile.hooks.post=["+on("ClusterReconcile")+"]")
	s.Edit("layout.replicasCount=1").Later(time.Minute)
	NewWithT(t).Expect(s.SentOf(probe.RunHook)).To(ConsistOf("0-0: ClusterReconcile"))
}
