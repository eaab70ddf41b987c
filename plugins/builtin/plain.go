package builtin

import (
	"io"

	"github.com/solverfarm/solverfarm/flow/dimacs"
)

// OpenPlain decompresses an input file, so that other problems' files may be packed like the built-in ones'.
func OpenPlain(path string) (io.ReadCloser, error) { return dimacs.OpenPlain(path) }
