package integration_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/test/support/authority"
	"github.com/gatehouse-operator/gatehouse/test/support/fixture"
	"github.com/gatehouse-operator/gatehouse/test/support/harness"
)

var _ = Describe("TLS", forBothKinds(func(s *harness.Space) {
	store := func(signer authority.Authority, name string) {
		GinkgoHelper()
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.Name, Name: "own"}}
		_, err := controllerutil.CreateOrUpdate(context.Background(), s.API, secret, func() (err error) {
			secret.Data, err = signer.Issue(name)
			return err
		})
		Expect(err).NotTo(HaveOccurred())
	}
	newAuthority := func() authority.Authority {
		GinkgoHelper()
		signer, err := authority.New()
		Expect(err).NotTo(HaveOccurred())
		return signer
	}

	It("starts no pod before its Secret fits, and restarts one only for another authority", func() {
		signer, name := newAuthority(), "*."+s.Name+".svc.cluster.local"
		s.Apply("spec.tls.secretName=own", "cluster.insecure=no")
		s.AwaitStalled(status.CertificateProblem, "it does not exist")
		store(signer, "elsewhere.example.com")
		s.AwaitStalled(status.CertificateProblem, "is not for chi-demo-main-0-0.")
		Expect(s.Pods()).To(BeEmpty())

		store(signer, name)
		s.AwaitCompleted()
		before := s.Pods()
		store(signer, name)
		s.Converge("spec.taskID=renewed")
		Expect(s.Pods()).To(Equal(before))

		store(newAuthority(), name)
		Eventually(s.Pods).Should(And(HaveLen(1), Not(Equal(before))))
		s.AwaitCompleted()
	})

	It("says that an issuer needs cert-manager, and touches nothing", func() {
		s.Converge()
		before := s.Pods()
		s.Apply("spec.tls.issuerRef.name=ca")
		s.AwaitStalled(status.CertificateProblem, "needs cert-manager")
		s.Converge("spec.tls=")
		Expect(s.Pods()).To(Equal(before))
	})
}))

var _ = Describe("In a namespace that enforces the restricted level", forBothKinds(func(s *harness.Space) {
	BeforeEach(func() { s.Must("", "label", "namespace", s.Name, "pod-security.kubernetes.io/enforce=restricted") })

	It("pods run that have no template", func() {
		s.Converge("refs.podTemplate=", "spec.templates.podTemplates=", "refs.logVolumeClaimTemplate=logs",
			"claims.1={name: logs, spec: "+fixture.Small+"}")
		Expect(s.Pods()).To(HaveLen(1))
	})

	It("pods run whose template meets it, with all that is added to them", func() {
		s.Converge("refs.logVolumeClaimTemplate=logs", "claims.1={name: logs, spec: "+fixture.Small+"}",
			"container.securityContext={runAsNonRoot: true, allowPrivilegeEscalation: false, capabilities: {drop: "+
				"[ALL]}, seccompProfile: {type: RuntimeDefault}}")
		Expect(s.Pods()).To(HaveLen(1))
	})
}))
