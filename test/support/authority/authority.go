// Package authority signs certificates for tests that have no cert-manager.
package authority

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"
)

// Authority is a self-signed certificate with its key.
type Authority struct {
	certificate *x509.Certificate
	key         *ecdsa.PrivateKey
}

// New returns an authority that nobody trusts yet.
func New() (Authority, error) {
	return Authority{}.sign(&x509.Certificate{
		Subject:               pkix.Name{CommonName: "Test authority " + rand.Text()},
		IsCA:                  true,
		BasicConstraintsValid: true,
		KeyUsage:              x509.KeyUsageCertSign,
	})
}

// Issue returns tls.crt, tls.key and ca.crt for a name or an address.
func (a Authority) Issue(name string) (map[string][]byte, error) {
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "Test server"}, DNSNames: []string{name}}
	if address := net.ParseIP(name); address != nil {
		template.DNSNames, template.IPAddresses = nil, []net.IP{address}
	}
	leaf, err := a.sign(template)
	if err != nil {
		return nil, err
	}
	key, err := x509.MarshalPKCS8PrivateKey(leaf.key)
	return map[string][]byte{
		"tls.crt": leaf.PEM(),
		"tls.key": pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}),
		"ca.crt":  a.PEM(),
	}, err
}

// PEM is the authority's certificate.
func (a Authority) PEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.certificate.Raw})
}

func (a Authority) sign(template *x509.Certificate) (signed Authority, err error) {
	signed.key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return signed, err
	}
	if a.key == nil {
		a = Authority{template, signed.key}
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Minute), time.Now().Add(24*time.Hour)
	encoded, err := x509.CreateCertificate(rand.Reader, template, a.certificate, signed.key.Public(), a.key)
	if err == nil {
		signed.certificate, err = x509.ParseCertificate(encoded)
	}
	return signed, err
}
