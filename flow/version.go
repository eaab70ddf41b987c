package flow

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"fmt"
	"go/scanner"
	"go/token"
	"io"
	"io/fs"
)

// shared holds the code that runs inside every solver, generator and feature set.
//
//go:embed flow.go costnetwork.go poller.go internal/memory/array.go internal/memory/slices.go internal/memory/system_*.go
var shared embed.FS

// SourceVersion identifies an algorithm by its source: the named files, and the files of this
// package that all algorithms use. Comments and layout do not count. It takes some milliseconds,
// and panics if a file is missing, which is a mistake in the caller's list.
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

// writeTokens also serves for assembly, whose tokens and comments are close enough to Go's.
func writeTokens(w io.Writer, files fs.FS, name string) {
	source, err := fs.ReadFile(files, name)
	if err != nil {
		panic(err)
	}
	var tokens scanner.Scanner
	tokens.Init(token.NewFileSet().AddFile(name, -1, len(source)), source, nil, 0)
	for {
		_, kind, text := tokens.Scan()
		if kind == token.EOF {
			return
		}
		if kind == token.SEMICOLON {
			text = "" // written or implied by a line's end
		}
		fmt.Fprintln(w, kind, text)
	}
}
