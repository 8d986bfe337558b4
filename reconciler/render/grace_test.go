package render_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/migration"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
	"github.com/gatehouse-operator/gatehouse/test/support/fixture"
)

func TestAPodOutlastsItsServersWaitForQueriesUnlessTheUserSaysOtherwise(t *testing.T) {
	for _, c := range []struct {
		written []string
		stored  int64
		want    int64
	}{
		{want: 120},
		{stored: 30, want: 120},
		{stored: 90, want: 90},
		{written: []string{"pod.spec.terminationGracePeriodSeconds=30"}, stored: 30, want: 30},
	} {
		written := fixture.New(engine.ClickHouse, c.written...)
		form, resource := written.Form(), written.Resource()
		if c.stored > 0 {
			form.Version, form.Pods[0].Spec.TerminationGracePeriodSeconds = 1, &c.stored
		}
		migration.Apply(form, migration.Written{Metadata: &resource.ObjectMeta, Spec: resource.Spec})
		pod := render.PodTemplate(form, form.Hosts()[0]).Spec
		NewWithT(t).Expect(pod.TerminationGracePeriodSeconds).To(HaveValue(Equal(c.want)), "%+v", c)
	}
}
