package rollout_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/lifecycle"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan/topology"
	"github.com/gatehouse-operator/gatehouse/test/support/scenario"
)

func TestALongRolloutTimesOutOnlyOnAHostThatTakesLong(t *testing.T) {
	g, s := NewWithT(t), scenario.ClickHouse("layout.replicasCount=2")
	g.Expect(s.Edit(scenario.NewImage).Restarts()).To(ConsistOf("0-1"))
	s.Now = s.Now.Add(time.Hour)
	s.Start("0-1")
	waitedSince := func() time.Time { return s.Plan().Hosts[0].Wait.Since }
	g.Expect(s.Plan().Hosts[0].Wait.Cause).To(HaveField("Reason", topology.ForDiscovery))
	g.Expect(waitedSince()).To(BeZero())

	s.Settle()
	s.Server("0-1").Status.Lag = time.Hour
	g.Expect(waitedSince()).To(Equal(s.Pod("0-1").CreationTimestamp.Time))
}

func TestABackupHoldsARestartThatComesWithNoEdit(t *testing.T) {
	g, s := NewWithT(t), scenario.ClickHouse()
	s.Later(24 * time.Hour)
	s.BackingUp = map[string]topology.Backup{s.Name("0-0"): {Name: "nightly", Began: s.Now}}
	s.StatefulSet("0-0").Spec.Template.Annotations[keys.RestartedAt] = "now"
	g.Expect(s.Plan().Hosts[0].Wait).To(HaveField("Reason", topology.ForBackup))
	s.Now = s.Now.Add(time.Hour)
	g.Expect(s.Plan().Phases[s.Name("0-0")].Restart).To(Equal(lifecycle.Replacing))
}

func TestAnUnreadyPodThatKeepsADeletedClaimIsNotRestarted(t *testing.T) {
	g, s := NewWithT(t), scenario.ClickHouse()
	s.Pod("0-0").Spec.NodeName, s.Pod("0-0").Status.Conditions = "node", nil
	s.Claim("0-0").DeletionTimestamp, s.Claim("0-0").Status.Phase = new(metav1.NewTime(s.Now)), corev1.ClaimBound
	s.Edit(scenario.NewImage).Later(time.Minute)
	g.Expect(s.Restarts()).To(BeEmpty())
	s.Claim("0-0").DeletionTimestamp = nil
	g.Expect(s.Restarts()).To(ConsistOf("0-0"))
}
