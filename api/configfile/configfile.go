// Package configfile reads the XML and YAML files that users hand to the server.
// Its errors never quote a file, which may hold passwords.
package configfile

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// outlineDepth reaches users/NAME/password.
const outlineDepth = 3

// MaxDepth bounds how deeply a file nests its elements.
const MaxDepth = 64

// Outline is the top of a file's tree.
type Outline struct {
	// Root is the name of the root element. YAML has none.
	Root string
	// Paths holds the slash paths below the root, three levels deep.
	Paths map[string]bool
	// IsText says that a YAML file is one string, and so has no keys.
	IsText bool
}

// Parse outlines a file that the server would merge into its configuration.
// Any other file has an empty outline.
func Parse(name, text string) (Outline, error) {
	outline := Outline{Paths: map[string]bool{}}
	var err error
	switch {
	case !IsMerged(name):
	case isYAML(name):
		err = outline.readYAML(text)
	default:
		err = outline.readXML(text)
	}
	return outline, err
}

// IsMerged reports whether the server reads a file of that name in its configuration directories.
func IsMerged(name string) bool {
	return !strings.HasPrefix(path.Base(name), ".") &&
		slices.Contains([]string{".xml", ".conf", ".yaml", ".yml"}, strings.ToLower(path.Ext(name)))
}

// IsOn reports whether the server reads a value as true.
func IsOn(value string) bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(value))
}

func isYAML(name string) bool {
	return strings.HasPrefix(strings.ToLower(path.Ext(name)), ".y")
}

var entityDeclaration = regexp.MustCompile(`<!ENTITY\s+([\w.-]+)`)

// newDecoder takes what the server takes: a byte order mark, any declared encoding, and entities of its own.
func newDecoder(text string) *xml.Decoder {
	decoder := xml.NewDecoder(strings.NewReader(strings.TrimPrefix(text, "\ufeff")))
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	decoder.Entity = map[string]string{}
	for _, declared := range entityDeclaration.FindAllStringSubmatch(text, -1) {
		decoder.Entity[declared[1]] = ""
	}
	return decoder
}

func (o *Outline) readXML(text string) error {
	decoder := newDecoder(text)
	var open []string
	for {
		start := decoder.InputOffset()
		token, err := decoder.Token()
		line, _ := decoder.InputPos()
		if errors.Is(err, io.EOF) && o.Root != "" {
			return nil
		}
		if err != nil {
			return fmt.Errorf("line %d: %s", line, explainXML(err, open))
		}
		if problem := o.take(token, &open, start); problem != "" {
			return fmt.Errorf("line %d: %s", line, problem)
		}
	}
}

// take follows one token, and checks what the decoder does not.
func (o *Outline) take(token xml.Token, open *[]string, offset int64) (problem string) {
	switch token := token.(type) {
	case xml.StartElement:
		if repeatsAttribute(token) {
			return "an attribute that is written twice"
		}
		if len(*open) > MaxDepth {
			return fmt.Sprintf("elements that are nested more than %d levels deep", MaxDepth)
		}
		if len(*open) == 0 {
			if o.Root != "" {
				return "a second root element"
			}
			o.Root = token.Name.Local
		}
		*open = append(*open, token.Name.Local)
		if len(*open) > 1 && len(*open) <= outlineDepth+1 {
			o.Paths[strings.Join((*open)[1:], "/")] = true
		}
	case xml.EndElement:
		*open = (*open)[:len(*open)-1]
	case xml.CharData:
		if len(*open) == 0 && strings.TrimSpace(string(token)) != "" {
			return "text outside the root element"
		}
	case xml.ProcInst:
		if token.Target == "xml" && offset > 0 {
			return "the <?xml ?> declaration must come first, with nothing before it"
		}
	}
	return ""
}

func repeatsAttribute(element xml.StartElement) bool {
	names := map[xml.Name]bool{}
	for _, attribute := range element.Attr {
		names[attribute.Name] = true
	}
	return len(names) < len(element.Attr)
}

func explainXML(err error, open []string) string {
	inside := ""
	if len(open) > 1 {
		// The innermost element may be a part of a password that holds "<".
		inside = " inside <" + strings.Join(open[:min(len(open)-1, outlineDepth)], "><") + ">"
	}
	switch message := err.Error(); {
	case errors.Is(err, io.EOF):
		return "no root element"
	case strings.Contains(message, "entity"):
		return `a bare "&" (write &amp;)` + inside
	case strings.Contains(message, "closed by"), strings.Contains(message, "unexpected end element"):
		return "a closing tag that does not match the open element" + inside
	case strings.Contains(message, "unexpected EOF"):
		return "the file ends before every element is closed"
	}
	return `a malformed tag or a bare "<" (write &lt;)` + inside
}

var quoted = regexp.MustCompile("'[^']{2,}'|`[^`]*`|(?s)(map key|, key): .*")

// ExplainYAML words a parser's error, with its line, and without what it quotes of the text.
func ExplainYAML(err error) string {
	message := quoted.ReplaceAllString(strings.TrimPrefix(err.Error(), "yaml: "), "...")
	if strings.HasPrefix(message, "line ") || strings.Contains(message, "...") {
		return message
	}
	return "line 1: " + message
}

func (o *Outline) readYAML(text string) error {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return errors.New(ExplainYAML(err))
	}
	for _, root := range document.Content {
		o.IsText = root.Kind == yaml.ScalarNode && root.Value != ""
		o.addYAML(withoutWrapper(root), "", outlineDepth)
	}
	return nil
}

func (o *Outline) addYAML(node *yaml.Node, prefix string, depth int) {
	if node.Kind == yaml.SequenceNode {
		for _, item := range node.Content {
			o.addYAML(item, prefix, depth)
		}
	}
	for i := 0; node.Kind == yaml.MappingNode && depth > 0 && i < len(node.Content); i += 2 {
		at := prefix + node.Content[i].Value
		o.Paths[at] = true
		o.addYAML(node.Content[i+1], at+"/", depth-1)
	}
}

// LooksLikeXML reports whether a value is well-formed XML that has markup or entities,
// and so means one thing as XML and another as text.
func LooksLikeXML(value string) bool {
	return strings.ContainsAny(value, "<&") && (&Outline{Paths: map[string]bool{}}).readXML("<v>"+value+"</v>") == nil
}

var asciiName = regexp.MustCompile(`^[A-Za-z_][\w.-]*$`)

// IsElementName reports whether a name can be that of an element, without a namespace.
func IsElementName(name string) bool {
	if asciiName.MatchString(name) {
		return true
	}
	// XML allows most letters beyond ASCII, but not all.
	token, _ := xml.NewDecoder(strings.NewReader("<" + name + ">")).RawToken()
	element, isElement := token.(xml.StartElement)
	return isElement && element.Name.Local == name && !strings.Contains(name, ":")
}
