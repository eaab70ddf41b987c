package flowtest

import (
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"testing"
)

// SelfContained fails if code in the listed files uses anything that this package declares in
// another file, unless that file is exempt: a change there would leave the version as it was.
func SelfContained(tb testing.TB, listed []string, exempt ...string) {
	tb.Helper()
	pkg, err := build.ImportDir(".", 0)
	if err != nil {
		tb.Fatal(err)
	}
	positions := token.NewFileSet()
	var files []*ast.File
	for _, name := range pkg.GoFiles {
		file, err := parser.ParseFile(positions, name, nil, parser.SkipObjectResolution)
		if err != nil {
			tb.Fatal(err)
		}
		files = append(files, file)
	}
	// Imports stay unresolved, which hides none of the package's own names.
	info := types.Info{Uses: map[*ast.Ident]types.Object{}}
	_, _ = (&types.Config{Error: func(error) {}}).Check(pkg.Name, positions, files, &info)
	for use, object := range info.Uses {
		from, to := positions.Position(use.Pos()).Filename, positions.Position(object.Pos()).Filename
		if to != "" && slices.Contains(listed, from) && !slices.Contains(listed, to) && !slices.Contains(exempt, to) {
			tb.Errorf("%s uses %s from %s, which is not among %v", from, use.Name, to, listed)
		}
	}
}
