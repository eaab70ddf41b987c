//go:build slow && linux

package slurm

import (
	"testing"

	"github.com/solverfarm/solverfarm/tests/internal/manual"
)

func theGuide(t *testing.T, u *user) {
	page := manual.Read(t, "docs/guides/run-on-slurm.md")
	// The guide starts in an empty folder, and the user's home already holds sweeps.
	printed := u.run("bash", "-c", "exec 2>&1\nmkdir guide\ncd guide\n"+page.Script())
	t.Log(printed)
	page.ExpectOutput(t, printed)
}
