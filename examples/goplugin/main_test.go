package main

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/solverfarm/solverfarm/plugins/plugintest"
)

func TestPlugin(t *testing.T) {
	err := plugintest.Check(t.Context(), plugintest.Suite{
		Command: []string{plugintest.Build(t, ".")},
		Problem: "maxflow",
		Cases:   []plugintest.Case{disjointPaths(t, 3), disjointPaths(t, 4000)},
	})
	if err != nil {
		t.Fatal(err)
	}
}

// disjointPaths writes an instance in which each path carries one unit.
func disjointPaths(t *testing.T, paths int) plugintest.Case {
	text := fmt.Appendf(nil, "p max %d %d\nn 1 s\nn 2 t\n", paths+2, 2*paths)
	for node := 3; node < paths+3; node++ {
		text = fmt.Appendf(text, "a 1 %d 1\na %d 2 7\n", node, node)
	}
	path := filepath.Join(t.TempDir(), "paths.max")
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	return plugintest.Case{Path: path, Objective: fmt.Sprint(paths)}
}
