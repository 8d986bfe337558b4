package validate

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
	"github.com/gatehouse-operator/gatehouse/webhook/source"
)

// namesInTemplate tries a template's names and metadata on the host with the shortest names,
// so that whatever fails would fail in every installation.
func namesInTemplate(s subject) {
	host := normalized.Host{Name: "h", Replica: "r"}
	s.form = &normalized.Form{
		Engine: s.spec.Engine, Name: "i", Namespace: "n",
		Clusters: []normalized.Cluster{
			{Name: "c", Shards: []normalized.Shard{{Name: "s", Hosts: []normalized.Host{host}}}},
		},
	}
	s.someHost = s.form.Hosts()[0]
	macros := s.form.Macros(s.someHost)
	visit := func(template finding.Path, meta *metav1.ObjectMeta, kind, pattern string) {
		s.labels(meta.Labels, template.Child("metadata", "labels"), s.someHost)
		s.annotations(macros.Merge(meta.Annotations), template.Child("metadata", "annotations"), s.someHost)
		if name := macros.Expand(pattern); pattern != "" && !plainName.MatchString(name) {
			s.malformedName(derived{
				kind: kind, name: name, pattern: template.Child("generateName"), position: s.someHost,
			}, true)
		}
	}
	for _, template := range s.spec.Pods {
		visit(template.Path, &template.Value.Metadata, "StatefulSet", template.Value.GenerateName)
		if containers := template.Value.Spec.Containers; len(containers) > 0 && containers[0].Image != "" {
			s.floatingImage(containers[0].Image, template.Path.Child("spec", "containers").Index(0))
		}
	}
	for _, template := range s.spec.Services {
		visit(template.Path, &template.Value.Metadata, "Service", template.Value.GenerateName)
	}
	for _, template := range s.spec.Claims {
		visit(template.Path, &template.Value.Metadata, "", "")
		if name := template.Value.Name; name != "" {
			s.check(finding.BadName, template.Path.Child("name"), name, validation.IsDNS1123Label)
		}
	}
	for _, level := range s.spec.Levels() {
		if level.Name != "" && level.Kind != source.ClusterLevel && level.Kind != source.HostTemplateLevel {
			s.partName(level.Name, level.Path.Child("name"))
		}
	}
}
