package installation

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/plan"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
	"github.com/gatehouse-operator/gatehouse/reconciler/servers"
)

// trustSecret is what is kept of a Secret with certificates: nothing private.
type trustSecret struct {
	version     string
	certificate plan.Certificate
	// authorities are by the key that a Trust names.
	authorities map[string][]byte
}

// authorityRefs returns the Secrets with the authorities of certificates that were set up by hand.
func authorityRefs(form *normalized.Form) []normalized.SecretKey {
	var refs []normalized.SecretKey
	for _, cluster := range form.Clusters {
		for _, trust := range []normalized.Trust{cluster.ServerTrust, cluster.KeeperTrust} {
			if trust.From != nil {
				refs = append(refs, *trust.From)
			}
		}
	}
	return refs
}

// trustSecrets returns the names of the Secrets with certificates that a form refers to.
func trustSecrets(form *normalized.Form) []string {
	var names []string
	for _, ref := range authorityRefs(form) {
		names = append(names, ref.Name)
	}
	if form.TLS != nil {
		for _, place := range form.Hosts() {
			names = append(names, form.TLSSecret(place.Host))
		}
	}
	return slices.Compact(names)
}

// access gathers what it takes to reach a resource's servers.
func (r *run) access(ctx context.Context, form *normalized.Form, live plan.Live) (access *servers.Access, err error) {
	access = &servers.Access{
		Form: form, Resolver: r.Resolver, Password: render.KeptCredentials(plan.Get[*corev1.Secret](live, form.Access.Secret)).Reconciler,
		Certificates: map[string]plan.Certificate{}, Authorities: map[normalized.SecretKey][]byte{},
	}
	names, refs, read := trustSecrets(form), authorityRefs(form), map[string]trustSecret{}
	for _, object := range live {
		// A pod may still have one that the form no longer names.
		if pod, isPod := object.(*corev1.Pod); isPod && render.MountedCertificate(pod) != "" {
			names = append(names, render.MountedCertificate(pod))
		}
	}
	for _, name := range names {
		if _, done := read[name]; !done {
			if read[name], err = r.readTrustSecret(ctx, name, refs, live); err != nil {
				return nil, err
			}
			access.Certificates[name] = read[name].certificate
		}
	}
	for _, ref := range refs {
		access.Authorities[ref] = read[ref.Name].authorities[ref.Key]
	}
	r.cache.secrets = read
	return access, nil
}

func (r *run) readTrustSecret(ctx context.Context, name string, refs []normalized.SecretKey, live plan.Live) (trustSecret, error) {
	key, last, secret := client.ObjectKey{Namespace: r.resource.Namespace, Name: name}, r.cache.secrets[name], plan.Get[*corev1.Secret](live, name)
	refs = slices.DeleteFunc(slices.Clone(refs), func(ref normalized.SecretKey) bool { return ref.Name != name })
	complete := !slices.ContainsFunc(refs, func(ref normalized.SecretKey) bool { return last.authorities[ref.Key] == nil })
	if complete && (secret != nil && secret.ResourceVersion == last.version || secret == nil && r.hasVersion(ctx, key, last.version)) {
		return last, nil
	}
	if secret == nil {
		secret = &corev1.Secret{}
		err := r.Cached.Get(ctx, key, plan.SecretMetadata())
		if err == nil {
			err = r.Uncached.Get(ctx, key, secret)
		}
		if apierrors.IsNotFound(err) {
			return trustSecret{certificate: plan.Certificate{Missing: true}}, nil
		} else if err != nil {
			return trustSecret{}, fmt.Errorf("reading the Secret %s: %w", key, err)
		}
	}
	read := trustSecret{version: secret.ResourceVersion, certificate: servers.ReadCertificate(secret), authorities: map[string][]byte{}}
	for _, ref := range refs {
		read.authorities[ref.Key] = []byte{}
		for _, candidate := range []string{corev1.TLSCertKey, render.AuthorityKey, ref.Key} {
			if pem := secret.Data[candidate]; len(pem) > 0 && (ref.Key == "" || candidate == ref.Key) {
				read.authorities[ref.Key] = pem
			}
		}
	}
	return read, nil
}
