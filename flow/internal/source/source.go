// Package source identifies code by its tokens, so that comments and layout do not count.
package source

import (
	"crypto/sha256"
	"encoding/hex"
	"go/scanner"
	"go/token"
	"io"
	"io/fs"
	"sync"
)

// Version hashes the named files, after a base that is the version of other code or empty.
// It panics if a file is missing, which is a mistake in the caller's list.
func Version(base string, files fs.FS, names ...string) string {
	hash := sha256.New()
	_, _ = io.WriteString(hash, base)
	for _, name := range names {
		writeTokens(hash, files, name)
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

// Names lists all files, in order.
func Names(files fs.FS) []string {
	var names []string
	_ = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			names = append(names, name)
		}
		return nil
	})
	return names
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
