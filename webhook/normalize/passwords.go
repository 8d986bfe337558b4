package normalize

import (
	"slices"
	"strings"

	"github.com/gatehouse-operator/gatehouse/api/manifest"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
	"github.com/gatehouse-operator/gatehouse/webhook/source"
)

// WritesDefaultPassword reports whether a spec's users give default one.
func WritesDefaultPassword(spec *source.Spec) bool {
	return slices.ContainsFunc(PasswordKeys(), func(key string) bool {
		entry := spec.Users[normalized.DefaultUser+"/"+key]
		return entry.Text() != "" || entry.From != nil
	})
}

// PasswordKeys returns the keys of a user that give a password, strongest first.
func PasswordKeys() []string {
	var names []string
	for _, encoding := range []normalized.PasswordEncoding{normalized.DoubleSHA1, normalized.SHA256, normalized.Plain} {
		names = append(names, fromSecret+string(encoding), fromEnv+string(encoding), string(encoding))
	}
	return names
}

const (
	fromSecret = "k8s_secret_"
	fromEnv    = "k8s_secret_env_"
)

// password takes the password keys out of an account, and returns the one that counts.
func (n *normalizer) password(a account, inFiles map[string]bool) *normalized.Password {
	var password *normalized.Password
	var winner finding.Path
	for _, name := range PasswordKeys() {
		entry, set := a.entries[a.key(name)]
		if !set || entry.Remove {
			continue
		}
		delete(a.entries, entry.Key)
		switch {
		case len(entry.Values) == 1 && entry.Text() == "":
		case password != nil:
			n.findings.Add(finding.NoEffect, entry.Path, "has no effect beside %s", winner).
				Fix("keep one password for each user")
		default:
			password, winner = n.readPassword(name, entry), entry.Path
		}
	}
	other := slices.IndexFunc(normalized.OtherLogins, a.has)
	if password != nil && other >= 0 {
		n.findings.Add(finding.BadPassword, winner,
			"the user also has %s, and ClickHouse refuses two ways to log in", normalized.OtherLogins[other])
	}
	if a.name != normalized.DefaultUser && password == nil && other < 0 && !a.hasLoginIn(inFiles) {
		return n.fallbackPassword(a)
	}
	if (a.name == normalized.DefaultUser || inFiles["users/"+a.key("password")]) && (password != nil || other >= 0) {
		// The image gives this user an empty password, which would clash with any other login.
		a.entries[a.key("password")] = source.Entry{Key: a.key("password"), Path: a.path, Remove: true}
	}
	return password
}

func (a account) hasLoginIn(files map[string]bool) bool {
	return slices.ContainsFunc(slices.Concat(PasswordKeys(), normalized.OtherLogins), func(name string) bool {
		return files["users/"+a.key(name)]
	})
}

func (n *normalizer) fallbackPassword(a account) *normalized.Password {
	if a.name == OperatorUser {
		n.findings.Add(finding.NoEffect, a.path, "Gatehouse runs its SQL as %s, so the user %s is locked",
			normalized.ReconcilerUser, OperatorUser).Fix("give it a password to use it yourself")
		return new(normalized.Locked())
	}
	remedy := finding.Quote(a.key(string(normalized.SHA256)))
	if n.Defaults.User.Password == "" {
		n.findings.Add(finding.LockedUser, a.path,
			"the user %s has no password or other way to log in, and is locked", finding.Quote(a.name)).
			Fix("set %s", remedy)
		return new(normalized.Locked())
	}
	n.findings.Add(finding.WeakAccess, a.path,
		"the user %s has no password, and gets the one in the operator's configuration", finding.Quote(a.name)).
		Fix("set %s", remedy)
	password, _ := normalized.Hashed(normalized.Plain, n.Defaults.User.Password) // Any text is a valid plain password.
	return &password
}

func (n *normalizer) readPassword(name string, entry source.Entry) *normalized.Password {
	encoding := normalized.PasswordEncoding(strings.TrimPrefix(strings.TrimPrefix(name, fromEnv), fromSecret))
	switch {
	case entry.From != nil:
		return &normalized.Password{Encoding: encoding, From: new(n.secretKey(*entry.From, entry.Path))}
	case len(entry.Values) > 1:
		n.findings.Add(finding.BadPassword, entry.Path, "must be one value, but is a list")
		return new(normalized.Locked())
	case name != string(encoding):
		return &normalized.Password{Encoding: encoding, From: n.secretPath(entry, strings.HasPrefix(name, fromEnv))}
	}
	password, err := normalized.Hashed(encoding, entry.Text())
	if err != nil {
		n.findings.Add(finding.BadPassword, entry.Path, "%s", err).
			Fix("for a password in plain text, use the key password")
		return new(normalized.Locked())
	}
	return &password
}

// secretPath reads [namespace/]secret/key. The value may be a password in the wrong place,
// so no part of it is shown.
func (n *normalizer) secretPath(entry source.Entry, ownNamespaceOnly bool) *normalized.SecretKey {
	parts := strings.Split(entry.Text(), "/")
	if len(parts) != 2 && len(parts) != 3 {
		n.findings.Add(finding.BadPassword, entry.Path, "must have the form secret/key or namespace/secret/key")
		return &normalized.SecretKey{}
	}
	key := n.secretKey(manifest.SecretKey{Name: parts[len(parts)-2], Key: parts[len(parts)-1]}, entry.Path)
	switch namespace := parts[0]; {
	case len(parts) == 2 || namespace == n.form.Namespace:
	case ownNamespaceOnly:
		n.findings.Add(finding.NoEffect, entry.Path,
			"the namespace has no effect: this key reads the Secret from %s", n.form.Namespace)
	case n.Tenancy.MayReadSecret(n.form.Namespace, namespace):
		key.Namespace = namespace
	default:
		n.findings.Add(finding.ForeignNamespace, entry.Path,
			"names a Secret outside the namespace %s", n.form.Namespace).
			Fix("copy the Secret here, or have the administrator list its namespace in --secret-namespaces")
	}
	return &key
}
