package serverconfig

import (
	"maps"
	"slices"
	"strings"

	"github.com/gatehouse-operator/gatehouse/api/configfile"
)

// Config is what one host's server reads. Callers must not change its elements.
type Config struct {
	merger *Merger
	// own holds the host's files by the top-level elements that they have.
	own map[string][]*file
}

// Section returns the top-level elements of a name.
func (c *Config) Section(name string) []*configfile.Element {
	return c.merger.merge(name, c.own[name])
}

// OwnSections names the top-level elements that the host's own files have.
func (c *Config) OwnSections() []string {
	return slices.Sorted(maps.Keys(c.own))
}

// SharedSections names the top-level elements of the files that all hosts have.
func (m *Merger) SharedSections() []string {
	var names []string
	for _, each := range slices.Concat(m.image, m.shared) {
		names = slices.AppendSeq(names, maps.Keys(each.read()))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Find returns the element that the server reads at a slash path, or nil.
func (c *Config) Find(path string) *configfile.Element {
	name, _, _ := strings.Cut(path, "/")
	return (&configfile.Element{Children: c.Section(name)}).Find(path)
}

// Has reports whether there is an element at a path.
func (c *Config) Has(path string) bool {
	return c.Find(path) != nil
}

// Get returns the value at a path, or "". One from elsewhere is the attribute that says from where.
func (c *Config) Get(path string) string {
	if element := c.Find(path); element != nil {
		return element.Reading()
	}
	return ""
}
