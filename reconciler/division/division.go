// Package division splits the resources of a cluster among several reconcilers. Each is given
// the same list, and the first match wins, so every resource has exactly one.
package division

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
)

// Default is the division of the resources that match no other.
const Default = "default"

type division struct {
	name string
	// namespaces is empty for all.
	namespaces []string
	selector   labels.Selector
}

// Share is one reconciler's part of a split. The zero value has every resource.
type Share struct {
	divisions []division
	// own is nil for the default division.
	own *division
}

// Parse reads divisions, each NAME:NAMESPACES:SELECTOR, and returns the share of one of them.
func Parse(texts []string, own string) (Share, error) {
	var share Share
	for _, text := range texts {
		parsed, err := parse(text)
		if err == nil &&
			slices.ContainsFunc(share.divisions, func(earlier division) bool { return earlier.name == parsed.name }) {
			err = errors.New("its name is taken")
		}
		if err != nil {
			return Share{}, fmt.Errorf("the division %q: %w", text, err)
		}
		share.divisions = append(share.divisions, parsed)
		if parsed.name == own {
			share.own = &parsed
		}
	}
	if share.own == nil && own != Default {
		return Share{}, fmt.Errorf("no division is named %q", own)
	}
	return share, nil
}

func parse(text string) (parsed division, err error) {
	parts := strings.Split(text, ":")
	if len(parts) != 3 {
		return parsed, errors.New("write NAME:NAMESPACES:SELECTOR, where one of the last two may be empty")
	}
	parsed.name, parsed.namespaces = parts[0], strings.FieldsFunc(parts[1], func(r rune) bool { return r == ',' })
	for _, name := range append([]string{parsed.name}, parsed.namespaces...) {
		if len(validation.IsDNS1123Label(name)) > 0 {
			return parsed, fmt.Errorf("%q is not a name of lower-case letters, digits and hyphens", name)
		}
	}
	parsed.selector, err = labels.Parse(parts[2])
	switch {
	case err != nil:
	case parsed.name == Default:
		err = errors.New("that name is for the resources that match no division")
	case len(parsed.namespaces) == 0 && parsed.selector.Empty():
		err = errors.New("it needs namespaces or a selector")
	}
	return parsed, err
}

// Has reports whether a resource is this reconciler's.
func (s Share) Has(namespace string, resourceLabels map[string]string) bool {
	for _, d := range s.divisions {
		if (len(d.namespaces) == 0 || slices.Contains(d.namespaces, namespace)) &&
			d.selector.Matches(labels.Set(resourceLabels)) {
			return s.own != nil && s.own.name == d.name
		}
	}
	return s.own == nil
}

// Lease returns the name of the lease that the share's reconcilers compete for.
func (s Share) Lease() string {
	if s.own == nil {
		return "gatehouse-reconciler"
	}
	return "gatehouse-reconciler-" + s.own.name
}

// Namespaces narrows the watched namespaces, of which none means all, to those that may hold
// a resource of the share: the ones that it returns, less those that the selector leaves out.
func (s Share) Namespaces(watched []string) ([]string, fields.Selector, error) {
	var others []fields.Selector
	for _, d := range s.divisions {
		if s.own != nil && s.own.name == d.name {
			break
		}
		for _, namespace := range d.namespaces {
			if d.selector.Empty() {
				others = append(others, fields.OneTermNotEqualSelector("metadata.namespace", namespace))
			}
		}
	}
	if s.own == nil || len(s.own.namespaces) == 0 {
		return watched, fields.AndSelectors(others...), nil
	}
	for _, namespace := range s.own.namespaces {
		if len(watched) > 0 && !slices.Contains(watched, namespace) {
			return nil, nil, fmt.Errorf("the division %s has the namespace %s, which is not watched",
				s.own.name, namespace)
		}
	}
	return s.own.namespaces, fields.AndSelectors(others...), nil
}
