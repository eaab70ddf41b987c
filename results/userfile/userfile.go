// Package userfile opens the files that users hand in, and words the errors in them.
package userfile

import (
	"archive/zip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/solverfarm/solverfarm/internal/usage"
)

// Text decodes UTF-8, or what a byte-order mark announces.
func Text(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(encoding.UTF8Validator))
}

// Error blames a line of a file, or the whole file if line is 0.
func Error(name string, line int, err error) error {
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		return usage.Errorf("%s: not UTF-8 text: save it as CSV UTF-8", name)
	}
	if line == 0 {
		return usage.Errorf("%s: %w", name, err)
	}
	return usage.Errorf("%s:%d: %w", name, line, err)
}

// A Folder is a directory or a .zip archive.
type Folder struct {
	FS   fs.FS
	Name string // what errors call it

	archive io.Closer
}

// IsZip reports whether a path names an archive.
func IsZip(path string) bool { return strings.EqualFold(filepath.Ext(path), ".zip") }

// Dir returns the folder of a directory.
func Dir(path string) *Folder { return &Folder{FS: os.DirFS(path), Name: path} }

// OpenFolder opens a directory or an archive, and returns nil for any other file.
func OpenFolder(path string) (*Folder, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, usage.Mark(err)
	}
	if info.IsDir() {
		return Dir(path), nil
	}
	if !IsZip(path) {
		return nil, nil
	}
	archive, err := zip.OpenReader(path)
	if err != nil {
		return nil, Error(path, 0, err)
	}
	return &Folder{FS: archive, Name: path, archive: archive}, nil
}

// Close closes an archive. It does nothing to a directory.
func (f *Folder) Close() error {
	if f.archive == nil {
		return nil
	}
	return f.archive.Close()
}

// Path is what errors call one of the folder's files.
func (f *Folder) Path(file string) string { return filepath.Join(f.Name, file) }

// Has reports whether the folder holds the file.
func (f *Folder) Has(file string) bool {
	_, err := fs.Stat(f.FS, file)
	return err == nil
}

// Open opens one of the folder's files.
func (f *Folder) Open(file string) (fs.File, error) {
	opened, err := f.FS.Open(file)
	if err != nil {
		return nil, Error(f.Name, 0, err)
	}
	return opened, nil
}

// Enter moves into the one folder of an archive that holds the file, since zip programs pack a folder under its name.
func (f *Folder) Enter(file string) {
	if f.archive == nil || f.Has(file) {
		return
	}
	found, _ := fs.Glob(f.FS, "*/"+file)
	if len(found) != 1 {
		return
	}
	dir := path.Dir(found[0])
	inner, err := fs.Sub(f.FS, dir)
	if err == nil {
		f.FS, f.Name = inner, f.Path(dir)
	}
}
