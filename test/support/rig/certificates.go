//go:build e2e

package rig

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"slices"

	cmapi "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	cmmeta "github.com/cert-manager/cert-manager/pkg/apis/meta/v1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Renew has cert-manager issue a Certificate again, as cmctl renew does, and returns the new one.
func (s *Space) Renew(name string) *x509.Certificate {
	GinkgoHelper()
	var certificate cmapi.Certificate
	Expect(s.Get(name, &certificate)).To(Succeed())
	issued := func() []byte { return s.Secret(certificate.Spec.SecretName, corev1.TLSCertKey) }
	old := issued()

	Eventually(func() error {
		if err := s.Get(name, &certificate); err != nil {
			return err
		}
		others := slices.DeleteFunc(certificate.Status.Conditions, func(condition cmapi.CertificateCondition) bool {
			return condition.Type == cmapi.CertificateConditionIssuing
		})
		certificate.Status.Conditions = slices.Concat(others, []cmapi.CertificateCondition{{
			Type: cmapi.CertificateConditionIssuing, Status: cmmeta.ConditionTrue, Reason: "ManuallyTriggered",
			LastTransitionTime: new(metav1.Now()), ObservedGeneration: certificate.Generation,
		}})
		return s.Client.Status().Update(context.Background(), &certificate)
	}).Should(Succeed())

	Eventually(issued).ShouldNot(Equal(old))
	block, _ := pem.Decode(issued())
	Expect(block).NotTo(BeNil())
	return must(x509.ParseCertificate(block.Bytes))
}
