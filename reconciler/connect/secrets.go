package connect

import (
	"context"
	"fmt"
	"net"
	"slices"

	cmmeta "github.com/cert-manager/cert-manager/pkg/apis/meta/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// Source makes the dialers of one resource, and reads a Secret again only when that has changed.
// It is for one goroutine at a time.
type Source struct {
	// Cached has the versions of all Secrets, and Uncached their values.
	Cached, Uncached client.Reader
	// Resolver is nil for the system's.
	Resolver *net.Resolver

	secrets map[string]trustSecret
}

// trustSecret is what is kept of a Secret with certificates: nothing private.
type trustSecret struct {
	version     string
	certificate kube.Certificate
	// authorities are by the key that a Trust names.
	authorities map[string][]byte
}

// Dialer takes a resource's form and its children.
func (s *Source) Dialer(ctx context.Context, form *normalized.Form, live kube.Live) (*Dialer, error) {
	dialer := &Dialer{
		Certificates: map[string]kube.Certificate{},
		form:         form,
		password:     render.KeptCredentials(kube.Get[*corev1.Secret](live, form.Access.Secret)).Reconciler,
		authorities:  map[normalized.SecretKey][]byte{},
		resolver:     s.Resolver,
	}
	refs := slices.Concat(authorityRefs(form), recordedAuthorityRefs(form, live))
	names := TrustSecrets(form)
	for _, ref := range refs {
		names = append(names, ref.Name)
	}
	for _, object := range live {
		// A pod may still have one that the form no longer names.
		if pod, isPod := object.(*corev1.Pod); isPod && render.MountedCertificate(pod) != "" {
			names = append(names, render.MountedCertificate(pod))
		}
	}

	read := map[string]trustSecret{}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		secret, err := s.read(ctx, client.ObjectKey{Namespace: form.Namespace, Name: name}, refs, live)
		if err != nil {
			return nil, err
		}
		read[name], dialer.Certificates[name] = secret, secret.certificate
	}
	for _, ref := range refs {
		dialer.authorities[ref] = read[ref.Name].authorities[ref.Key]
	}
	s.secrets = read
	return dialer, nil
}

// TrustSecrets returns the names of the Secrets with certificates that a form refers to.
func TrustSecrets(form *normalized.Form) []string {
	var names []string
	for _, ref := range authorityRefs(form) {
		names = append(names, ref.Name)
	}
	if form.TLS != nil {
		for _, position := range form.Hosts() {
			names = append(names, form.TLSSecret(position.Host))
		}
	}
	return slices.Compact(names)
}

// authorityRefs returns the Secrets with the authorities of certificates that were set up by hand.
func authorityRefs(form *normalized.Form) []normalized.SecretKey {
	var refs []normalized.SecretKey
	for _, cluster := range form.Clusters {
		refs = append(refs, secretsOf(cluster.ServerTrust, cluster.KeeperTrust)...)
	}
	return refs
}

// recordedAuthorityRefs returns those that the hosts of a removed cluster may need.
func recordedAuthorityRefs(form *normalized.Form, live kube.Live) []normalized.SecretKey {
	var refs []normalized.SecretKey
	policies, _ := state.PoliciesOf(kube.Get[*corev1.Secret](live, form.CredentialsSecret())) // The plan reports it.
	for _, policy := range policies {
		refs = append(refs, secretsOf(policy.ServerTrust, policy.KeeperTrust)...)
	}
	return refs
}

func secretsOf(trusts ...normalized.Trust) []normalized.SecretKey {
	var refs []normalized.SecretKey
	for _, trust := range trusts {
		if trust.From != nil {
			refs = append(refs, *trust.From)
		}
	}
	return refs
}

func (s *Source) read(
	ctx context.Context, key client.ObjectKey, refs []normalized.SecretKey, live kube.Live,
) (trustSecret, error) {
	refs = slices.DeleteFunc(slices.Clone(refs), func(ref normalized.SecretKey) bool { return ref.Name != key.Name })
	last := s.secrets[key.Name]
	complete := !slices.ContainsFunc(refs, func(ref normalized.SecretKey) bool {
		return last.authorities[ref.Key] == nil
	})

	if child := kube.Get[*corev1.Secret](live, key.Name); child != nil {
		if complete && child.ResourceVersion == last.version {
			return last, nil
		}
		return publicPart(child, refs), nil
	}
	if complete && kube.SecretHasVersion(ctx, s.Cached, key, last.version) {
		return last, nil
	}
	var secret corev1.Secret
	err := s.Cached.Get(ctx, key, kube.SecretMetadata())
	if err == nil {
		err = s.Uncached.Get(ctx, key, &secret)
	}
	switch {
	case apierrors.IsNotFound(err):
		return trustSecret{}, nil
	case err != nil:
		return trustSecret{}, fmt.Errorf("reading the Secret %s: %w", key, err)
	}
	return publicPart(&secret, refs), nil
}

func publicPart(secret *corev1.Secret, refs []normalized.SecretKey) trustSecret {
	public := trustSecret{
		version:     secret.ResourceVersion,
		certificate: kube.ReadCertificate(secret),
		authorities: map[string][]byte{},
	}
	for _, ref := range refs {
		public.authorities[ref.Key] = []byte{}
		for _, candidate := range []string{corev1.TLSCertKey, cmmeta.TLSCAKey, ref.Key} {
			if pem := secret.Data[candidate]; len(pem) > 0 && (ref.Key == "" || candidate == ref.Key) {
				public.authorities[ref.Key] = pem
			}
		}
	}
	return public
}
