package migration

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
)

// closeAccess does what cuts off no rightful client. The rest comes with the next edit.
func closeAccess(form *normalized.Form) {
	if form.Engine != engine.ClickHouse || len(form.Clusters) == 0 || form.Check() != nil {
		return
	}
	for _, position := range form.Hosts() {
		position.Host.PredatesCredentials = true
	}
	for i := range form.Access.Users {
		user := &form.Access.Users[i]
		admitByWholeNames(user)
		lockFallbackPassword(form, user)
	}
	form.Peers.DefaultClosed = form.ClosesDefault()
	form.LockDefinitions()
}

// loosePattern matches the pattern for a user's hosts that version 1 and the Altinity operator had,
// which also admits the hosts of shop-dev to shop.
var loosePattern = regexp.MustCompile(`^\(chi-.*-\[\^\.\]\+\\d\+-\\d\+\|clickhouse\\-.*\)\\\..*\$$`)

// IsLoosePattern reports whether a user's host_regexp, or the template for it, is that stock one.
func IsLoosePattern(pattern string) bool {
	return loosePattern.MatchString(pattern)
}

func admitByWholeNames(user *normalized.User) {
	user.Settings = slices.DeleteFunc(user.Settings, func(setting normalized.Setting) bool {
		loose := setting.Path == "networks/host_regexp" && len(setting.Values) == 1 && IsLoosePattern(setting.Values[0])
		user.AdmitPeers = user.AdmitPeers || loose
		return loose
	})
}

// lockFallbackPassword locks a user who has the password "default" without anyone having written it.
// Version 1 warned of each, so it is taken as written only if the warnings are complete and do not.
func lockFallbackPassword(form *normalized.Form, user *normalized.User) {
	fallback, _ := normalized.Hashed(normalized.Plain, "default") // Any text is a valid plain password.
	if user.Password == nil || *user.Password != fallback || user.Name == normalized.DefaultUser {
		return
	}
	name := strconv.Quote(user.Name)
	unwritten := "the user " + name + " has no password, and gets the operator's well-known default one"
	locked := "the user " + name + " has no password or other way to log in, and is locked"

	index := slices.IndexFunc(form.Warnings, func(warning string) bool { return strings.Contains(warning, unwritten) })
	cutShort := slices.ContainsFunc(form.Warnings, func(warning string) bool {
		return strings.Contains(warning, "more warning")
	})
	switch {
	case index >= 0:
		form.Warnings[index] = strings.Replace(form.Warnings[index], unwritten, locked, 1)
	case cutShort || form.Hold != nil:
		form.Warnings = append(form.Warnings, locked+"; any edit gives back a password that is written")
	default:
		return
	}
	user.Password = new(normalized.Locked())
}
