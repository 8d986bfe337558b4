package normalize

import (
	"cmp"
	"encoding/base64"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gatehouse-operator/gatehouse/api/manifest"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
)

func (n *normalizer) tls() {
	written, path := n.Spec.TLS.Value, n.Spec.TLS.Path
	switch {
	case written == nil:
	case written.IssuerRef.Name == "":
		n.form.TLS = &normalized.TLS{Secret: written.SecretName}
	default:
		issuer := written.IssuerRef
		issuer.Kind, issuer.Group = cmp.Or(issuer.Kind, "Issuer"), cmp.Or(issuer.Group, "cert-manager.io")
		n.form.TLS = &normalized.TLS{
			Issuer: &issuer, DNSNames: written.DNSNames,
			Duration:    n.duration(written.Duration, path.Child("duration")),
			RenewBefore: n.duration(written.RenewBefore, path.Child("renewBefore")),
		}
	}
}

func (n *normalizer) duration(text string, path finding.Path) *metav1.Duration {
	parsed, err := time.ParseDuration(text)
	if err == nil {
		return &metav1.Duration{Duration: parsed}
	}
	if text != "" {
		n.findings.Add(finding.BadTLS, path, "%s is not a duration", finding.Quote(text)).
			Fix("write hours or minutes, such as 2160h")
	}
	return nil
}

// PEM returns an authority that was written as PEM, or as PEM in base64.
func PEM(written string) string {
	if decoded, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(written), "")); err == nil {
		return string(decoded)
	}
	return written
}

func trust(written manifest.ClientTLS) normalized.Trust {
	result := normalized.Trust{
		MinVersion: written.MinVersion, ServerName: written.ServerName, RootCA: PEM(written.RootCA),
	}
	if ref := written.RootCASecretRef; ref.Name != "" && result.RootCA == "" {
		result.From = &normalized.SecretKey{Name: ref.Name, Key: ref.Key}
	}
	result.Verify = written.Verify == manifest.Strict ||
		written.Verify == "" && (result.RootCA != "" || result.From != nil)
	return result
}

// verifyNames needs certificates that are known to have every name, and servers that can check one.
func (n *normalizer) verifyNames() {
	if tls := n.form.TLS; tls != nil && tls.Issuer != nil {
		tls.VerifyNames = !n.form.RunsOlder(normalized.KeepsNamesInTLS)
	}
}
