{{/*
A service's rules by the namespace in which it needs them, as a JSON object. "*" is the whole cluster.
Takes the root context and the service's name.
*/}}
{{- define "gatehouse.grants" -}}
{{- $root := index . 0 }}
{{- $service := index . 1 }}
{{- $own := list $root.Release.Namespace }}
{{- $watched := $root.Values.watchNamespaces | default list }}
{{- /* What is read, and only read, outside the watched namespaces. */}}
{{- $shared := dict
  "secrets" ($root.Values.secretNamespaces | default list)
  "clickhouseinstallationtemplates" (concat $own ($root.Values.templateNamespaces | default list))
}}
{{- $needs := list }}
{{- range $role := include "gatehouse.documents" ($root.Files.Get (printf "generated/%s-roles.yaml" $service)) | fromJsonArray }}
{{- range $rule := $role.rules }}
  {{- if eq $role.kind "Role" }}
    {{- $needs = append $needs (dict "rule" $rule "in" $own) }}
  {{- else if not $watched }}
    {{- $needs = append $needs (dict "rule" $rule "in" (list "*")) }}
  {{- else }}
    {{- range $resource := $rule.resources }}
      {{- $one := set (deepCopy $rule) "resources" (list $resource) }}
      {{- $in := $watched }}
      {{- if has $resource (list "customresourcedefinitions" "storageclasses") }}{{ $in = list "*" }}{{ end }}
      {{- if eq $resource "clickhouseoperatorconfigurations" }}{{ $in = $own }}{{ end }}
      {{- $needs = append $needs (dict "rule" $one "in" $in) }}
      {{- $reads := list }}
      {{- range $rule.verbs }}{{ if has . (list "get" "list" "watch") }}{{ $reads = append $reads . }}{{ end }}{{ end }}
      {{- if and $reads (hasKey $shared $resource) }}
        {{- $needs = append $needs (dict "rule" (set (deepCopy $one) "verbs" $reads) "in" (get $shared $resource)) }}
      {{- end }}
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}
{{- $grants := dict }}
{{- range $need := $needs }}
  {{- range $need.in }}{{ $_ := set $grants . (append (get $grants . | default list) $need.rule | uniq) }}{{ end }}
{{- end }}
{{- toJson $grants }}
{{- end }}
