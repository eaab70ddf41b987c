package maxflow

import (
	"testing"

	"github.com/solverfarm/solverfarm/flow/internal/flowtest"
)

func TestVersionsCoverTheSource(t *testing.T) {
	var listed []string
	for _, algorithm := range Algorithms() {
		listed = append(listed, algorithm.sourceFiles()...)
		flowtest.SelfContained(t, algorithm.sourceFiles(), "algorithms.go")
	}
	flowtest.NoSourceLeftOut(t, sources, listed, "algorithms.go", "check.go")
}

func TestEditingOneSolverLeavesTheOthersVersions(t *testing.T) {
	for _, edited := range Algorithms() {
		for _, other := range Algorithms() {
			for _, file := range other.sourceFiles() {
				if file == edited.Name+".go" && other.Name != edited.Name {
					t.Errorf("%s's version follows %s", other.Name, file)
				}
			}
		}
	}
}
