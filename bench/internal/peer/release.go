package peer

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/solverfarm/solverfarm/internal/testenv"
)

// releaseCommit is the release that today's code must not fall behind.
const releaseCommit = "c7b085a"

// Release builds that release's command, and returns its path.
func Release(b *testing.B) string {
	dir := b.TempDir()
	const script = `git archive "$1" | tar -x -C "$2" && cd "$2" && go build -o solverfarm ./cmd/solverfarm`
	build := exec.Command("sh", "-c", script, "sh", releaseCommit, dir)
	build.Dir = testenv.Root(b)
	output, err := build.CombinedOutput()
	if err != nil {
		b.Fatalf("building %s: %v\n%s", releaseCommit, err, output)
	}
	return filepath.Join(dir, "solverfarm")
}
