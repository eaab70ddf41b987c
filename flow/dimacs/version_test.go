package dimacs

import (
	"testing"

	"github.com/solverfarm/solverfarm/flow/internal/flowtest"
	"github.com/solverfarm/solverfarm/flow/internal/source"
)

func TestVersionCoversTheSource(t *testing.T) {
	flowtest.NoSourceLeftOut(t, readerSource, source.Names(readerSource), "plain.go", "solution.go", "version.go")
}
