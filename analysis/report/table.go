package report

import (
	"bufio"
	"encoding/csv"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/solverfarm/solverfarm/results/csvfile"
)

// A Table has a name at the start of each row, and numbers after it.
type Table struct {
	Caption string
	// Stem names the table's files. A table without one is only on the page.
	Stem   string
	Header []string
	Rows   [][]Cell
	// Stream takes the place of Rows in a table that is too long to hold, and is only written to files.
	Stream iter.Seq[[]Cell]
	Folded bool // shown only on request
	Worded bool // the second column holds words too
}

// A Cell is a table's cell.
type Cell struct {
	Text string
	// Exact is what CSV holds in place of a rounded Text.
	Exact  string
	Bar    float64 // share of the cell to fill, from 0 to 1
	Strong bool
}

// noValue is the text of a cell that has no number.
const noValue = "–"

// Cells makes plain cells.
func Cells(texts ...string) []Cell {
	cells := make([]Cell, len(texts))
	for i, text := range texts {
		cells[i].Text = text
	}
	return cells
}

// ShareCell shows a share as a number and a bar.
func ShareCell(share float64) Cell {
	return Cell{Text: Percent(share), Exact: csvfile.FormatNumber(share), Bar: share}
}

// NumberCell shows a rounded number, and keeps the whole of it for CSV.
func NumberCell(value float64) Cell {
	return Cell{Text: Number(value), Exact: csvfile.FormatNumber(value)}
}

// CountCell shows a whole number.
func CountCell(count int) Cell {
	return Cell{Text: humanize.Comma(int64(count)), Exact: strconv.Itoa(count)}
}

// Files returns the table as CSV, Markdown and LaTeX.
func (t Table) Files() []File {
	return []File{{t.Stem + ".csv", t.WriteCSV}, {t.Stem + ".md", t.WriteMarkdown}, {t.Stem + ".tex", t.WriteLaTeX}}
}

// isWords reports whether a column is aligned on the left.
func (t Table) isWords(column int) bool { return column == 0 || column == 1 && t.Worded }

// WriteCSV writes the table with its numbers in full.
func (t Table) WriteCSV(w io.Writer) error {
	out := csv.NewWriter(w)
	record := make([]string, len(t.Header))
	writeRow := func(cells []Cell) {
		for c, cell := range cells {
			switch {
			case cell.Exact != "":
				record[c] = cell.Exact
			case cell.Text == noValue && !t.isWords(c):
				record[c] = ""
			default:
				record[c] = csvfile.Escape(cell.Text)
			}
		}
		_ = out.Write(record) // Its errors surface in Error.
	}
	writeRow(Cells(t.Header...))
	for row := range t.allRows() {
		writeRow(row)
	}
	out.Flush()
	return out.Error()
}

func (t Table) allRows() iter.Seq[[]Cell] {
	if t.Stream != nil {
		return t.Stream
	}
	return slices.Values(t.Rows)
}

// WriteMarkdown writes the table as GitHub reads it.
func (t Table) WriteMarkdown(w io.Writer) error {
	out := bufio.NewWriter(w)
	writeRow := func(cells []Cell) {
		for _, cell := range cells {
			text := markdownText(cell.Text)
			if cell.Strong {
				text = "**" + text + "**"
			}
			_, _ = out.WriteString("| " + text + " ") // A buffered writer's errors surface in Flush.
		}
		fmt.Fprintln(out, "|")
	}
	writeRow(Cells(t.Header...))
	for c := range t.Header {
		if t.isWords(c) {
			fmt.Fprint(out, "|:--")
		} else {
			fmt.Fprint(out, "|--:")
		}
	}
	fmt.Fprintln(out, "|")
	for row := range t.allRows() {
		writeRow(row)
	}
	return out.Flush()
}

var markdownEscaper = strings.NewReplacer(
	`\`, `\\`, "|", `\|`, "*", `\*`, "_", `\_`, "`", "\\`", "[", `\[`, "]", `\]`, "~", `\~`, "$", `\$`, "<", "&lt;", ">", "&gt;", "&", "&amp;",
)

func markdownText(text string) string { return markdownEscaper.Replace(oneLine(text)) }

// WriteText writes the table for a terminal, with each line indented.
func (t Table) WriteText(w io.Writer, indent string) error {
	const longest = 70
	rows := append([][]Cell{Cells(t.Header...)}, t.Rows...)
	widths := make([]int, len(t.Header))
	for _, row := range rows {
		for c, cell := range row {
			widths[c] = max(widths[c], utf8.RuneCountInString(Abridge(cell.Text, longest)))
		}
	}
	var text strings.Builder
	for _, row := range rows {
		padded := make([]string, len(row))
		for c, cell := range row {
			width := widths[c]
			if t.isWords(c) {
				width = -width
			}
			padded[c] = fmt.Sprintf("%*s", width, Abridge(cell.Text, longest))
		}
		fmt.Fprintln(&text, indent+strings.TrimRight(strings.Join(padded, "  "), " "))
	}
	_, err := io.WriteString(w, text.String())
	return err
}
