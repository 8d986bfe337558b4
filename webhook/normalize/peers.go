package normalize

import (
	"slices"
	"strings"

	"github.com/gatehouse-operator/gatehouse/api/configfile"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/webhook/serverconfig"
)

const interserverCredentials = "interserver_http_credentials"

// peers decides how hosts prove themselves, and from where default may log in without a password.
func (n *normalizer) peers(positions []normalized.Position) {
	anyHost := func(holds func(*serverconfig.Config) bool) bool {
		return slices.ContainsFunc(positions, func(position normalized.Position) bool {
			return holds(n.trace.Server.Of(position.Host))
		})
	}
	index := slices.IndexFunc(n.form.Access.Users, func(user normalized.User) bool {
		return user.Name == normalized.DefaultUser
	})
	user := &n.form.Access.Users[index]
	if n.Legacy.OpenPeers {
		return
	}

	n.form.DropUnknownSecrets(n.Previous)

	ownCredentials := anyHost(func(values *serverconfig.Config) bool { return values.Has(interserverCredentials) })
	n.form.Peers.Interserver = !ownCredentials && !n.removes(interserverCredentials) && n.canSwitchInterserver()

	ownClusters := anyHost(func(values *serverconfig.Config) bool { return values.Has("remote_servers") })
	secretless := slices.ContainsFunc(n.form.Clusters, func(cluster normalized.Cluster) bool {
		return cluster.Secret == nil
	})
	if !n.form.Peers.DefaultClosed && !secretless && !ownClusters {
		user.AdmitPeers = false
	}

	switch {
	case n.form.Peers.DefaultClosed || !admitsOnlyLoopback(user):
	case slices.ContainsFunc(n.form.Pods, n.form.SharesLoopback):
		n.form.Peers.OwnPod = normalized.ByPassword
	case !anyHost(mapsIPv4):
		n.form.Peers.OwnPod = normalized.ByLocalhost
	}
}

// removes reports whether a setting at any level removes a top-level element.
func (n *normalizer) removes(element string) bool {
	settings := slices.Concat(n.form.Common.Settings, slices.Concat(n.form.HostSettings...))
	return slices.ContainsFunc(settings, func(setting normalized.Setting) bool {
		return setting.Remove && setting.Path == element
	})
}

// canSwitchInterserver is false where running servers would take the credentials up one by one, at
// their restarts, and refuse each other's fetches meanwhile.
func (n *normalizer) canSwitchInterserver() bool {
	release := normalized.ReloadsInterserverCredentials
	return len(n.Previous.Clusters) == 0 || n.Previous.Peers.Interserver || !n.Previous.RunsOlder(release)
}

// admitsOnlyLoopback is false for a default that the manifest or the site has opened to others.
func admitsOnlyLoopback(user *normalized.User) bool {
	return !slices.ContainsFunc(user.Settings, func(setting normalized.Setting) bool {
		opens := strings.HasPrefix(setting.Path, "networks") || setting.Path == "no_password"
		return opens && !setting.AdmitsOnlyLoopback()
	})
}

// mapsIPv4 reports whether a server takes IPv4 clients on its IPv6 socket. It can then find no name
// for 127.0.0.1, and the name is all that tells that address from the rest of 127/8.
func mapsIPv4(values *serverconfig.Config) bool {
	listens := func(addresses ...string) bool {
		return slices.ContainsFunc(values.Section("listen_host"), func(own *configfile.Element) bool {
			return slices.Contains(addresses, own.Reading())
		})
	}
	noReuse := values.Has("listen_reuse_port") && !configfile.IsOn(values.Get("listen_reuse_port"))
	return listens("::") && (noReuse || !listens("0.0.0.0", "127.0.0.1"))
}

// needsCredentials reports whether hosts cannot query each other without what is generated for them.
func needsCredentials(form *normalized.Form) bool {
	unwritten := func(cluster normalized.Cluster) bool { return cluster.Secret == nil || cluster.Secret.IsImplicit() }
	return form.Peers.DefaultClosed && len(form.Hosts()) > 1 && slices.ContainsFunc(form.Clusters, unwritten)
}
