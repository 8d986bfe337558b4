// Package tenancy says which namespaces the operator serves, and which may be read from others.
package tenancy

import (
	"slices"

	"github.com/spf13/pflag"
)

// DefaultNamespace is where the operator is installed unless the administrator chooses another.
const DefaultNamespace = "gatehouse-system"

// DefaultDomain is the DNS domain of most clusters.
const DefaultDomain = "cluster.local"

// Everywhere stands for all namespaces in Secrets and Templates.
const Everywhere = "*"

// Policy is set by flags that both services share.
type Policy struct {
	// Operator is the namespace of the operator's configuration and of shared templates.
	Operator string
	// Watched are the namespaces that are reconciled. Empty means all.
	Watched []string
	// Secrets are the namespaces from which any resource may take passwords.
	Secrets []string
	// Templates are further namespaces whose templates apply everywhere.
	Templates []string
	// Domain is the cluster's DNS domain. Empty means DefaultDomain.
	Domain string
}

// Watches reports whether resources in a namespace are reconciled.
func (p Policy) Watches(namespace string) bool {
	return len(p.Watched) == 0 || slices.Contains(p.Watched, namespace)
}

// MayReadSecret reports whether a resource in one namespace may use a Secret in another.
func (p Policy) MayReadSecret(from, in string) bool {
	return from == in || opens(p.Secrets, in)
}

// MayUseTemplate reports whether a resource in one namespace may use a template in another.
func (p Policy) MayUseTemplate(from, in string) bool {
	return from == in || in == p.Operator || opens(p.Templates, in)
}

func opens(list []string, namespace string) bool {
	return slices.Contains(list, namespace) || slices.Contains(list, Everywhere)
}

// BindFlags adds the flags that set a policy.
func (p *Policy) BindFlags(flags *pflag.FlagSet) {
	flags.StringVar(&p.Operator, "operator-namespace", DefaultNamespace,
		"the namespace of the operator's configuration and of shared templates")
	flags.StringVar(&p.Domain, "cluster-domain", DefaultDomain,
		"the cluster's DNS domain, for resources without a namespaceDomainPattern")
	flags.StringSliceVar(&p.Watched, "watch-namespaces", nil, "the namespaces that are reconciled (default all)")
	flags.StringSliceVar(&p.Secrets, "secret-namespaces", nil,
		"namespaces from which any installation may take passwords, or *")
	flags.StringSliceVar(&p.Templates, "template-namespaces", nil,
		"further namespaces whose templates apply everywhere, or *")
}
