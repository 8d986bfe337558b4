// Package credential tells the settings and files that may hold a password, key or token.
// It errs on the side of secrecy.
package credential

import (
	"regexp"
	"slices"
	"strings"

	"github.com/gatehouse-operator/gatehouse/api/configfile"
)

const words = `passw(or)?d|passphrase|pwd|secret|identity|token|digest|header|credential|connection_string|` +
	`oauth|jaas|signature`

var (
	name = regexp.MustCompile(`(?i)` + words + `|key(_hex|_pem|_base64|_id)?$|(^|[/_])sas($|_)`)
	// embedded finds one inside a URL, a connection string, a header or a PEM block.
	embedded = regexp.MustCompile(
		`(?i):[^/\s<>]*@|://[^\s<>]*:[^\s<>]*@|(` + words + `|key|sig)\w*\s*=|bearer\s|authorization|private key`)
	// element finds the names and values of a file's leaves, in XML and in YAML.
	element = regexp.MustCompile(
		`<([\w.-]+)[^<>/]*>\s*(<!\[CDATA\[|[^<\s][^<]*)|([\w.-]+)["']?:[ \t]+([^\s#{][^\n,}]*)`)
)

// switches hold no secret, whatever their setting is called.
var switches = []string{"", "0", "1", "true", "false", "yes", "no"}

// InSetting reports whether the value at a slash path may be or hold a credential.
func InSetting(path, value string) bool {
	if slices.Contains(switches, strings.ToLower(strings.TrimSpace(value))) {
		return false
	}
	return name.MatchString(path) || inText(value)
}

// InFile reports whether a file may hold a credential.
func InFile(fileName, text string) bool {
	if root := configfile.Read(fileName, text); root != nil {
		for path, values := range root.Leaves() {
			if slices.ContainsFunc(values, func(value string) bool { return InSetting(path, value) }) {
				return true
			}
		}
	}
	return inText(text)
}

// inText also sees into comments, and into what the server does not merge.
func inText(text string) bool {
	if embedded.MatchString(text) {
		return true
	}
	return slices.ContainsFunc(element.FindAllStringSubmatch(text, -1), func(leaf []string) bool {
		value := strings.ToLower(strings.TrimSpace(leaf[2] + leaf[4]))
		return name.MatchString(leaf[1]+leaf[3]) && !slices.Contains(switches, value)
	})
}
