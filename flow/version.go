package flow

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"go/scanner"
	"go/token"
	"io"
	"io/fs"
	"sync"
)

// shared holds the code that runs inside every solver, generator and feature set.
//
//go:embed flow.go costnetwork.go poller.go internal/memory/array.go internal/memory/slices.go internal/memory/system_*.go
var shared embed.FS

// SourceVersion identifies an algorithm by its source: the named files, and the files of this
// package that all algorithms use. Comments and layout do not count. It panics if a file
// is missing, which is a mistake in the caller's list.
func SourceVersion(files fs.FS, names ...string) string {
	hash := sha256.New()
	_ = fs.WalkDir(shared, ".", func(name string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			writeTokens(hash, shared, name)
		}
		return nil
	})
	for _, name := range names {
		writeTokens(hash, files, name)
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

// tokensBySource saves scanning the files that algorithms share, which most programs would do dozens of times.
var tokensBySource sync.Map

func writeTokens(w io.Writer, files fs.FS, name string) {
	source, err := fs.ReadFile(files, name)
	if err != nil {
		panic(err)
	}
	listing, known := tokensBySource.Load(string(source))
	if !known {
		listing = listTokens(source)
		tokensBySource.Store(string(source), listing)
	}
	_, _ = w.Write(listing.([]byte))
}

// listTokens also serves for assembly, whose tokens and comments are close enough to Go's.
func listTokens(source []byte) []byte {
	var tokens scanner.Scanner
	tokens.Init(token.NewFileSet().AddFile("", -1, len(source)), source, nil, 0)
	listing := make([]byte, 0, 2*len(source))
	for {
		_, kind, text := tokens.Scan()
		if kind == token.EOF {
			return listing
		}
		if kind == token.SEMICOLON {
			text = "" // written or implied by a line's end
		}
		listing = append(append(listing, kind.String()...), ' ')
		listing = append(append(listing, text...), '\n')
	}
}
