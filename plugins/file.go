package plugins

import (
	"io"

	"github.com/solverfarm/solverfarm/internal/files"
)

// File is the instance of a problem that the plugin does not read itself: the path of a plain node-local file.
type File string

// WriteTo copies the file.
func (f File) WriteTo(w io.Writer) (int64, error) { return files.CopyTo(w, string(f)) }
