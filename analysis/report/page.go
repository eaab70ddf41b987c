// Package report writes what people read of an analysis: a page that opens offline, figures for papers, and the folder
// that holds them. It knows no particular analysis.
package report

import (
	"bytes"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"strings"
)

//go:embed assets
var assets embed.FS

// A Page is a report. It opens with the findings. All of its text is escaped when it is written.
type Page struct {
	Title, Subtitle string
	Findings        []Finding
	Notes           []string // what limits the findings
	Sections        []Section
}

// A Finding answers one question in plain words.
type Finding struct {
	Question string   `json:"question"`
	Answer   []string `json:"answer"` // paragraphs
}

// A Section shows those of its parts that are set, in this order. A page has at most one Explorer.
type Section struct {
	Title    string
	Text     []string
	Explorer *Explorer
	Figures  []Figure
	Tables   []Table
}

// A Table has a name at the start of each row, and numbers after it.
type Table struct {
	Caption string
	Header  []string
	Rows    [][]Cell
	Folded  bool // shown only on request
	Worded  bool // the second column holds words too
}

// A Cell is a table's cell.
type Cell struct {
	Text   string
	Bar    float64 // share of the cell to fill, from 0 to 1
	Strong bool
}

// Cells makes plain cells.
func Cells(texts ...string) []Cell {
	cells := make([]Cell, len(texts))
	for i, text := range texts {
		cells[i].Text = text
	}
	return cells
}

// ShareCell shows a share as a number and a bar.
func ShareCell(share float64) Cell { return Cell{Text: Percent(share), Bar: share} }

// WriteHTML writes the page as one file that needs no network.
func (p Page) WriteHTML(w io.Writer) error {
	asset := func(name string) (string, error) {
		data, err := assets.ReadFile("assets/" + name)
		return string(data), err
	}
	page, err := template.New("page.html").Funcs(template.FuncMap{
		"style":    func(name string) (template.CSS, error) { s, err := asset(name); return template.CSS(s), err },
		"script":   func(name string) (template.JS, error) { s, err := asset(name); return template.JS(s), err },
		"image":    imageURL,
		"title":    Figure.title,
		"width":    func(f Figure) int { return int(f.size().X.Dots(pageDotsPerInch)) },
		"explorer": (*Explorer).data,
		"percent":  func(share float64) string { return fmt.Sprintf("%.0f", 100*share) },
	}).ParseFS(assets, "assets/page.html")
	if err != nil {
		return err
	}
	return page.Execute(w, p)
}

func imageURL(figure Figure) (template.URL, error) {
	var svg bytes.Buffer
	err := WriteFigure(&svg, figure, SVG)
	return template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(svg.Bytes())), err
}

// WriteText writes the findings and the notes for a terminal.
func (p Page) WriteText(w io.Writer) error {
	const longest = 2000
	var text strings.Builder
	fmt.Fprintf(&text, "%s\n%s\n", printable(p.Title, longest), printable(p.Subtitle, longest))
	for _, finding := range append(p.Findings[:len(p.Findings):len(p.Findings)], Finding{"Keep in mind", p.Notes}) {
		if len(finding.Answer) > 0 {
			fmt.Fprintf(&text, "\n%s\n", finding.Question)
		}
		for _, paragraph := range finding.Answer {
			fmt.Fprintf(&text, "  %s\n", printable(paragraph, longest))
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}
