// Package render turns a normalized form into Kubernetes objects and the
// configuration files inside them. It is pure: the same input gives the same objects.
package render

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
)

// Facts are what only a running cluster can tell. The zero value renders a preview,
// in which users with a password in a Secret are locked.
type Facts struct {
	Credentials Credentials
	// PeerIPs are the addresses of the resource's pods.
	PeerIPs []string
	// KeeperNodes are the members of the Keepers that the form refers to.
	KeeperNodes map[normalized.KeeperRef][]normalized.ZooKeeperNode
}

// Objects are all the children of one resource.
type Objects struct {
	Common *corev1.ConfigMap
	// Secrets are the one with the users, if any, and the generated cluster secrets.
	Secrets  []*corev1.Secret
	Services []*corev1.Service
	Budgets  []*policyv1.PodDisruptionBudget
	Hosts    []Host
}

// Host holds the objects of one host, apart from its Service.
type Host struct {
	normalized.Place

	ConfigMap   *corev1.ConfigMap
	Claims      []*corev1.PersistentVolumeClaim
	StatefulSet *appsv1.StatefulSet
	// MountedFiles changes whenever a file that the pod mounts does, peers' addresses aside.
	MountedFiles string
}

// All renders every object of a form.
func All(form *normalized.Form, facts Facts) *Objects {
	places := form.Hosts()
	objects := &Objects{Common: commonConfigMap(form, places), Secrets: secrets(form, facts), Budgets: budgets(form)}
	for _, service := range form.AllServices() {
		objects.Services = append(objects.Services, Service(form, service))
	}
	shared := normalized.Hash([]map[string]string{objects.Common.Data, accessFiles(form, facts.Credentials, nil)})
	hashes := textHashes{}
	for _, place := range places {
		configMap := hostConfigMap(form, place, facts)
		objects.Hosts = append(objects.Hosts, Host{
			Place:        place,
			ConfigMap:    configMap,
			Claims:       claims(form, place),
			StatefulSet:  statefulSet(form, place),
			MountedFiles: normalized.Hash([]string{shared, hashes.of(configMap.Data)}),
		})
	}
	return objects
}

// textHashes spares hashing a large file once for each host that has it.
type textHashes map[string]string

func (h textHashes) of(files map[string]string) string {
	hashed := make(map[string]string, len(files))
	for name, text := range files {
		if h[text] == "" {
			h[text] = normalized.Hash(text)
		}
		hashed[name] = h[text]
	}
	return normalized.Hash(hashed)
}

// List returns all objects, in an order in which they can be created.
func (o *Objects) List() []client.Object {
	list := []client.Object{o.Common}
	for _, secret := range o.Secrets {
		list = append(list, secret)
	}
	for _, host := range o.Hosts {
		list = append(list, host.ConfigMap)
	}
	for _, service := range o.Services {
		list = append(list, service)
	}
	for _, budget := range o.Budgets {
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
