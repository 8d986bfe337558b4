package render

import (
	"regexp"
	"slices"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
)

// A user without grants holds the right to the credentials in definitions, so it cannot be that right
// which guards them. Instead nobody may change the setting that asks for them, and it is on only in
// the profiles of those who may see them. A profile is not checked against constraints at login.

// SecretsProfilePrefix starts the name of the profile of a user who is granted that right.
const SecretsProfilePrefix = "gatehouse_secrets_"

var grantOfSecrets = regexp.MustCompile(`(?is)^\s*GRANT\b.*\bdisplaySecretsInShowAndSelect\b`)

func (a *accounts) locksDefinitions() bool {
	return len(a.form.Access.LockedProfiles) > 0 && !a.peering.OldServers
}

func (a *accounts) definitionLocks() []*element {
	var profiles []*element
	for _, name := range a.form.Access.LockedProfiles {
		profiles = append(profiles, node(name, node("constraints", node(normalized.ShowSecretsSetting, node("readonly")))))
	}
	return profiles
}

// withRightToSecrets returns a user's settings, with a profile of its own if it is granted that right by name.
func (a *accounts) withRightToSecrets(user normalized.User) []normalized.Setting {
	granted := slices.ContainsFunc(user.Settings, func(setting normalized.Setting) bool {
		return setting.Path == "grants/query" && slices.ContainsFunc(setting.Values, grantOfSecrets.MatchString)
	})
	index := slices.IndexFunc(user.Settings, func(setting normalized.Setting) bool { return setting.Path == "profile" })
	if !granted || index < 0 || !a.locksDefinitions() {
		return user.Settings
	}
	name := SecretsProfilePrefix + user.Name
	a.profiles = append(a.profiles, node(name).set(user.Settings[index]).add(flag(normalized.ShowSecretsSetting, true)))
	settings := slices.Clone(user.Settings)
	settings[index] = normalized.Setting{Path: "profile", Values: []string{name}}
	return settings
}
