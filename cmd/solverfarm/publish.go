package main

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/analysis/report"
)

// reportFlags are those of a command that writes a report, with a summary of type S, into a folder.
type reportFlags[S any] struct {
	dir      string
	figures  []string
	asJSON   *bool
	expected []string
}

// newReportFlags takes the names of further files that the command will write, to refuse a folder before the work.
func newReportFlags[S any](cmd *cobra.Command, files ...string) *reportFlags[S] {
	f := &reportFlags[S]{asJSON: jsonFlag(cmd), expected: append([]string{report.PageFile, report.SummaryFile}, files...)}
	cmd.Flags().StringVar(&f.dir, "out", "", "the folder to write to; other files in it are left alone")
	cmd.Flags().StringSliceVar(&f.figures, "figures", []string{"png"}, "formats of the figures: png, pdf, svg or none")
	cobra.CheckErr(cmd.MarkFlagRequired("out"))
	return f
}

// defaultTo changes the format in which figures are written unless --figures names others.
func (f *reportFlags[S]) defaultTo(cmd *cobra.Command, format report.Format) {
	f.figures = []string{string(format)}
	cmd.Flag("figures").DefValue = "[" + string(format) + "]"
}

// publish checks the folder, does the work, writes its result and prints the findings.
func (f *reportFlags[S]) publish(cmd *cobra.Command, work func(progress func(string)) (*report.Result[S], error)) error {
	formats, err := report.ParseFormats(f.figures)
	if err != nil {
		return err
	}
	folder, err := report.OpenFolder(f.dir, cmd.Name(), f.expected...)
	if err != nil {
		return err
	}
	defer folder.Close()
	progress := func(stage string) { fmt.Fprintln(cmd.ErrOrStderr(), stage) }
	result, err := work(progress)
	if err != nil {
		return err
	}
	progress("writing " + filepath.Join(f.dir, report.PageFile))
	if err := result.Write(folder, formats); err != nil {
		return err
	}
	if *f.asJSON {
		return printJSON(cmd.OutOrStdout(), result.Summary)
	}
	return result.Page.WriteText(cmd.OutOrStdout())
}
