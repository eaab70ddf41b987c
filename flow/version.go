package flow

import (
	"embed"
	"io/fs"
	"sync"

	"github.com/solverfarm/solverfarm/flow/internal/source"
)

// shared holds the code that runs inside every solver and feature set.
//
//go:embed flow.go costnetwork.go notation.go poller.go internal/memory/array.go internal/memory/slices.go internal/memory/system_*.go internal/memory/prefetch_*
var shared embed.FS

var sharedVersion = sync.OnceValue(func() string { return source.Version("", shared, source.Names(shared)...) })

// SourceVersion identifies an algorithm by its source: the named files, and the files of this
// package that all algorithms use. Comments and layout do not count. It panics if a file
// is missing, which is a mistake in the caller's list.
func SourceVersion(files fs.FS, names ...string) string {
	return source.Version(sharedVersion(), files, names...)
}
