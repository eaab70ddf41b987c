package runlog

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"

	"github.com/solverfarm/solverfarm/internal/lazy"
)

var colour = lazy.Regexp(`\x1b(?:\[[0-9;?]*[A-Za-z]|\(B)`)

// Plain returns a line without its end, a byte-order mark and colour codes.
func Plain(line []byte) []byte {
	line = bytes.TrimRight(line, "\r\n")
	line = bytes.TrimPrefix(line, []byte("\ufeff"))
	if bytes.IndexByte(line, '\x1b') >= 0 {
		return colour().ReplaceAll(line, nil)
	}
	return line
}

// Render writes the log for a person: each line with its wall time and stream, then the files, then
// the ending. The text is valid UTF-8 with no control characters but tabs and line feeds. A web page
// must still escape it.
func (l *Log) Render(w io.Writer) error {
	to := bufio.NewWriter(w)
	l.walk(shownForm{to})
	e := l.Ending
	fmt.Fprintf(to, "--- %s (CPU time %.3f s, wall time %.3f s)\n", printable(e.String()), e.CPU.Seconds(), e.Wall.Seconds())
	return to.Flush()
}

type shownForm struct{ to *bufio.Writer }

func (s shownForm) line(source string, line Line) {
	if source != fileWord {
		fmt.Fprintf(s.to, "%8.3f %s  ", line.Wall.Seconds(), source)
	}
	fmt.Fprintln(s.to, printable(string(Plain(line.Text))))
}

func (s shownForm) gap(_ string, size int) {
	fmt.Fprintf(s.to, "--- %s left out\n", humanize.IBytes(uint64(size)))
}

func (s shownForm) file(name string) { fmt.Fprintf(s.to, "--- the file %s\n", printable(name)) }

func printable(text string) string {
	return strings.Map(func(char rune) rune {
		if char == '\t' || unicode.IsGraphic(char) {
			return char
		}
		return unicode.ReplacementChar
	}, text)
}
