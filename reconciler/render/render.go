// Package render turns a normalized form into Kubernetes objects and the
// configuration files inside them. It is pure: the same input gives the same objects.
package render

import (
	"maps"
	"reflect"
	"slices"

	cmapi "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// Facts are what only a running cluster can tell. The zero value renders a preview, which
// lists every host, and in which users with a password in a Secret are locked.
type Facts struct {
	Credentials Credentials
	Ensembles   Ensembles
	Clients     Clients
	Membership  *state.Membership
	// Policies is the value of state.PoliciesKey.
	Policies string
	// CopyUsers says that a pod from the Altinity operator's time mounts the users from a ConfigMap.
	CopyUsers bool
	// ConfigMapsAlone says that an older pod has no Secret laid over its ConfigMaps, which must then have all.
	ConfigMapsAlone bool
}

// AtAdoption returns the facts while every pod is still the Altinity operator's.
func AtAdoption(form *normalized.Form) Facts {
	facts := Facts{Membership: state.EveryHost(form), ConfigMapsAlone: true}
	facts.Membership.Peering.Lacking = []string{ClusterSecretVariable}
	return facts
}

// Objects are all the children of one resource. Callers must not change them.
type Objects struct {
	Common *corev1.ConfigMap
	// CommonSecret is nil unless the common files hold a credential.
	CommonSecret *corev1.Secret
	// Secrets are the one with the users, if any, and those with generated credentials.
	Secrets []*corev1.Secret
	// UsersCopy is nil unless the facts ask for it.
	UsersCopy *corev1.ConfigMap
	Services  []*corev1.Service
	PDBs      []*policyv1.PodDisruptionBudget
	// NetworkPolicy is nil unless the form has one.
	NetworkPolicy *networkingv1.NetworkPolicy
	Hosts         []Host
}

// Host holds the objects of one host, apart from its Service.
type Host struct {
	normalized.Position

	ConfigMap *corev1.ConfigMap
	// Secret is nil unless the host's own files hold a credential.
	Secret      *corev1.Secret
	Claims      []*corev1.PersistentVolumeClaim
	StatefulSet *appsv1.StatefulSet
	// Certificate is nil without an issuer.
	Certificate *cmapi.Certificate
}

// Renderer renders one form again and again. An object whose facts have not changed is the
// very one of the last time, so that a pod's event does not cost a render of every host.
type Renderer struct {
	form      *normalized.Form
	positions []normalized.Position
	// redacted is nil if the form holds no credential.
	redacted *normalized.Form

	facts Facts
	last  *Objects
}

// New returns a renderer for a form, which must not change afterwards.
func New(form *normalized.Form) *Renderer {
	return &Renderer{form: form, positions: form.Hosts(), redacted: redacted(form)}
}

// DropObjects frees those of the last time.
func (r *Renderer) DropObjects() {
	r.facts, r.last = Facts{}, nil
}

// All renders every object of a form.
func All(form *normalized.Form, facts Facts) *Objects {
	return New(form).Render(facts)
}

// Sample renders a preview of the shared configuration, and of some hosts' own and their StatefulSets.
func Sample(form *normalized.Form, hosts []normalized.Position) *Objects {
	renderer := &Renderer{form: form, positions: hosts, redacted: redacted(form)}
	renderer.last = &Objects{}
	for _, position := range hosts {
		renderer.last.Hosts = append(renderer.last.Hosts,
			Host{Position: position, StatefulSet: statefulSet(form, position)})
	}
	return renderer.render(Facts{}, true)
}

// Render returns every object. The facts must not change afterwards.
func (r *Renderer) Render(facts Facts) *Objects {
	first := r.last == nil
	if first {
		r.last = r.fixed()
	}
	return r.render(facts, first)
}

func (r *Renderer) render(facts Facts, first bool) *Objects {
	if facts.Membership == nil {
		facts.Membership = state.EveryHost(r.form)
	}
	objects := *r.last
	all := first || facts.ConfigMapsAlone != r.facts.ConfigMapsAlone
	newMembership := all || !reflect.DeepEqual(facts.Membership, r.facts.Membership)
	if newMembership || !maps.Equal(facts.Credentials.Buckets, r.facts.Credentials.Buckets) {
		objects.Common, objects.CommonSecret = r.commonDirectory(facts)
	}
	newSecrets := !reflect.DeepEqual(facts.Credentials, r.facts.Credentials) || facts.Policies != r.facts.Policies
	if newMembership || newSecrets || facts.CopyUsers != r.facts.CopyUsers {
		objects.Secrets, objects.UsersCopy = secrets(r.form, facts), nil
		if facts.CopyUsers {
			objects.UsersCopy = usersCopy(r.form, objects.UserFiles(r.form))
		}
	}
	if all || !reflect.DeepEqual(facts.Ensembles, r.facts.Ensembles) ||
		newMembership && r.form.Engine == engine.Keeper {
		hashes := textHashes{}
		objects.Hosts = slices.Clone(objects.Hosts)
		for i, position := range r.positions {
			objects.Hosts[i].ConfigMap, objects.Hosts[i].Secret = r.hostDirectory(position, facts, hashes)
		}
	}
	if first || !reflect.DeepEqual(facts.Clients, r.facts.Clients) {
		objects.NetworkPolicy = networkPolicy(r.form, facts.Clients)
	}
	r.facts, r.last = facts, &objects
	return r.last
}

// fixed renders what depends on the form alone.
func (r *Renderer) fixed() *Objects {
	objects := &Objects{PDBs: pdbs(r.form, r.positions)}
	for _, service := range r.form.AllServices() {
		objects.Services = append(objects.Services, Service(r.form, service))
	}
	for _, position := range r.positions {
		if position.Host.ClientService != "" {
			objects.Services = append(objects.Services, clientService(r.form, position))
		}
		objects.Hosts = append(objects.Hosts, Host{
			Position:    position,
			Claims:      claims(r.form, position),
			StatefulSet: statefulSet(r.form, position),
			Certificate: certificate(r.form, position),
		})
	}
	return objects
}

// UserFiles returns those of users.d, by name.
func (o *Objects) UserFiles(form *normalized.Form) map[string]string {
	files := map[string]string{}
	if form.Access.Secret != "" {
		for name, content := range o.Secrets[0].Data {
			files[name] = string(content)
		}
	}
	return files
}

// AllSecrets returns the Secrets, with those that are laid over ConfigMaps.
func (o *Objects) AllSecrets() []*corev1.Secret {
	all := append(slices.Clone(o.Secrets), o.CommonSecret)
	for _, host := range o.Hosts {
		all = append(all, host.Secret)
	}
	return slices.DeleteFunc(all, func(secret *corev1.Secret) bool { return secret == nil })
}

// List returns all objects, in an order in which they can be created.
func (o *Objects) List() []client.Object {
	list := []client.Object{o.Common}
	if o.UsersCopy != nil {
		list = append(list, o.UsersCopy)
	}
	for _, secret := range o.AllSecrets() {
		list = append(list, secret)
	}
	for _, host := range o.Hosts {
		list = append(list, host.ConfigMap)
		if host.Certificate != nil {
			list = append(list, host.Certificate)
		}
	}
	for _, service := range o.Services {
		list = append(list, service)
	}
	if o.NetworkPolicy != nil {
		list = append(list, o.NetworkPolicy)
	}
	for _, budget := range o.PDBs {
		list = append(list, budget)
	}
	for _, host := range o.Hosts {
		for _, claim := range host.Claims {
			list = append(list, claim)
		}
		list = append(list, host.StatefulSet)
	}
	return list
}
