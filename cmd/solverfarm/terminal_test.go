package main

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"unicode"

	"github.com/solverfarm/solverfarm/internal/testenv"
)

// hostile sets a terminal's title, and clears its screen in two ways.
const hostile = "a\x1b]0;title\a\x1b[2J\u009b2J"

func expectOnlyText(t *testing.T, args ...string) (printed string) {
	t.Helper()
	var stdout, stderr strings.Builder
	execute(t.Context(), args, &stdout, &stderr)
	printed = stdout.String() + stderr.String()
	if strings.ContainsFunc(printed, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
		t.Errorf("%q printed %q", args, printed)
	}
	return printed
}

func TestNoCommandPrintsAnArgumentsEscapeCodes(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, cmd := range visibleCommands(newRootCommand()) {
		path := strings.Fields(cmd.CommandPath())[1:]
		expectOnlyText(t, append(path, hostile)...)
		expectOnlyText(t, append(path, "--"+hostile)...)
	}
	if printed := expectOnlyText(t, "solve", hostile); !strings.Contains(printed, `a\x1b]0;title\x07\x1b[2J\u009b2J`) {
		t.Errorf("the file's name is not spelled out in %q", printed)
	}
}

func TestResultsHoldNoEscapeCodes(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("measuring needs Linux")
	}
	t.Chdir(t.TempDir())
	testenv.Must(t, os.WriteFile(hostile+".txt", []byte(hostile), 0o644))
	testenv.Must(t, os.WriteFile("s.toml", []byte(`problem = "p"
solvers = ["loud"]
runs = 1
[commands.loud]
run = ["sh", "-c", "cat \"$0\"; cat \"$0\" >&2; exit 1", "{instance}"]
objective = 'answer (\d+)'
[[instances]]
files = "*.txt"
source = "{stem}"
`), 0o644))
	for _, args := range [][]string{{"plan", "s.toml"}, {"run", "s.toml"}, {"status", "s"}, {"log", "s", hostile + ".txt", "loud"}, {"pull", "s", "--json"}, {"pull", "s", "--out", filepath.Join(hostile, "b")}} {
		if printed := expectOnlyText(t, args...); !strings.Contains(printed, "]0;title") {
			t.Errorf("%q does not name the instance: %s", args, printed)
		}
	}
}
