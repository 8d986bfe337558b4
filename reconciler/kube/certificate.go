package kube

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"errors"

	cmmeta "github.com/cert-manager/cert-manager/pkg/apis/meta/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// Certificate is the public part of a Secret that holds one. Without a leaf, it cannot be used.
type Certificate struct {
	// Fault says why, unless the Secret does not exist.
	Fault error

	Leaf        *x509.Certificate
	Fingerprint string
	// Authorities is PEM, and Authority its hash.
	Authorities []byte
	Authority   string
}

// ReadCertificate returns the public part of a Secret.
func ReadCertificate(secret *corev1.Secret) Certificate {
	pair, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	authorities := secret.Data[cmmeta.TLSCAKey]
	switch {
	case err != nil:
		return Certificate{Fault: errors.New("tls.crt and tls.key are not a certificate with its key")}
	case !x509.NewCertPool().AppendCertsFromPEM(authorities):
		return Certificate{Fault: errors.New("it has no authority in ca.crt, by which hosts would trust each other")}
	}
	return Certificate{
		Leaf:        pair.Leaf,
		Fingerprint: Fingerprint(pair.Leaf),
		Authorities: authorities,
		Authority:   normalized.Hash(authorities),
	}
}

// Fingerprint identifies a certificate.
func Fingerprint(certificate *x509.Certificate) string {
	sum := sha256.Sum256(certificate.Raw)
	return hex.EncodeToString(sum[:])
}

// IsIssued reports whether an object is a Secret that cert-manager made for a host.
func IsIssued(object client.Object) bool {
	_, isSecret := object.(*corev1.Secret)
	return isSecret && object.GetAnnotations()[state.IssuedForKey] != ""
}
