package report

import (
	"errors"
	"io"

	"github.com/solverfarm/solverfarm/analysis/internal/parallel"
)

// The files that every result has.
const (
	PageFile    = "report.html"
	SummaryFile = "summary.json"
)

// A Result is all that an analysis publishes: a summary for programs, a page for people, and further files.
type Result[S any] struct {
	Summary S
	Page    Page
	Files   []File
	Figures []FigureFile
}

// A File is written on request.
type File struct {
	Name  string
	Write func(io.Writer) error
}

// A FigureFile is built only when it is written, so that few are in memory at once.
type FigureFile struct {
	Stem  string
	Build func() Figure
}

// Write writes every file, and commits the folder.
func (r *Result[S]) Write(folder *Folder, formats []Format) error {
	files := append([]File{{PageFile, r.Page.WriteHTML}, {SummaryFile, JSON(r.Summary, "  ")}}, r.Files...)
	for _, table := range r.Page.tables() {
		if table.Stem != "" {
			files = append(files, table.Files()...)
		}
	}
	for _, f := range r.Figures {
		for _, format := range formats {
			files = append(files, File{f.Stem + "." + string(format), func(w io.Writer) error { return WriteFigure(w, f.Build(), format) }})
		}
	}
	errs := make([]error, len(files))
	parallel.For(len(files), func(i int) { errs[i] = folder.Write(files[i].Name, files[i].Write) })
	if err := errors.Join(errs...); err != nil {
		return err
	}
	return folder.Commit()
}
