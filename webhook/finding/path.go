package finding

import (
	"regexp"
	"strconv"
	"strings"
)

// Path locates a value as it was written, such as spec.configuration.users[app/password].
// A path into a template starts with that template's name.
type Path string

// The roots of a resource.
const (
	Spec     Path = "spec"
	Metadata Path = "metadata"
)

const templateMark = "template "

// InTemplate returns the root of the paths into a template.
func InTemplate(namespace, name string) Path {
	return Path(templateMark + namespace + "/" + name + " spec")
}

// Template splits a path into the "namespace/name" of its template, if any, and the rest.
func (p Path) Template() (template string, within Path) {
	rest, found := strings.CutPrefix(string(p), templateMark)
	if !found {
		return "", p
	}
	template, rest, _ = strings.Cut(rest, " ")
	return template, Path(rest)
}

// IsOwn reports whether a path is in the resource itself, not in one of its templates.
func (p Path) IsOwn() bool {
	return !strings.HasPrefix(string(p), templateMark)
}

// Child descends through fields or map keys.
func (p Path) Child(names ...string) Path {
	for _, name := range names {
		if p != "" && isWord(name) {
			p += "." + Path(name)
			continue
		}
		if HoldsValue(name) {
			name = joinedValue.ReplaceAllString(name, "$1...")
		}
		switch quoted := Quote(name); {
		case quoted[1:len(quoted)-1] != name:
			p += Path("[" + quoted + "]")
		case name == "" || strings.ContainsAny(name, "./[] "):
			p += Path("[" + name + "]")
		case p == "":
			p = Path(name)
		default:
			p += Path("." + name)
		}
	}
	return p
}

// joinedValue matches a key that has swallowed a secret value, for want of a colon or of the space after it.
var joinedValue = regexp.MustCompile(
	`(?is)^(.*?(?:(?:password|passwd|secret|token|identity|value|key)\w*[:= ]|/password(?:_\w+_hex)?/)).+`)

// HoldsValue reports whether a key is such a one.
func HoldsValue(key string) bool {
	// The pattern is slow, and needs a separator or a second slash.
	return (strings.ContainsAny(key, ":= ") || strings.Count(key, "/") > 1) && joinedValue.MatchString(key)
}

// isWord spares most names the cost of quoting.
func isWord(name string) bool {
	return name != "" && len(name) <= longestQuote &&
		!strings.ContainsFunc(name, func(r rune) bool { return r < 'A' || r > 'Z' && r < 'a' || r > 'z' })
}

// Index descends into a list.
func (p Path) Index(i int) Path {
	return p + Path("["+strconv.Itoa(i)+"]")
}

// Contains reports whether another path is at or below this one.
func (p Path) Contains(other Path) bool {
	rest, below := strings.CutPrefix(string(other), string(p))
	return below && (rest == "" || rest[0] == '.' || rest[0] == '[')
}
