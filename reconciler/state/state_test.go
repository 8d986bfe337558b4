package state_test

import (
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
	"github.com/gatehouse-operator/gatehouse/test/support/fixture"
)

func annotated(key, value string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Annotations: map[string]string{key: value}}
}

// Each text is as the first release stored it.
func TestWhatWasStoredIsWrittenBackUnchanged(t *testing.T) {
	const (
		stage    = `{"kind":"Starting","since":5,"replaces":"uid","event":"HostRollout"}`
		adoption = `{"at":5,"revision":"r","endpoint":"8123","template":"t","startedSince":4}`
		roster   = `{"members":[{"name":"a","cluster":"c","shard":"0","address":"b","port":9444,"id":2,` +
			`"change":"Joining","since":5}],"attempt":1,"changedAt":5,"hooks":{"c":{"pre":2,"post":1,"new":true}}}`
		claim     = `{"uid":"u","since":1,"host":"a","template":"data","log":true}`
		endpoint  = "tls:8443"
		refresh   = "a-b-c- 5000 1"
		departure = `{"host":"a","cluster":"c","shard":"0","replica":"a",` +
			`"replicas":[{"path":"/t","name":"0|a","database":true}],` +
			`"guess":true,"quiet":"2026-01-01T00:00:00Z","gone":true}`
	)
	g, stored := NewWithT(t), metav1.ObjectMeta{Name: "a-departure", Annotations: map[string]string{
		"gatehouse.dev/stage":         stage,
		"gatehouse.dev/adopted":       adoption,
		"gatehouse.dev/roster":        roster,
		"gatehouse.dev/claimed-by":    claim,
		"gatehouse.dev/endpoint":      endpoint,
		"gatehouse.dev/mounted-files": refresh,
	}}
	set, pod := &appsv1.StatefulSet{ObjectMeta: stored}, &corev1.Pod{ObjectMeta: stored}
	configMap := &corev1.ConfigMap{ObjectMeta: stored, Data: map[string]string{"departure.json": departure}}
	g.Expect(state.StageOf(set)).To(HaveField("Encode()", stage))
	g.Expect(state.AdoptionOf(set)).To(HaveField("Encode()", adoption))
	g.Expect(state.MembershipOf(configMap)).To(HaveField("Encode()", roster))
	g.Expect(state.EndpointOf(pod).Encode()).To(Equal(endpoint))
	g.Expect(state.RefreshOf(pod).Encode()).To(Equal(refresh))
	claimed, _ := state.ClaimOf(&corev1.PersistentVolumeClaim{ObjectMeta: stored}, "u")
	g.Expect(claimed.Encode()).To(Equal(claim))
	removal, err := state.RemovalOf(configMap)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(removal.ConfigMap(fixture.New(engine.ClickHouse).Form()).Data).To(Equal(configMap.Data))
}

func TestAStageThatCannotBeReadIsNotServing(t *testing.T) {
	for _, text := range []string{
		"{", "null", "[]", `{"kind":"Later"}`, `{"kind":"Unreadable"}`, `{"kind":"RolledBack"}`,
	} {
		g := NewWithT(t)
		stage, err := state.StageOf(&appsv1.StatefulSet{ObjectMeta: annotated(state.StageKey, text)})
		g.Expect(err).To(HaveOccurred(), text)
		g.Expect(stage.Phase).To(Equal(state.Unreadable), text)
	}
}
