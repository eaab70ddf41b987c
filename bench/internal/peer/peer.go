// Package peer builds and runs the programs that the benchmarks compare with.
package peer

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/solverfarm/solverfarm/internal/testenv"
)

// Compile builds one of the drivers in examples/peers, and returns its path.
func Compile(tb testing.TB, name string, libraries ...string) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), name)
	compile := exec.CommandContext(tb.Context(), testenv.Tool(tb, "g++"),
		"-O3", "-DNDEBUG", "-I", "plugins/command", "-o", path, "examples/peers/"+name+".cpp")
	compile.Args, compile.Dir = append(compile.Args, libraries...), testenv.Root(tb)
	if output, err := compile.CombinedOutput(); err != nil {
		testenv.Missing(tb, fmt.Sprintf("what examples/peers/Makefile lists for %s: %v\n%s", name, err, output))
	}
	return path
}

// python is the system's, for which Debian packages scikit-learn.
const python = "/usr/bin/python3"

// PythonWith returns the path of Python, and ends a benchmark if that lacks one of the modules.
func PythonWith(tb testing.TB, modules ...string) string {
	tb.Helper()
	for _, module := range modules {
		if exec.CommandContext(tb.Context(), python, "-c", "import "+module).Run() != nil {
			testenv.Missing(tb, "python3-"+module)
		}
	}
	return python
}

// NeedSklearn ends a benchmark if scikit-learn is missing.
func NeedSklearn(tb testing.TB) {
	tb.Helper()
	PythonWith(tb, "sklearn")
}

// Python runs a script that reads a task and prints an answer, both in JSON. A nil environment is this process's.
func Python[Answer, Task any](tb testing.TB, script string, environment []string, task Task) (answer Answer) {
	tb.Helper()
	input, err := json.Marshal(task)
	testenv.Must(tb, err)
	cmd := exec.CommandContext(tb.Context(), python, script)
	cmd.Stdin, cmd.Stderr, cmd.Env = bytes.NewReader(input), os.Stderr, environment
	output, err := cmd.Output()
	testenv.Must(tb, err)
	testenv.Must(tb, json.Unmarshal(output, &answer))
	return answer
}
