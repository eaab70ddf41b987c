// Package examples carries the example sweeps that are a single file, for `solverfarm init`.
package examples

import (
	"embed"
	"io/fs"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/internal/usage"
)

// Default names the sweep to start with.
const Default = "quickstart"

//go:embed *.toml studies/*.toml
var files embed.FS

// Names lists the sweeps: their paths below this folder, without the extension.
func Names() (names []string) {
	_ = fs.WalkDir(files, ".", func(path string, _ fs.DirEntry, _ error) error {
		if name, isSweep := strings.CutSuffix(path, ".toml"); isSweep {
			names = append(names, name)
		}
		return nil
	})
	return names
}

// Sweep returns the text of a sweep, named with or without its extension.
func Sweep(name string) ([]byte, error) {
	name = strings.TrimSuffix(name, ".toml")
	if !slices.Contains(Names(), name) {
		return nil, usage.Unknown("example", name, Names())
	}
	return files.ReadFile(name + ".toml")
}
