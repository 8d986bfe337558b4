package topology

import (
	"bytes"
	"cmp"
	"crypto/x509"
	"errors"
	"time"

	cmapi "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	cmmeta "github.com/cert-manager/cert-manager/pkg/apis/meta/v1"

	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// awaitCertificate starts no pod without a certificate that its peers will accept.
func (s *Snapshot) awaitCertificate(host *Host) *Wait {
	name := s.Form.TLSSecret(host.Position.Host)
	if name == "" || s.Form.Stop {
		return nil
	}
	issuer, certificate := s.Form.TLS.Issuer, s.Certificates[name]
	fault := s.faultOf(certificate, host)
	if fault == nil {
		if issuer == nil || len(s.Hosts) == 1 || !isSelfSigned(certificate.Leaf) {
			return nil
		}
		return (&Wait{Reason: ForTrustedCertificate}).Stalls(status.CertificateProblem,
			"the issuer %s signs each certificate with its own key, so hosts cannot trust each other; use a CA issuer",
			issuer.Name)
	}

	wait := &Wait{Reason: ForCertificate, Detail: name, Err: fault}
	if issuer == nil || certificate.Fault != nil {
		return wait.Stalls(status.CertificateProblem, "the Secret %s cannot be used: %s", name, fault)
	}
	if request := kube.Get[*cmapi.Certificate](s.Live, name); request != nil {
		return &Wait{
			Reason: ForIssuance, Detail: name, Err: issuanceFault(request), Since: request.CreationTimestamp.Time,
		}
	}
	return wait
}

func (s *Snapshot) faultOf(certificate kube.Certificate, host *Host) error {
	leaf, name := certificate.Leaf, s.Form.DNSName(host.Position.Host.Service.Name)
	switch {
	case leaf == nil:
		return cmp.Or(certificate.Fault, errors.New("it does not exist"))
	case leaf.VerifyHostname(name) != nil:
		return errors.New("its certificate is not for " + name)
	case s.Now.After(leaf.NotAfter):
		return errors.New("its certificate expired on " + leaf.NotAfter.UTC().Format(time.DateOnly))
	}
	return nil
}

func isSelfSigned(leaf *x509.Certificate) bool {
	return bytes.Equal(leaf.RawIssuer, leaf.RawSubject) &&
		leaf.CheckSignature(leaf.SignatureAlgorithm, leaf.RawTBSCertificate, leaf.Signature) == nil
}

// issuanceFault returns cert-manager's own account of a certificate that is not ready, or nil.
func issuanceFault(request *cmapi.Certificate) error {
	var fault error
	for _, condition := range request.Status.Conditions {
		if condition.Status == cmmeta.ConditionFalse &&
			(fault == nil || condition.Type == cmapi.CertificateConditionIssuing) {
			fault = errors.New(condition.Message)
		}
	}
	return fault
}

// hasOtherAuthority reports whether a pod trusts other authorities than its usable certificate has.
// A server reads those only at its start.
func (s *Snapshot) hasOtherAuthority(host *Host) bool {
	name := s.Form.TLSSecret(host.Position.Host)
	return name != "" && host.Hold == nil && host.Pod.Annotations[state.AuthorityKey] != s.Certificates[name].Authority
}
