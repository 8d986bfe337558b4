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
	for text, reencode := range map[string]func(string) (string, error){
		`{"kind":"Starting","since":5,"replaces":"uid","event":"HostRollout"}`: func(text string) (string, error) {
			stage, err := state.StageOf(&appsv1.StatefulSet{ObjectMeta: annotated("gatehouse.dev/stage", text)})
			return stage.Encode(), err
		},
		`{"at":5,"revision":"r","endpoint":"8123","template":"t","startedSince":4}`: func(text string) (string, error) {
			adoption, err := state.AdoptionOf(&appsv1.StatefulSet{ObjectMeta: annotated("gatehouse.dev/adopted", text)})
			return adoption.Encode(), err
		},
		`{"members":[{"name":"a","cluster":"c","shard":"0","address":"b","port":9444,"id":2,` +
			`"change":"Joining","since":5}],` +
			`"attempt":1,"changedAt":5,"hooks":{"c":{"pre":2,"post":1,"new":true}}}`: func(
			text string,
		) (string, error) {
			membership, err := state.MembershipOf(&corev1.ConfigMap{
				ObjectMeta: annotated("gatehouse.dev/roster", text),
			})
			return membership.Encode(), err
		},
		`{"uid":"u","since":1,"host":"a","template":"data","log":true}`: func(text string) (string, error) {
			claim, _ := state.ClaimOf(&corev1.PersistentVolumeClaim{
				ObjectMeta: annotated("gatehouse.dev/claimed-by", text),
			}, "u")
			return claim.Encode(), nil
		},
		`{"host":"a","cluster":"c","shard":"0","replica":"a","replicas":[{"path":"/t","name":"0|a","database":true}],` +
			`"guess":true,"quiet":"2026-01-01T00:00:00Z","gone":true}`: func(text string) (string, error) {
			record := &corev1.ConfigMap{Data: map[string]string{"departure.json": text}}
			record.Name = "a-departure"
			removal, err := state.RemovalOf(record)
			return removal.ConfigMap(fixture.New(engine.ClickHouse).Form()).Data["departure.json"], err
		},
		"tls:8443": func(text string) (string, error) {
			return state.EndpointOf(&corev1.Pod{ObjectMeta: annotated("gatehouse.dev/endpoint", text)}).Encode(), nil
		},
		"a-b-c- 5000 1": func(text string) (string, error) {
			return state.RefreshOf(&corev1.Pod{ObjectMeta: annotated("gatehouse.dev/mounted-files", text)}).
				Encode(), nil
		},
	} {
		NewWithT(t).Expect(reencode(text)).To(Equal(text))
	}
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
