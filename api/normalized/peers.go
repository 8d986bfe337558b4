package normalized

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/gatehouse-operator/gatehouse/api/configfile"
)

// The users that exist without being written.
const (
	DefaultUser = "default"
	// ReconcilerUser is the one as whom the reconciler runs SQL, and the name of its profile and quota.
	ReconcilerUser = "gatehouse_reconciler"
	// PeerUser stands in for default between hosts that have no cluster secret, once default has a password.
	PeerUser = "gatehouse_peer"
)

// Peers says how the hosts of an installation tell each other, and their own pods, from strangers.
type Peers struct {
	// Interserver gives the replication port a generated login.
	Interserver bool `json:"interserver,omitempty"`
	// DefaultClosed says that the manifest removes the user default or gives it a login.
	DefaultClosed bool `json:"defaultClosed,omitempty"`
	// OwnPod applies while it does neither.
	OwnPod OwnPod `json:"ownPod,omitempty"`
}

// OwnPod is how default, which has no password, knows a client in its own pod.
type OwnPod string

// The ways, from the weakest.
const (
	// ByAnyAddress is the server's own notion of local. It takes in all of 127/8 and the pod's
	// addresses, from which the proxy of a service mesh passes on everyone's connections.
	ByAnyAddress OwnPod = ""
	// ByLocalhost admits 127.0.0.1 and ::1 alone.
	ByLocalhost OwnPod = "Localhost"
	// ByPassword is for pods whose loopback others share. Only the pod's clickhouse-client has the password.
	ByPassword OwnPod = "Password"
)

// CredentialsSecret returns the name of the Secret with what is generated for the hosts.
func (f *Form) CredentialsSecret() string {
	return strings.TrimSuffix(f.Common.ConfigMap, "configd") + "credentials"
}

// OtherLogins are the keys of a user that stand in place of a password.
var OtherLogins = []string{
	"no_password", "ldap", "kerberos", "ssl_certificates", "ssh_keys", "http_authentication",
	"password_scram_sha256_hex", "auth_methods",
}

// ClosesDefault works out Peers.DefaultClosed.
func (f *Form) ClosesDefault() bool {
	isDefaultWithPassword := func(user User) bool { return user.Name == DefaultUser && user.Password != nil }
	if slices.ContainsFunc(f.Access.Users, isDefaultWithPassword) {
		return true
	}
	users := f.MergedUsers()
	index := slices.IndexFunc(users, func(user *configfile.Element) bool { return user.XMLName.Local == DefaultUser })
	return index < 0 || slices.ContainsFunc(users[index].Children, func(own *configfile.Element) bool {
		name := own.XMLName.Local
		isLogin := strings.HasPrefix(name, "password") || name != "no_password" && slices.Contains(OtherLogins, name)
		return isLogin && (own.Text != "" || len(own.Children) > 0 || !own.IsLiteral())
	})
}

// SharesLoopback reports whether strangers can reach the server of a pod from 127.0.0.1.
func (f *Form) SharesLoopback(pod Pod) bool {
	const consul = "consul.hashicorp.com/connect-inject"
	return pod.Spec.HostNetwork || cmp.Or(pod.Metadata.Annotations[consul], f.Metadata.Annotations[consul]) == "true"
}

// IsLoopback reports whether an address, or a network with its prefix length, lies wholly within loopback.
func IsLoopback(network string) bool {
	network = strings.TrimSpace(network)
	if prefix, err := netip.ParsePrefix(network); err == nil {
		return prefix.Masked().Addr().IsLoopback()
	}
	address, err := netip.ParseAddr(network)
	return err == nil && address.IsLoopback()
}

// AdmitsOnlyLoopback reports whether a user's setting lists networks or hosts, and all of them are local.
func (s Setting) AdmitsOnlyLoopback() bool {
	switch {
	case s.From != nil:
		return false
	case s.Path == "networks/ip":
		return !slices.ContainsFunc(s.Values, func(network string) bool { return !IsLoopback(network) })
	case s.Path == "networks/host":
		return !slices.ContainsFunc(s.Values, func(host string) bool { return host != "localhost" })
	}
	return false
}
