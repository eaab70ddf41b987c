package trace

import (
	"os"
	"path/filepath"
)

// Known is what a program's trial run has done with each path. The version of the program covers that.
type Known map[string]Kind

// Add enters a path. A program is also entered under its real path, which is all that the kernel tells of a process.
func (k Known) Add(path string, kind Kind) {
	k[path] = max(k[path], kind)
	if kind != Read {
		return
	}
	info, err := os.Stat(path)
	if err != nil || info.Mode()&0o111 == 0 {
		return
	}
	resolved, err := filepath.EvalSymlinks(path)
	if err == nil {
		k[resolved] = Read
	}
}

// covers is false for a file that the trial run has only looked at, and that is now opened.
func (k Known) covers(path string, opened bool) bool {
	kind, known := k[path]
	return known && (kind != Present || !opened)
}
