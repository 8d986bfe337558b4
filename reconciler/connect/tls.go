package connect

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// Handshake remembers the certificate that a server showed, also if that was refused.
type Handshake struct {
	mutex       sync.Mutex
	fingerprint string
	refused     bool
}

func (h *Handshake) record(leaf *x509.Certificate, refused bool) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.fingerprint, h.refused = kube.Fingerprint(leaf), refused
}

// Certificate returns no fingerprint until there has been a handshake.
func (h *Handshake) Certificate() (fingerprint string, refused bool) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.fingerprint, h.refused
}

// podTLS returns nil for a plain endpoint. A pod is dialled by its address, and checked against its host's name.
func (d *Dialer) podTLS(pod *corev1.Pod, trust normalized.Trust, seen *Handshake) *tls.Config {
	if !state.EndpointOf(pod).Secure {
		return nil
	}
	return d.clientTLS(trust, render.MountedCertificate(pod), d.form.FQDN(pod.Spec.Subdomain), seen)
}

// ensembleTLS trusts a cluster's Keeper as its servers do, unless the user has said how.
func (d *Dialer) ensembleTLS(cluster *normalized.Cluster, host string) *tls.Config {
	secret := ""
	if !cluster.KeeperTrust.Verify {
		// The Secrets of all hosts have the same authority.
		secret = d.form.TLSSecret(&d.form.Clusters[0].Shards[0].Hosts[0])
	}
	return d.clientTLS(cluster.KeeperTrust, secret, host, &Handshake{})
}

// clientTLS verifies against the authorities in the Secret from spec.tls, or without one as the user said.
func (d *Dialer) clientTLS(trust normalized.Trust, secret, name string, seen *Handshake) *tls.Config {
	options := x509.VerifyOptions{DNSName: strings.TrimSuffix(name, "."), Roots: x509.NewCertPool()}
	switch {
	case secret != "":
		options.Roots.AppendCertsFromPEM(d.Certificates[secret].Authorities)
	case trust.From != nil:
		options.Roots.AppendCertsFromPEM(d.authorities[*trust.From])
	case trust.RootCA != "":
		options.Roots.AppendCertsFromPEM([]byte(trust.RootCA))
	default:
		options.Roots = nil
	}
	if secret == "" {
		options.DNSName = cmp.Or(trust.ServerName, options.DNSName)
	}
	config := &tls.Config{ServerName: options.DNSName, MinVersion: tls.VersionTLS12}
	if trust.MinVersion == "1.3" {
		config.MinVersion = tls.VersionTLS13
	}
	// The standard check would refuse a certificate before it could be seen.
	config.InsecureSkipVerify = true
	config.VerifyConnection = func(state tls.ConnectionState) (err error) {
		leaf, options := state.PeerCertificates[0], options
		options.Intermediates = x509.NewCertPool()
		for _, intermediate := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(intermediate)
		}
		if secret != "" || trust.Verify {
			_, err = leaf.Verify(options)
		}
		seen.record(leaf, err != nil)
		return err
	}
	return config
}
