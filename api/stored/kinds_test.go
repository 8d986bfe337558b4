package stored_test

import (
	"maps"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime"

	chv1 "github.com/gatehouse-operator/gatehouse/api/clickhouse/v1"
	keeperv1 "github.com/gatehouse-operator/gatehouse/api/keeper/v1"
	"github.com/gatehouse-operator/gatehouse/api/stored"
)

func TestTheStrictTypesRegisterTheSameKinds(t *testing.T) {
	g, lenient, strict := NewWithT(t), runtime.NewScheme(), runtime.NewScheme()
	g.Expect([]error{stored.AddToScheme(lenient), chv1.AddToScheme(strict), keeperv1.AddToScheme(strict)}).
		To(HaveEach(Succeed()))
	g.Expect(slices.Collect(maps.Keys(strict.AllKnownTypes()))).
		To(ConsistOf(slices.Collect(maps.Keys(lenient.AllKnownTypes()))))
}
