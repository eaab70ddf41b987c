package dimacs

import (
	"embed"
	"io/fs"

	"github.com/solverfarm/solverfarm/flow"
)

//go:embed archive.go bbk.go maxflow.go mincost.go open.go reader.go scanner.go
var readerSource embed.FS

// Version changes whenever the code does that decides which network a file holds.
func Version() string {
	files, _ := fs.Glob(readerSource, "*.go")
	return flow.SourceVersion(readerSource, files...)
}
