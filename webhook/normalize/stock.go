package normalize

import (
	"embed"
	"io/fs"
	"path"
	"sync"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/webhook/configfile"
)

// The names and values of these files are those that Altinity's users run with.
// A system log whose engine clause differs is set aside by the server.
//
//go:embed stock
var stockFolder embed.FS

type stockFile struct {
	normalized.File

	section Section
	outline configfile.Outline
}

var stockFiles = sync.OnceValue(func() map[engine.Engine][]stockFile {
	all := map[engine.Engine][]stockFile{}
	names, _ := fs.Glob(stockFolder, "stock/*/*/*") // The pattern is valid.
	for _, name := range names {
		text, _ := stockFolder.ReadFile(name)              // It was just listed.
		outline, _ := configfile.Parse(name, string(text)) // A test parses each.
		folder := path.Dir(name)
		e := engine.Engine(path.Base(path.Dir(folder)))
		file := normalized.File{Name: path.Base(name), Text: string(text), Stock: true}
		all[e] = append(all[e], stockFile{file, sections[path.Base(folder)], outline})
	}
	return all
})
