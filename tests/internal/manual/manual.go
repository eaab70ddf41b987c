// Package manual reads the manual's pages, so that tests can follow them as a reader would.
package manual

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/internal/testenv"
)

// A Block is a fenced piece of code or output.
type Block struct {
	Language string
	Lines    []string
}

// A Page is a Markdown file, divided into its blocks and the lines outside them.
type Page struct {
	Blocks []Block
	Prose  []string
}

// Read reads a page, which is named from the module's root.
func Read(tb testing.TB, name string) Page {
	tb.Helper()
	content, err := os.ReadFile(filepath.Join(testenv.Root(tb), name))
	testenv.Must(tb, err)
	var page Page
	var open *Block
	for line := range strings.SplitSeq(string(content), "\n") {
		language, isFence := strings.CutPrefix(line, "```")
		switch {
		case isFence && open == nil:
			open = &Block{Language: language}
		case isFence:
			page.Blocks = append(page.Blocks, *open)
			open = nil
		case open != nil:
			open.Lines = append(open.Lines, line)
		default:
			page.Prose = append(page.Prose, line)
		}
	}
	if open != nil {
		tb.Fatalf("%s ends inside a block", name)
	}
	return page
}

// fileHeading is the first line of a block that the reader is to save as a file.
var fileHeading = regexp.MustCompile(`^# (\S+\.\w+)$`)

// Script returns a shell script that saves the page's files and runs its commands, in the order in which they are shown.
// It leaves out the commands of Go itself: tests/install covers installing, and "go test" would start this test again.
func (p Page) Script() string {
	var script strings.Builder
	script.WriteString("set -e -o pipefail\n")
	script.WriteString(`trap 'echo "failed: $BASH_COMMAND" >&2' ERR` + "\n")
	for _, block := range p.Blocks {
		if block.Language == "sh" {
			for _, line := range block.Lines {
				if !strings.HasPrefix(line, "go ") {
					fmt.Fprintln(&script, line)
				}
			}
		} else if heading := fileHeading.FindStringSubmatch(block.Lines[0]); heading != nil {
			fmt.Fprintf(&script, "cat >%s <<'END_OF_FILE'\n%s\nEND_OF_FILE\n", heading[1], strings.Join(block.Lines, "\n"))
		}
	}
	return script.String()
}

// ExpectOutput checks that the script printed the first line of each output that the page shows, in that order and but
// for its numbers. The further lines hold rankings and verdicts, which depend on the machine.
func (p Page) ExpectOutput(tb testing.TB, printed string) {
	tb.Helper()
	rest := withoutNumbers(printed)
	shown := 0
	for _, block := range p.Blocks {
		if block.Language != "text" || fileHeading.MatchString(block.Lines[0]) {
			continue
		}
		shown++
		_, after, found := strings.Cut(rest, withoutNumbers(block.Lines[0]))
		if !found {
			tb.Fatalf("the page shows %q, but its commands printed:\n%s", block.Lines[0], printed)
		}
		rest = after
	}
	if shown == 0 {
		tb.Error("the page shows no output")
	}
}

var number = regexp.MustCompile(`\d+([.,]\d+)*`)

// withoutNumbers also evens out the spaces, since the width of a table's columns follows its numbers.
func withoutNumbers(text string) string {
	masked := number.ReplaceAllString(text, "#")
	return strings.Join(strings.Fields(masked), " ")
}
