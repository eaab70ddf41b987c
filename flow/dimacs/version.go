package dimacs

import (
	"embed"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/internal/source"
)

//go:embed archive.go bbk.go blocks.go maxflow.go mincost.go number.go numbering.go open.go reader.go rows.go scanner.go short_* stretches.go stretches_m*.go unit.go writer.go
var readerSource embed.FS

//go:embed writer.go
var writerSource embed.FS

// Version changes whenever the code does that decides which network a file holds, or how that is written for other solvers.
func Version() string {
	return flow.SourceVersion(readerSource, source.Names(readerSource)...)
}

// WriterVersion changes whenever the code does that decides which bytes a network of whole numbers is written as.
func WriterVersion() string {
	return source.Version("", writerSource, "writer.go")
}
