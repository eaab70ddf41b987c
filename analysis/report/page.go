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
	"slices"
	"strings"
)

//go:embed assets
var assets embed.FS

// A Page is a report. All of its text is escaped when it is written.
type Page struct {
	Title, Subtitle string
	// Opening is the picture and the table with which the page starts, and Lead the few sentences that follow them.
	// A page without an opening starts with the findings.
	Opening *Section
	Lead    []string
	// Findings are the answers in full, for the terminal.
	Findings []Finding
	Notes    []string // what limits all of the findings
	Sections []Section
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
	Caveats  []string // what limits this section's figures and tables
	// Widget writes markup and scripts of the analysis's own, in which it must have escaped all users' text.
	Widget func(io.Writer) error
}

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
		"width":    pageWidth,
		"shown":    func(rows [][]Cell) [][]Cell { return rows[:min(len(rows), mostShownRows)] },
		"write":    func(widget func(io.Writer) error) (string, error) { return "", widget(w) }, // It may be too large to copy.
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

// mostShownRows keeps a page light. The table's files have all rows.
const mostShownRows = 400

// pageWidth is a figure's width in CSS pixels. A chart is made for a narrow column, and is shown larger.
func pageWidth(figure Figure) int {
	if _, isChart := figure.(Chart); isChart {
		return int(figure.size().X.Dots(chartDotsPerInch))
	}
	return int(figure.size().X.Dots(pageDotsPerInch))
}

// tables returns all tables of the page.
func (p Page) tables() []Table {
	var tables []Table
	if p.Opening != nil {
		tables = slices.Clone(p.Opening.Tables)
	}
	for _, section := range p.Sections {
		tables = append(tables, section.Tables...)
	}
	return tables
}

// WriteText writes the findings and the notes for a terminal. A page without findings shows its opening.
func (p Page) WriteText(w io.Writer) error {
	const longest = 2000
	var text strings.Builder
	fmt.Fprintf(&text, "%s\n%s\n", printable(p.Title, longest), printable(p.Subtitle, longest))
	findings, notes := slices.Clone(p.Findings), p.Notes
	if p.Findings == nil && p.Opening != nil {
		for _, table := range p.Opening.Tables {
			fmt.Fprintln(&text)
			if err := table.WriteText(&text, ""); err != nil {
				return err
			}
		}
		fmt.Fprintln(&text)
		for _, sentence := range p.Lead {
			fmt.Fprintln(&text, printable(sentence, longest))
		}
		notes = slices.Concat(p.Opening.Caveats, notes)
	}
	for _, finding := range append(findings, Finding{"Keep in mind", notes}) {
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
