package validate

import (
	"errors"
	"net/netip"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/gatehouse-operator/gatehouse/api/manifest"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/webhook/catalogue"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
	"github.com/gatehouse-operator/gatehouse/webhook/normalize"
	"github.com/gatehouse-operator/gatehouse/webhook/source"
)

var knownUserKeys = slices.Concat(normalize.PasswordKeys(), normalized.OtherLogins, normalized.RightKeys, []string{
	"networks", "profile", "quota", "grants", "databases", "default_database", "show_named_collections",
	"time_based_one_time_password", "valid_until",
})

func userKeys(s subject) {
	networkKeys := []string{"ip", "host", "host_regexp"}
	eachOwned(s.users, func(_, key string, entry source.Entry) {
		switch name, below, _ := strings.Cut(key, "/"); {
		case s.Flooded(), isAttribute(entry), entry.InFile && key == "networks" && entry.Text() == "":
		case entry.InFile && strings.HasPrefix(name, "k8s_secret_"):
			s.Add(finding.DoubtfulSetting, entry.Path,
				"has no effect in a file").Fix("move it to spec.configuration.users")
		case name == "networks" && !slices.Contains(networkKeys, below):
			s.Add(finding.DoubtfulSetting, entry.Path,
				"admits nobody: the key below networks is not one that ClickHouse reads").Suggest(below, networkKeys)
		case slices.Contains(knownUserKeys, name):
		case catalogue.Profile.Has(name):
			s.Add(finding.DoubtfulSetting, entry.Path, "%s is a profile setting, and has no effect on a user", name).
				Fix("move it under profiles")
		default:
			found := s.Add(finding.DoubtfulSetting, entry.Path, "%s is not a key of a user", finding.Quote(name))
			found.SuggestNear(name, knownUserKeys)
		}
	})
}

func userNetworks(s subject) {
	eachOwned(s.users, func(user, key string, entry source.Entry) {
		for _, value := range entry.Values {
			local := value == ""
			switch key {
			case "networks/ip":
				s.network(value, entry.Path)
				local = local || normalized.IsLoopback(value)
			case "networks/host_regexp":
				s.hostPattern(value, entry.Path)
			case "networks/host":
				local = local || value == "localhost"
			default:
				continue
			}
			if user == normalized.DefaultUser && !local && !s.defaultHasLogin() && !s.Has(finding.EmptyPassword) {
				s.Add(finding.WeakAccess, entry.Path,
					"%s lets the user default connect from outside its pod, with no password",
					finding.Quote(value)).Fix("set default/password")
			}
		}
	})
}

func (s subject) defaultHasLogin() bool {
	if s.form != nil {
		return s.form.Peers.DefaultClosed
	}
	if len(s.spec.Files) > 0 {
		// Only a merge would tell.
		return true
	}
	return normalize.WritesDefaultPassword(s.spec)
}

// network accepts an address alone, with a prefix length, or with a mask.
func (s subject) network(text string, at finding.Path) {
	text = strings.TrimSpace(text)
	address, mask, masked := strings.Cut(text, "/")
	_, badAddress := netip.ParseAddr(address)
	_, badMask := netip.ParseAddr(mask)
	_, badPrefix := netip.ParsePrefix(text)
	if text == "" || badAddress == nil && (!masked || badMask == nil || badPrefix == nil) {
		return
	}
	found := s.Add(finding.BadUser, at, "%s is not an address or a network", finding.Quote(text))
	found.Fix("write it like 10.0.0.0/8 or ::1")
	if strings.ContainsAny(text, ", ") {
		found.Fix("write several as a list")
	}
}

func isEverywhere(network string) bool {
	prefix, err := netip.ParsePrefix(strings.TrimSpace(network))
	return err == nil && prefix.Bits() == 0 || strings.HasSuffix(network, "/0.0.0.0") ||
		strings.HasSuffix(network, "/::")
}

// hostPattern refuses only what every dialect does, since ClickHouse's is not Go's.
func (s subject) hostPattern(pattern string, at finding.Path) {
	_, err := syntax.Parse(pattern, syntax.Perl)
	var fault *syntax.Error
	fatal := []syntax.ErrorCode{
		syntax.ErrMissingBracket, syntax.ErrMissingParen, syntax.ErrUnexpectedParen, syntax.ErrMissingRepeatArgument,
		syntax.ErrTrailingBackslash,
	}
	if errors.As(err, &fault) && slices.Contains(fatal, fault.Code) {
		s.Add(finding.BadUser, at, "%s is not a regular expression: %s", finding.Quote(pattern), fault.Code)
	}
}

func userGrants(s subject) {
	grants := map[string]finding.Path{}
	eachOwned(s.users, func(user, key string, entry source.Entry) {
		if key != "grants" && !strings.HasPrefix(key, "grants/") {
			return
		}
		grants[user] = entry.Path
		if key == "grants" && entry.Text() != "" || len(entry.Values) > 1 && key == "grants" {
			s.Add(finding.BadUser, entry.Path, "grants nothing").
				Fix("write the statements under %s", finding.Quote(user+"/grants/query"))
			return
		}
		for _, statement := range entry.Values {
			verb := strings.Fields(strings.ToUpper(statement))
			if len(verb) > 0 && verb[0] != "GRANT" && verb[0] != "REVOKE" {
				s.Add(finding.BadUser, entry.Path, "each statement must start with GRANT or REVOKE")
			} else if slices.Contains(verb, "TO") || slices.Contains(verb, "FROM") {
				s.Add(finding.DoubtfulSetting, entry.Path, "names who gets a grant, which the server refuses here").
					Fix("leave out TO or FROM, and the name")
			}
		}
	})
	eachOwned(s.users, func(user, key string, entry source.Entry) {
		var on manifest.Bool
		name, _, _ := strings.Cut(key, "/")
		switchedOff := on.UnmarshalJSON([]byte(entry.Text())) == nil && on == manifest.False
		if grants[user] != "" && slices.Contains(normalized.RightKeys, name) && !switchedOff {
			s.Add(finding.BadUser, entry.Path, "ClickHouse refuses it beside %s", grants[user]).
				Fix("express it as a GRANT")
		}
	})
}
