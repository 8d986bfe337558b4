package normalized

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gatehouse-operator/gatehouse/api/manifest"
)

// TLS says where the hosts' certificates come from: an issuer, or else a Secret.
type TLS struct {
	Issuer      *manifest.IssuerRef `json:"issuer,omitempty"`
	Secret      string              `json:"secret,omitempty"`
	DNSNames    []string            `json:"dnsNames,omitempty"`
	Duration    *metav1.Duration    `json:"duration,omitempty"`
	RenewBefore *metav1.Duration    `json:"renewBefore,omitempty"`
	// VerifyNames has a server check that a certificate is for the host that it meant to reach.
	VerifyNames bool `json:"verifyNames,omitempty"`
}

// Trust says how the reconciler checks a certificate that was set up by hand.
type Trust struct {
	// Verify is false if nothing was said, as under the Altinity operator.
	Verify     bool                `json:"verify,omitempty"`
	MinVersion manifest.TLSVersion `json:"minVersion,omitempty"`
	ServerName string              `json:"serverName,omitempty"`
	// RootCA is PEM. Without it or From, the system's authorities count.
	RootCA string `json:"rootCA,omitempty"`
	// From has an empty key for ca.crt, or else tls.crt.
	From *SecretKey `json:"from,omitempty"`
}

// TLSSecret returns the name of the Secret with a host's certificate, or "". Each host has
// its own, so that adding one leaves the certificates of the others alone.
func (f *Form) TLSSecret(host *Host) string {
	switch {
	case f.TLS == nil:
		return ""
	case f.TLS.Issuer != nil:
		return host.StatefulSet + "-tls"
	}
	return f.TLS.Secret
}

// DNSNames returns every name under which a host can be reached: through its own Service
// first, then through those that it shares.
func (f *Form) DNSNames(position Position) []string {
	services := []string{position.Host.Service.Name, position.Host.PodName() + "." + position.Host.Service.Name}
	for _, shared := range []*Service{position.Shard.Service, position.Cluster.Service} {
		if shared != nil {
			services = append(services, shared.Name)
		}
	}
	for _, entry := range f.Services {
		services = append(services, entry.Name)
	}
	var names []string
	for _, service := range services {
		for _, name := range []string{
			f.DNSName(service), service + "." + f.Namespace + ".svc", service + "." + f.Namespace, service,
		} {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}
