package images

import (
	"archive/tar"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// layer packs a tree whenever it is read, and never compresses: one engine is half a
// gigabyte, and an image only travels through a pipe.
type layer struct {
	files  *tree
	digest v1.Hash
	size   int64
}

func newLayer(files *tree) (*layer, error) {
	if files.err != nil {
		return nil, files.err
	}
	packed := &layer{files: files}
	var err error
	packed.digest, packed.size, err = v1.SHA256(packed.open())
	return packed, err
}

func (l *layer) Digest() (v1.Hash, error)             { return l.digest, nil }
func (l *layer) DiffID() (v1.Hash, error)             { return l.digest, nil }
func (l *layer) Size() (int64, error)                 { return l.size, nil }
func (l *layer) MediaType() (types.MediaType, error)  { return types.DockerUncompressedLayer, nil }
func (l *layer) Compressed() (io.ReadCloser, error)   { return l.open(), nil }
func (l *layer) Uncompressed() (io.ReadCloser, error) { return l.open(), nil }

func (l *layer) open() io.ReadCloser {
	reader, writer := io.Pipe()
	go func() { writer.CloseWithError(l.pack(tar.NewWriter(writer))) }()
	return reader
}

func (l *layer) pack(archive *tar.Writer) error {
	for _, name := range slices.Sorted(maps.Keys(l.files.entries)) {
		if err := l.files.entries[name].pack(archive); err != nil {
			return fmt.Errorf("packing %s: %w", name, err)
		}
	}
	return archive.Close()
}

func (e entry) pack(archive *tar.Writer) error {
	if err := archive.WriteHeader(&e.Header); err != nil {
		return err
	}
	if e.source == "" {
		_, err := archive.Write(e.content)
		return err
	}
	file, err := os.Open(e.source)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	_, err = io.Copy(archive, file)
	return err
}
