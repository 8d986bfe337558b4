// Package document reads manifests from files as kubectl does, and remembers
// the line and column of every value.
package document

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	yamlnodes "go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/gatehouse-operator/gatehouse/api/configfile"
	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/webhook/decode"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
)

// Document is a resource of one of our kinds, or a part of a file that cannot be read.
type Document struct {
	File string
	// Resource is nil if the document cannot be read.
	Resource *stored.Resource
	// Findings are those that kubectl and the API server would make before any webhook.
	Findings []finding.Finding

	node *yamlnodes.Node
	// linesBefore counts the lines of the file before the text that node was parsed from.
	linesBefore int
}

// Engine returns the engine that the resource runs, or "" for the other kinds.
func (d *Document) Engine() engine.Engine {
	for _, e := range engine.All() {
		if d.Resource != nil && d.Resource.Kind == e.Traits().Kind.Kind {
			return e
		}
	}
	return ""
}

var (
	separator = regexp.MustCompile(`(?m)^---[ \t]*(#.*)?$`)
	errorLine = regexp.MustCompile(`^line (\d+): `)
)

// Parse returns the documents of a file. Those without a namespace get the given one.
func Parse(file string, content []byte, namespace string) []*Document {
	text, valid := toUTF8(content)
	if !valid {
		return []*Document{unreadable(file, 0, "the file is neither UTF-8 nor UTF-16")}
	}
	var documents []*Document
	linesBefore := 0
	for _, part := range separator.Split(text, -1) {
		documents = append(documents, parsePart(file, part, linesBefore, namespace)...)
		linesBefore += strings.Count(part, "\n")
	}
	return documents
}

func toUTF8(content []byte) (text string, valid bool) {
	var fallback transform.Transformer = transform.Nop
	// Manifests start with ASCII, which shows the byte order of UTF-16 that has no mark.
	if len(content) > 1 && content[0] == 0 {
		fallback = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	} else if len(content) > 1 && content[1] == 0 {
		fallback = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	}
	content, _, err := transform.Bytes(unicode.BOMOverride(fallback), content)
	// Files that were joined end to end have a mark at the start of each.
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(content))
	return strings.ReplaceAll(text, "\n\ufeff", "\n"), err == nil && utf8.Valid(content) &&
		!bytes.Contains(content, []byte{0})
}

func unreadable(file string, linesBefore int, problem string) *Document {
	return &Document{
		File:        file,
		linesBefore: linesBefore,
		Findings:    []finding.Finding{{Rule: finding.BadDocument, Problem: problem}},
	}
}

// parsePart takes values from kubectl's parser, to which "yes" is true, and positions from another.
func parsePart(file, text string, linesBefore int, namespace string) []*Document {
	var root yamlnodes.Node
	var value any
	encoded, err := []byte(text), yamlnodes.Unmarshal([]byte(text), &root)
	if json.Valid(encoded) {
		err = nil
	} else if err == nil {
		encoded, err = yaml.YAMLToJSON(encoded)
	}
	if err == nil {
		err = kjson.Unmarshal(encoded, &value)
	}
	if err != nil {
		problem := configfile.ExplainYAML(err)
		if match := errorLine.FindStringSubmatch(problem); match != nil {
			line, _ := strconv.Atoi(match[1]) // It is all digits.
			linesBefore, problem = linesBefore+line-1, problem[len(match[0]):]
		}
		return []*Document{unreadable(file, linesBefore, "malformed YAML: "+problem)}
	}
	if len(root.Content) > 0 {
		root = *root.Content[0]
	}
	return Document{File: file, node: &root, linesBefore: linesBefore}.read(value, namespace)
}

func (d Document) read(value any, namespace string) []*Document {
	fields, _ := value.(map[string]any)
	kind, _ := fields["kind"].(string)
	apiVersion, _ := fields["apiVersion"].(string)
	items, hasItems := fields["items"].([]any)
	if list, isList := value.([]any); isList {
		return d.readItems(list, "", namespace)
	} else if hasItems && strings.HasSuffix(kind, "List") {
		return d.readItems(items, "items", namespace)
	}
	findings := &finding.List{}
	if !isOurs(kind, apiVersion, findings) {
		d.Findings = findings.All()
		if len(d.Findings) == 0 {
			return nil
		}
		return []*Document{&d}
	}
	envelope := decode.Into[struct {
		metav1.TypeMeta `json:",inline"`

		Metadata metav1.ObjectMeta    `json:"metadata"`
		Spec     apiextensionsv1.JSON `json:"spec"`
		Status   apiextensionsv1.JSON `json:"status"`
	}](value, "", findings)
	d.Resource = &stored.Resource{TypeMeta: envelope.TypeMeta, ObjectMeta: envelope.Metadata, Spec: envelope.Spec.Raw}
	_ = d.Resource.Status.UnmarshalJSON(envelope.Status.Raw) // It never fails.
	if d.Resource.Namespace == "" {
		d.Resource.Namespace = namespace
	}
	checkMetadata(&d.Resource.ObjectMeta, findings)
	repeatedKeys(d.node, "", findings)
	d.Findings = findings.All()
	return []*Document{&d}
}

func (d Document) readItems(items []any, under finding.Path, namespace string) []*Document {
	var documents []*Document
	for i, item := range items {
		within := d
		_, within.node = descend(d.node, "", under.Index(i))
		documents = append(documents, within.read(item, namespace)...)
	}
	return documents
}
