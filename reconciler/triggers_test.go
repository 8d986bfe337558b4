package reconciler

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

func TestWhichChangesOfAPodBringAReconcile(t *testing.T) {
	annotate := func(key string) func(*corev1.Pod) {
		return func(pod *corev1.Pod) { pod.Annotations[key] = "other" }
	}
	for name, c := range map[string]struct {
		change func(*corev1.Pod)
		counts bool
	}{
		"nothing more":                {func(*corev1.Pod) {}, false},
		"our annotation":              {annotate(keys.Revision), true},
		"an annotation from the spec": {annotate("team"), true},
		"a request for a restart":     {annotate(keys.RestartedAt), true},
		"a label":                     {func(pod *corev1.Pod) { pod.Labels = map[string]string{"a": "b"} }, true},
		"its status":                  {func(pod *corev1.Pod) { pod.Status.PodIP = "10.0.0.2" }, true},
	} {
		before := &corev1.Pod{}
		before.Annotations = map[string]string{state.DeclaredKeysKey: ";team", "team": "data"}
		after := before.DeepCopy()
		after.ResourceVersion, after.Annotations["mesh.example.com/state"] = "2", "joined"
		c.change(after)
		NewWithT(t).Expect(!isSameToUs(before, after)).To(Equal(c.counts), name)
	}
}
