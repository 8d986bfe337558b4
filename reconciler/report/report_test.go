package report_test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
	"github.com/gatehouse-operator/gatehouse/reconciler/report"
	"github.com/gatehouse-operator/gatehouse/test/support/fixture"
)

func waiting(wait topology.Wait) plan.HostState {
	return plan.HostState{Name: "h", Wait: &wait}
}

func TestTheLifeOfATask(t *testing.T) {
	resource := fixture.New(engine.ClickHouse, "spec.taskID=t1", "metadata.generation=1").Over(nil)
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	up, slow := plan.HostState{Name: "h", Ready: true}, waiting(topology.Wait{Reason: topology.ForNode, Since: start})
	failing := waiting(topology.Wait{Reason: topology.ForContainer, Since: start})
	missing := waiting(topology.Wait{Reason: topology.ForPodCreation})
	for _, step := range []struct {
		second     int
		host       plan.HostState
		phase      status.Phase
		holds      string
		event      string
		recheckSec int
	}{
		{0, slow, status.InProgress, status.Reconciling, "ReconcileStarted", 300},
		{10, failing, status.InProgress, status.Stalled, "PodFailing", 290},
		{300, slow, status.Aborted, status.Stalled, "TimedOut", 0},
		{305, missing, status.InProgress, status.Reconciling, "", 300},
		{308, missing, status.InProgress, status.Reconciling, "", 297},
		{310, up, status.Completed, status.Ready, "ReconcileCompleted", 0},
		{320, up, status.Completed, status.Ready, "", 0},
		{900, slow, status.Completed, status.Stalled, "TimedOut", 0},
	} {
		g, reporter := NewWithT(t), report.New(resource, start.Add(time.Duration(step.second)*time.Second))
		reporter.Progress(fixture.FormOf(resource), plan.Plan{Hosts: []plan.HostState{step.host}})
		g.Expect(reporter.Phase).To(Equal(step.phase), "second %d", step.second)
		for _, kind := range []string{status.Ready, status.Reconciling, status.Stalled} {
			g.Expect(meta.IsStatusConditionTrue(reporter.Conditions, kind)).
				To(Equal(kind == step.holds), "second %d: %s", step.second, kind)
		}
		reasons := ""
		for _, event := range report.Events(&resource.Status.Status, &reporter.Status) {
			reasons += event.Reason
		}
		g.Expect(reasons).To(Equal(step.event))
		g.Expect(reporter.RecheckIn).To(Equal(time.Duration(step.recheckSec) * time.Second))
		resource.Status.Status = reporter.Status
	}
	NewWithT(t).Expect(resource.Status.TaskIDsCompleted).To(ConsistOf("t1"))
}

func TestTheListsOfAStatusAreBounded(t *testing.T) {
	resource := fixture.New(engine.ClickHouse).Over(nil)
	var observed plan.Plan
	for i := range 100 {
		observed.Hosts = append(observed.Hosts, plan.HostState{
			Name: fmt.Sprint(i), Wait: &topology.Wait{Reason: topology.ForNode},
		})
		observed.Problems = []topology.Problem{{Reason: "R", Message: fmt.Sprint(i)}}
		resource.Generation++
		reporter := report.New(resource, time.Now())
		reporter.Progress(fixture.FormOf(resource), observed)
		resource.Status.Status = reporter.Status
	}
	NewWithT(t).Expect(resource.Status).To(And(
		HaveField("HostsWaiting", HaveLen(20)), HaveField("TaskIDsStarted", HaveLen(10)),
		HaveField("Errors", And(HaveLen(10), ContainElement("[R] 99")))))
}

func TestOnlyNewsOfProgressMayWait(t *testing.T) {
	g, resource, now := NewWithT(t), fixture.New(engine.ClickHouse).Over(nil), time.Now()
	written := now
	pauseFor := func(host plan.HostState) time.Duration {
		now = now.Add(time.Minute)
		reporter := report.New(resource, now)
		reporter.Progress(fixture.FormOf(resource), plan.Plan{Hosts: []plan.HostState{host}})
		defer func() { resource.Status.Status = reporter.Status }()
		return report.Pause(&resource.Status.Status, &reporter.Status, written)
	}
	g.Expect(pauseFor(waiting(topology.Wait{Reason: topology.ForNode}))).To(BeZero(), "a task has begun")
	g.Expect(pauseFor(plan.HostState{Wait: &topology.Wait{Reason: topology.ForTablesLoaded}, Ready: true})).
		To(BeNumerically("~", 2*time.Second, 10*time.Millisecond))
	written = now.Add(time.Hour)
	g.Expect(pauseFor(waiting(topology.Wait{Reason: topology.ForNode}))).
		To(BeNumerically("~", 8*time.Second, 10*time.Millisecond), "it has taken long")
	g.Expect(pauseFor(waiting(topology.Wait{Reason: topology.ForContainer, Detail: "a", Since: now}))).
		To(BeZero(), "it is stalled")
	g.Expect(pauseFor(waiting(topology.Wait{Reason: topology.ForContainer, Detail: "b", Since: now}))).
		To(BeZero(), "for another cause")
	g.Expect(pauseFor(plan.HostState{Ready: true})).To(BeZero(), "it is completed")
	g.Expect(pauseFor(waiting(topology.Wait{Reason: topology.ForNode}))).To(BeZero(), "it is no longer ready")
}
