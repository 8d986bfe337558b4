package adoption

import (
	"slices"
	"strings"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/manifest"
	"github.com/gatehouse-operator/gatehouse/api/migration"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
	"github.com/gatehouse-operator/gatehouse/webhook/normalize"
	"github.com/gatehouse-operator/gatehouse/webhook/source"
)

// The protections here may cut off a rightful client, so each waits until its part of the spec is edited.

// openPeers: nothing was generated for the hosts, and default was open to them.
func (h *LegacyBehaviours) openPeers(spec *source.Spec) bool {
	if spec.Engine != engine.ClickHouse {
		return false
	}
	// The record is public, so it holds the kind of each credential and not its value.
	var kinds []string
	for _, cluster := range spec.Clusters {
		switch secret := cluster.Secret; {
		case secret.Value != "":
			kinds = append(kinds, "value")
		case secret.ValueFrom.SecretKeyRef.Name != "":
			kinds = append(kinds, "valueFrom")
		case secret.Auto != "":
			kinds = append(kinds, "auto="+string(secret.Auto))
		}
	}
	if normalize.WritesDefaultPassword(spec) {
		kinds = append(kinds, "password")
	}
	if !keeps(h, "open-peers", slices.Compact(slices.Sorted(slices.Values(kinds)))) {
		return false
	}
	h.Findings.Add(finding.KeptBehaviour, spec.Root.Child("configuration", "clusters"),
		"have no generated credentials, so the replication port asks for no login, as under the Altinity operator").
		Fix("that ends when you add or change a cluster's secret, or give default a password")
	return true
}

// withoutLocalDetour ends the setting of the site's profile that goes with openPeers.
func withoutLocalDetour(e engine.Engine, inherited []normalized.InheritedFile) []normalized.InheritedFile {
	var kept []normalized.InheritedFile
	for _, file := range inherited {
		had := file.Text
		file.Text = migration.WithoutLocalDetour(file.Key, had)
		if file.Text == had || !sameMeaning(file.Key, file.Text, normalize.Stock(e, nil)[file.Key]) {
			kept = append(kept, file)
		}
	}
	return kept
}

// plainProtocols: insecure closed neither MySQL's port nor PostgreSQL's.
func (h *LegacyBehaviours) plainProtocols(spec *source.Spec) bool {
	var closing []*source.Level
	for _, level := range spec.Levels() {
		if level.Insecure == manifest.False {
			closing = append(closing, level)
		}
	}
	if spec.Engine != engine.ClickHouse || len(closing) == 0 || !keeps(h, "plain-protocols", len(closing)) {
		return false
	}
	h.Findings.Add(finding.KeptBehaviour, closing[0].Path.Child("insecure"),
		"leaves the ports for MySQL's and PostgreSQL's clients open, as under the Altinity operator").
		Fix("set mysql_port and postgresql_port to _removed_ to close them")
	return true
}

// noNetworkPolicy: any pod could reach a Keeper.
func (h *LegacyBehaviours) noNetworkPolicy(spec *source.Spec) bool {
	if spec.Engine != engine.Keeper || spec.NetworkPolicy.Path != "" || !keeps(h, "no-network-policy", true) {
		return false
	}
	h.Findings.Add(finding.KeptBehaviour, spec.Root.Child("networkPolicy"),
		"is not set, so any pod can reach this Keeper, as under the Altinity operator").Fix("set enabled to true")
	return true
}

// lockedUsers returns those who log in today with the password that the Altinity operator made up for them.
func (s *differ) lockedUsers() []string {
	live := merge(nil, s.files[s.users]).leaves()
	var names []string
	for _, user := range s.form.Access.Users {
		locked := user.Password != nil && *user.Password == normalized.Locked() && user.Name != normalize.OperatorUser
		hashes := live["users/"+user.Name+"/"+string(normalized.SHA256)]
		if locked && len(hashes) > 0 && hashes[0] != user.Password.Hash {
			names = append(names, user.Name)
		}
	}
	return names
}

// newDefaults returns what the takeover mends with no restart, and with no client cut off.
func (s *differ) newDefaults() []string {
	var notes []string
	for _, name := range s.mended {
		if name == migration.ProfileFile {
			notes = append(notes,
				"the stock profile loses the settings that can change a result, such as that of FINAL")
		} else {
			notes = append(notes, "the server logs less, and from its next start keeps less of it")
		}
	}
	if len(s.form.Access.ImplicitRights) > 0 {
		notes = append(notes, "users without grants no longer see the credentials in table definitions")
	}
	for _, text := range s.files[s.users] {
		if strings.Contains(text, "<host_regexp>(chi-") {
			notes = append(notes, "users admit this installation's hosts by their whole names, and no others")
			break
		}
	}
	if s.engine == engine.Keeper {
		notes = append(notes, "from a member's next start, its readiness port serves readiness only")
	}
	return notes
}
