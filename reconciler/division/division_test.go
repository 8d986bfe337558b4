package division_test

import (
	"slices"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/gatehouse-operator/gatehouse/reconciler/division"
)

func TestDivision(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Division")
}

var split = []string{"gold:a,b:tier in (gold, platinum)", "east:a,c:", "big::size=big", "west:c,d:"}

func shareOf(name string) division.Share {
	GinkgoHelper()
	share, err := division.Parse(split, name)
	Expect(err).NotTo(HaveOccurred())
	return share
}

func watches(name, namespace string) bool {
	GinkgoHelper()
	namespaces, selector, err := shareOf(name).Namespaces(nil)
	Expect(err).NotTo(HaveOccurred())
	return (len(namespaces) == 0 || slices.Contains(namespaces, namespace)) &&
		selector.Matches(fields.Set{"metadata.namespace": namespace})
}

var _ = DescribeTable("A resource belongs to one division, which watches its namespace",
	func(namespace string, labels map[string]string, owner string) {
		for _, name := range []string{"gold", "east", "big", "west", division.Default} {
			Expect(shareOf(name).Has(namespace, labels)).To(Equal(name == owner), name)
		}
		Expect(watches(owner, namespace)).To(BeTrue())
	},
	EntryDescription("in %s with %v: %s"),
	Entry(nil, "a", map[string]string{"tier": "gold", "size": "big"}, "gold"),
	Entry(nil, "a", map[string]string{"size": "big"}, "east"),
	Entry(nil, "b", nil, division.Default),
	Entry(nil, "c", nil, "east"),
	Entry(nil, "d", map[string]string{"size": "big"}, "big"),
	Entry(nil, "d", nil, "west"),
	Entry(nil, "e", map[string]string{"tier": "gold"}, division.Default),
)

var _ = It("does not watch a namespace in which it can have nothing", func() {
	Expect([]bool{watches(division.Default, "d"), watches("big", "a"), watches("west", "c"), watches("gold", "c")}).
		To(HaveEach(BeFalse()))
	_, _, err := shareOf("west").Namespaces([]string{"c"})
	Expect(err).To(MatchError(ContainSubstring("namespace d, which is not watched")))
})

var _ = DescribeTable("A wrong split is refused", func(says string, texts ...string) {
	Expect(division.Parse(texts, "own")).Error().To(MatchError(ContainSubstring(says)))
},
	Entry(nil, `no division is named "own"`, "other:a:"),
	Entry(nil, "NAME:NAMESPACES:SELECTOR", "own:a"),
	Entry(nil, "needs namespaces or a selector", "own::"),
	Entry(nil, `"A" is not a name`, "own:A:"),
	Entry(nil, "unable to parse", "own::a in b"),
	Entry(nil, "its name is taken", "own:a:", "own:b:"),
	Entry(nil, "match no division", "default:a:"),
)
