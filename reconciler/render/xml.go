package render

import (
	"strconv"
	"strings"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
)

// element is a node of a configuration file. Text reaches a file only through write,
// which escapes it.
type element struct {
	name      string
	attribute string
	text      string
	markup    bool
	// oneLine keeps long lists of small elements within the size of a ConfigMap.
	oneLine  bool
	children []*element
	// branches finds children by name, for settings that share a parent.
	branches map[string]*element
}

const removed = `remove="1"`

// A parser would turn a literal carriage return into a line feed.
var escaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;", "\r", "&#13;")

func node(name string, children ...*element) *element {
	return &element{name: name, children: children}
}

func leaf(name, text string) *element {
	return &element{name: name, text: text}
}

func number[N int | int32](name string, value N) *element {
	return leaf(name, strconv.Itoa(int(value)))
}

func flag(name string, on bool) *element {
	if on {
		return leaf(name, "1")
	}
	return leaf(name, "0")
}

func fromEnv(name, variable string) *element {
	return &element{name: name, attribute: `from_env="` + escaper.Replace(variable) + `"`}
}

func (e *element) add(children ...*element) *element {
	e.children = append(e.children, children...)
	return e
}

// branch returns the descendant at a path, and makes what is missing of it.
func (e *element) branch(names ...string) *element {
	for _, name := range names {
		if e.branches[name] == nil {
			if e.branches == nil {
				e.branches = map[string]*element{}
			}
			e.branches[name] = node(name)
			e.add(e.branches[name])
		}
		e = e.branches[name]
	}
	return e
}

func (e *element) set(settings ...normalized.Setting) *element {
	for _, setting := range settings {
		names := strings.Split(setting.Path, "/")
		parent, name := e.branch(names[:len(names)-1]...), names[len(names)-1]
		switch {
		case setting.Remove:
			parent.add(&element{name: name, attribute: removed})
		case setting.From != nil:
			parent.add(fromEnv(name, setting.From.Variable))
		}
		for _, value := range setting.Values {
			parent.add(&element{name: name, text: value, markup: setting.Markup})
		}
	}
	return e
}

func (e *element) write(out *strings.Builder, indent, newline string) {
	write := func(texts ...string) {
		for _, text := range texts {
			out.WriteString(text)
		}
	}
	write(indent, "<", e.name)
	if e.attribute != "" {
		write(" ", e.attribute)
	}
	write(">")
	switch {
	case e.markup:
		write(e.text)
	case len(e.children) == 0:
		write(escaper.Replace(e.text))
	case e.oneLine || newline == "":
		for _, child := range e.children {
			child.write(out, "", "")
		}
	default:
		write(newline)
		for _, child := range e.children {
			child.write(out, indent+"  ", newline)
		}
		write(indent)
	}
	write("</", e.name, ">", newline)
}

// directory holds files by name.
type directory map[string]string

func (d directory) bytes() map[string][]byte {
	data := make(map[string][]byte, len(d))
	for name, text := range d {
		data[name] = []byte(text)
	}
	return data
}

func document(sections ...*element) string {
	var out strings.Builder
	node("clickhouse", sections...).write(&out, "", "\n")
	return out.String()
}

// GeneratedName names one of our own files. The server merges files in the order of their
// names, so the prefix is part of the format.
func GeneratedName(topic string) string {
	return "chop-generated-" + topic + ".xml"
}

// generate adds one of our own files, unless it would be empty.
func (d directory) generate(topic string, sections ...*element) {
	if len(sections) > 0 {
		d[GeneratedName(topic)] = document(sections...)
	}
}

func (d directory) generateSettings(topic string, settings []normalized.Setting, parents ...string) {
	if len(settings) > 0 {
		root := node("")
		root.branch(parents...).set(settings...)
		d.generate(topic, root.children...)
	}
}

// include adds the given files, which replace generated ones of the same name.
func (d directory) include(files []normalized.File) directory {
	for _, file := range files {
		if file.From == nil && file.Name != "" {
			d[file.Name] = file.Text
		}
	}
	return d
}

// WrittenFiles returns, by name, the files that some settings and files give one directory.
func WrittenFiles(settings []normalized.Setting, files []normalized.File) map[string]string {
	written := directory{}
	written.generateSettings("settings", settings)
	return written.include(files)
}
