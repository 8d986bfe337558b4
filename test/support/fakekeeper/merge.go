package fakekeeper

import (
	_ "embed" // For the base configuration.
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/beevik/etree"
)

//go:embed keeper_config.xml
var builtIn string

type file struct{ path, text string }

// readFiles returns the main file, and then those that it absorbs, in the order of merging.
func readFiles(main string) ([]file, error) {
	text, err := os.ReadFile(main)
	if errors.Is(err, fs.ErrNotExist) {
		text = []byte(builtIn)
	} else if err != nil {
		return nil, err
	}
	files := []file{{main, string(text)}}
	for _, directory := range []string{
		strings.TrimSuffix(main, filepath.Ext(main)) + ".d", filepath.Join(filepath.Dir(main), "conf.d"),
	} {
		entries, err := os.ReadDir(directory)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			name := entry.Name()
			if entry.IsDir() || strings.HasPrefix(name, ".") ||
				!slices.Contains([]string{".xml", ".conf", ".yaml", ".yml"}, filepath.Ext(name)) {
				continue
			}
			path := filepath.Join(directory, name)
			// The kubelet removes a link a moment after its target.
			if text, err := os.ReadFile(path); err == nil {
				files = append(files, file{path, string(text)})
			} else if !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
		}
	}
	slices.SortFunc(files[1:], func(a, b file) int { return strings.Compare(a.path, b.path) })
	return files, nil
}

func mergeFiles(files []file) (*etree.Element, error) {
	merged := etree.NewElement("clickhouse")
	for _, file := range files {
		root, err := file.parse()
		if err == nil {
			err = merge(merged, root)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.path, err)
		}
	}
	for _, element := range merged.FindElements("//*[@from_env]") {
		if value, set := os.LookupEnv(element.SelectAttrValue("from_env", "")); set {
			element.SetText(value)
		}
	}
	return merged, nil
}

func (f file) parse() (*etree.Element, error) {
	if extension := filepath.Ext(f.path); extension == ".yaml" || extension == ".yml" {
		return nil, errors.New("the stand-in reads no YAML")
	}
	document := etree.NewDocument()
	if err := document.ReadFromString(f.text); err != nil {
		return nil, fmt.Errorf("malformed XML: %w", err)
	}
	root := document.Root()
	if len(document.ChildElements()) == 1 && (root.Tag == "clickhouse" || root.Tag == "yandex") {
		return root, nil
	}
	return nil, errors.New("the file must have one root element, <clickhouse>")
}

// merge pairs each child of from with the first like child of into that has no partner yet.
func merge(into, from *etree.Element) error {
	into.SetText(from.Text())
	into.RemoveAttr("from_env")
	if variable := from.SelectAttr("from_env"); variable != nil {
		into.CreateAttr(variable.Key, variable.Value)
	}
	single := into.ChildElements()
	for _, child := range from.ChildElements() {
		remove, replace := child.SelectAttr("remove") != nil, child.SelectAttr("replace") != nil
		if remove && replace {
			return fmt.Errorf("<%s> has both remove and replace", child.Tag)
		}
		fresh := etree.NewElement(child.Tag)
		fresh.Attr = slices.Clone(child.Attr)
		partner := fresh
		index := slices.IndexFunc(single, func(own *etree.Element) bool { return identity(own) == identity(child) })
		if index >= 0 {
			partner = single[index]
			single = slices.Delete(single, index, index+1)
		} else {
			into.AddChild(fresh)
		}
		if remove {
			into.RemoveChild(partner)
			continue
		}
		for replace && len(partner.Child) > 0 {
			partner.RemoveChildAt(0)
		}
		if err := merge(partner, child); err != nil {
			return err
		}
	}
	return nil
}

func identity(element *etree.Element) string {
	var attributes []string
	for _, attribute := range element.Attr {
		if !slices.Contains([]string{"replace", "remove", "from_env", "from_zk", "incl"}, attribute.Key) {
			attributes = append(attributes, fmt.Sprintf("%s=%q", attribute.Key, attribute.Value))
		}
	}
	slices.Sort(attributes)
	return fmt.Sprint(element.Tag, attributes)
}
