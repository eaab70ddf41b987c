package tabletest

import (
	"fmt"
	"math"
	"testing/fstest"

	"pgregory.net/rapid"

	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/userfile"
)

// Dump shows all that a table holds, with NaN equal to itself.
func Dump(t *table.Table) string { return fmt.Sprintf("%+v", *t) }

// Any draws a table with names that look like formulas, markup, paths and syntax.
func Any(t *rapid.T) *table.Table {
	name := rapid.StringMatching(`[-=+@a-c<"%{?][a-c,;/\\'" .%é0-9]{0,6}[a-c']`)
	names := func(label string, least, most int) []string {
		return rapid.SliceOfNDistinct(name, least, most, rapid.ID).Draw(t, label)
	}
	made := &table.Table{Name: "t.csv", Instances: names("instances", 1, 8)}
	number := rapid.OneOf(rapid.Float64Range(-1e30, -1e-300), rapid.Float64Range(0, 1e30), rapid.Just(math.NaN()))
	for _, feature := range names("features", 1, 3) {
		made.Features = append(made.Features, table.Column{Name: feature, Values: rapid.SliceOfN(number, made.Len(), made.Len()).Draw(t, "values")})
	}
	for _, solver := range names("solvers", 1, 3) {
		made.Solvers = append(made.Solvers, table.NewSolver(solver, rapid.SliceOfN(number, made.Len(), made.Len()).Draw(t, "values")))
	}
	return made
}

// Folder returns a folder in memory.
func Folder(files map[string]string) *userfile.Folder {
	fsys := fstest.MapFS{}
	for name, text := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return &userfile.Folder{FS: fsys, Name: "dir"}
}
