package images

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
)

// tree is the file system of an image. It gathers errors, so that a recipe reads as a list.
type tree struct {
	entries map[string]entry
	err     error
}

type entry struct {
	tar.Header

	// A file holds either content or what the file at source does.
	content []byte
	source  string
}

func newTree() *tree {
	return &tree{entries: map[string]entry{}}
}

func (t *tree) add(name string, e entry) {
	if parent := path.Dir(name); parent != "/" && t.entries[parent].Name == "" {
		t.directory(parent, 0o755, 0)
	}
	e.Name = strings.TrimPrefix(name, "/")
	t.entries[name] = e
}

func (t *tree) directory(name string, mode int64, owner int) {
	t.add(name, entry{Header: tar.Header{Typeflag: tar.TypeDir, Mode: mode, Uid: owner, Gid: owner}})
}

func (t *tree) link(name, target string) {
	t.add(name, entry{Header: tar.Header{Typeflag: tar.TypeSymlink, Mode: 0o777, Linkname: target}})
}

func (t *tree) write(name string, content []byte) {
	t.add(name, entry{
		Header: tar.Header{Typeflag: tar.TypeReg, Mode: 0o644, Size: int64(len(content))}, content: content,
	})
}

// copy adds a file of this machine, following links.
func (t *tree) copy(name, source string) {
	info, err := os.Stat(source)
	if err != nil {
		t.err = errors.Join(t.err, err)
		return
	}
	t.add(name, entry{Header: tar.Header{Typeflag: tar.TypeReg, Mode: 0o755, Size: info.Size()}, source: source})
}

// copyAll adds the files of a directory, following links to files and leaving out those that lead nowhere.
func (t *tree) copyAll(name, directory string) {
	t.err = errors.Join(t.err, fs.WalkDir(os.DirFS(directory), ".", func(file string, _ fs.DirEntry, err error) error {
		source := filepath.Join(directory, file)
		if info, broken := os.Stat(source); broken == nil && info.Mode().IsRegular() {
			t.copy(path.Join(name, file), source)
		}
		return err
	}))
}

// program adds an executable or a shared library, with the libraries that it needs.
func (t *tree) program(ctx context.Context, name, source string, searchPath ...string) {
	t.copy(name, source)
	t.libraries(ctx, source, searchPath...)
}

func (t *tree) libraries(ctx context.Context, binary string, searchPath ...string) {
	ldd := exec.CommandContext(ctx, "ldd", binary)
	ldd.Env = []string{"LD_LIBRARY_PATH=" + strings.Join(searchPath, ":")}
	output, err := ldd.CombinedOutput()
	if bytes.Contains(output, []byte("not a dynamic executable")) {
		return
	}
	if err != nil || bytes.Contains(output, []byte("not found")) {
		t.err = errors.Join(t.err, fmt.Errorf("finding the libraries of %s: %s", binary, output), err)
		return
	}
	for line := range strings.Lines(string(output)) {
		switch words := strings.Fields(line); {
		case len(words) == 4 && words[1] == "=>":
			t.copy("/lib/x86_64-linux-gnu/"+filepath.Base(words[0]), words[2])
		case len(words) == 2 && filepath.IsAbs(words[0]): // The loader, at the path that binaries name.
			t.copy(words[0], words[0])
		}
	}
}
