package review

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	chv1 "github.com/gatehouse-operator/gatehouse/api/clickhouse/v1"
	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
	"github.com/gatehouse-operator/gatehouse/webhook/source"
)

// choice holds the templates that apply to an installation, in the order of their merging.
type choice struct {
	specs   []*source.Spec
	used    []normalized.UsedTemplate
	awaited []string
}

// candidate is a template that the installation may use.
type candidate struct {
	resource *stored.Resource
	spec     *source.Spec
	findings *finding.List
}

func (c candidate) selects(own *source.Spec) bool {
	return labels.SelectorFromValidatedSet(c.spec.Templating.CHISelector).Matches(labels.Set(own.Labels))
}

func chooseTemplates(own *source.Spec, deps Dependencies, findings *finding.List) choice {
	var chosen choice
	if own.Engine != engine.ClickHouse {
		return chosen
	}
	candidates := readCandidates(own, deps)
	for _, template := range candidates {
		if template.spec.Templating.Policy == chv1.Auto && template.selects(own) {
			chosen.add(template, findings)
		}
	}
	for _, use := range own.UseTemplates {
		name, namespace := use.Value.Name, use.Value.Namespace
		template, existing := lookUp(candidates, name, cmp.Or(namespace, own.Namespace),
			cmp.Or(namespace, deps.Tenancy.Operator))
		switch {
		case name == "":
			if !findings.Covers(use.Path) {
				findings.Add(finding.BadValue, use.Path.Child("name"), "is required")
			}
		case namespace != "" && !deps.Tenancy.MayUseTemplate(own.Namespace, namespace):
			findings.Add(finding.ForeignNamespace, use.Path.Child("namespace"),
				"templates in %s cannot be used from %s", finding.Quote(namespace), own.Namespace).
				Fix(
					"move the template here or to %s, or have the administrator list its namespace in "+
						"--template-namespaces", deps.Tenancy.Operator)
		case !existing:
			chosen.awaited = append(chosen.awaited, name)
			missingTemplate(use, candidates, findings)
		case !template.selects(own):
			findings.Add(finding.MissingTemplate, use.Path,
				"has no effect: the chiSelector of %s does not match this installation's labels", finding.Quote(name))
		default:
			chosen.add(template, findings)
		}
	}
	return chosen
}

func readCandidates(own *source.Spec, deps Dependencies) []candidate {
	var candidates []candidate
	for _, resource := range deps.Templates {
		if deps.Tenancy.MayUseTemplate(own.Namespace, resource.Namespace) {
			findings := &finding.List{}
			spec := source.Read(engine.ClickHouse, resource,
				finding.InTemplate(resource.Namespace, resource.Name), findings)
			candidates = append(candidates, candidate{resource, spec, findings})
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.spec.Namespace, b.spec.Namespace), cmp.Compare(a.spec.Name, b.spec.Name))
	})
	return candidates
}

func lookUp(candidates []candidate, name string, namespaces ...string) (candidate, bool) {
	for _, namespace := range namespaces {
		for _, template := range candidates {
			if template.spec.Name == name && template.spec.Namespace == namespace {
				return template, true
			}
		}
	}
	return candidate{}, false
}

func missingTemplate(use source.At[chv1.TemplateUse], candidates []candidate, findings *finding.List) {
	names := make([]string, len(candidates))
	for i, template := range candidates {
		names[i] = template.spec.Name
	}
	existing := findings.Add(finding.MissingTemplate, use.Path.Child("name"),
		"there is no ClickHouseInstallationTemplate %s yet, and this spec takes effect only once there is",
		finding.Quote(use.Value.Name))
	if near := finding.Nearest(use.Value.Name, names); near == use.Value.Name {
		existing.Fix("one of that name is in another namespace")
	} else if near != "" {
		existing.Fix("did you mean %q?", near)
	}
}

func (c *choice) add(template candidate, findings *finding.List) {
	if slices.Contains(c.specs, template.spec) {
		return
	}
	c.specs = append(c.specs, template.spec)
	c.used = append(c.used, normalized.UsedTemplate{
		Namespace: template.spec.Namespace, Name: template.spec.Name, Digest: template.resource.Digest(),
	})
	// A stored template with faults predates the webhook. Only what cannot work stops its users.
	for _, existing := range template.findings.All() {
		if existing.IsFault() {
			existing.Tolerated = existing.Rule.Severity != finding.Blocks
			findings.Append(existing)
		}
	}
}
