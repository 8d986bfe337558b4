//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/gatehouse-operator/gatehouse/test/support/rig"
)

// The suite looks for refusals after every spec. This one covers the start of the services,
// and shows that there was something to refuse.
var _ = DescribeTable("The shipped roles are all that is held, and enough from the start, for", Label("ci"),
	func(service rig.Service) {
		Expect(operator.Kubectl("get", "deployment", string(service), "--output",
			"jsonpath={.spec.template.spec.serviceAccountName}")).
			To(BeEquivalentTo(service))
		answer, _ := space.TryKubectl("auth", "can-i", "create", "rolebindings", "--as",
			"system:serviceaccount:"+operator.Name+":"+string(service))
		Expect(answer).To(HavePrefix("no"))

		Expect(operator.Forbidden(service, began)).To(BeEmpty())
	},
	Entry("the webhook", rig.Webhook),
	Entry("the reconciler", rig.Reconciler),
)
