package render

import (
	"slices"
	"strings"

	cmapi "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	cmmeta "github.com/cert-manager/cert-manager/pkg/apis/meta/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

const (
	// TLSVolume is the name of the volume with a host's certificate.
	TLSVolume = "gatehouse-tls"

	tlsDir = "/etc/gatehouse/tls/"
)

func certificate(form *normalized.Form, position normalized.Position) *cmapi.Certificate {
	tls, name := form.TLS, form.TLSSecret(position.Host)
	if tls == nil || tls.Issuer == nil {
		return nil
	}
	return &cmapi.Certificate{
		TypeMeta:   metav1.TypeMeta{APIVersion: cmapi.SchemeGroupVersion.String(), Kind: cmapi.CertificateKind},
		ObjectMeta: objectMeta(form, position, name, form.Metadata),
		Spec: cmapi.CertificateSpec{
			SecretName: name,
			// With these the reconciler sees the Secret, and knows that it may delete it with the host.
			SecretTemplate: &cmapi.CertificateSecretTemplate{
				Labels:      form.Selector(position),
				Annotations: map[string]string{state.IssuedForKey: position.Host.StatefulSet},
			},
			IssuerRef: cmmeta.IssuerReference{Name: tls.Issuer.Name, Kind: tls.Issuer.Kind, Group: tls.Issuer.Group},
			// Some issuers, and older servers, refuse a certificate with no subject.
			CommonName: position.Host.Service.Name,
			DNSNames:   slices.Concat(form.DNSNames(position), tls.DNSNames),
			Duration:   tls.Duration, RenewBefore: tls.RenewBefore,
			// Keeper's members present their certificates to each other as clients.
			Usages: []cmapi.KeyUsage{
				cmapi.UsageDigitalSignature, cmapi.UsageKeyEncipherment, cmapi.UsageServerAuth, cmapi.UsageClientAuth,
			},
		},
	}
}

// mountCertificate gives the key to the server alone.
func mountCertificate(spec *corev1.PodSpec, server *corev1.Container, secret string) {
	spec.Volumes = append(spec.Volumes, corev1.Volume{
		Name: TLSVolume, VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: secret}},
	})
	server.VolumeMounts = append(server.VolumeMounts, corev1.VolumeMount{
		Name: TLSVolume, MountPath: tlsDir, ReadOnly: true,
	})
}

// MountedCertificate returns the name of the Secret from which a pod has its certificate, or "".
func MountedCertificate(pod *corev1.Pod) string {
	for _, volume := range pod.Spec.Volumes {
		if volume.Name == TLSVolume && volume.Secret != nil {
			return volume.Secret.SecretName
		}
	}
	return ""
}

// openSSL keeps the system's authorities for the client, which also reaches object storage.
func openSSL(tls *normalized.TLS) *element {
	shared := func(side string) *element {
		return node(side, leaf("caConfig", tlsDir+cmmeta.TLSCAKey), leaf("verificationMode", "relaxed"),
			leaf("disableProtocols", "sslv2,sslv3,tlsv1,tlsv1_1"))
	}
	client := shared("client").add(leaf("loadDefaultCAFile", "true"),
		node("invalidCertificateHandler", leaf("name", "RejectCertificateHandler")))
	if tls.VerifyNames {
		client.add(leaf("extendedVerification", "true"))
	}
	return node("openSSL",
		shared("server").add(leaf("certificateFile", tlsDir+corev1.TLSCertKey),
			leaf("privateKeyFile", tlsDir+corev1.TLSPrivateKeyKey),
			// Some releases of the image name a file here that they do not have.
			&element{name: "dhParamsFile", attribute: removed}),
		client,
	)
}

// verifiable drops the final dot of a name that will be compared with those in a certificate.
func verifiable(form *normalized.Form, name string) string {
	if form.TLS != nil && form.TLS.VerifyNames {
		return strings.TrimSuffix(name, ".")
	}
	return name
}
