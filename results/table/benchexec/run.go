package benchexec

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"

	"github.com/solverfarm/solverfarm/results/csvfile"
	"github.com/solverfarm/solverfarm/results/table/runs"
)

type runElement struct {
	Name       string   `xml:"name,attr"`
	Properties string   `xml:"properties,attr"`
	Verdict    string   `xml:"expectedVerdict,attr"`
	Columns    []column `xml:"column"`
}

type column struct {
	Title string `xml:"title,attr"`
	Value string `xml:"value,attr"`
}

func (e runElement) value(title string) string {
	for _, column := range e.Columns {
		if column.Title == title {
			return strings.TrimSpace(column.Value)
		}
	}
	return ""
}

// run returns all of the run but its instance and its host.
func (e runElement) run() (runs.Run, error) {
	run := runs.NewRun(0, 0, e.status(), math.NaN())
	if run.Status != runs.OK {
		run.Reason = e.value("status")
	}
	if memory, err := humanize.ParseBytes(cmp.Or(e.value("memory"), e.value("memUsage"))); err == nil {
		run.Memory = float64(memory)
	}
	seconds, err := parseSeconds(e.value("cputime"))
	if err != nil && run.Status == runs.OK {
		return run, fmt.Errorf("cputime: %w", err)
	}
	if err == nil {
		run.Seconds = seconds
	}
	return run, nil
}

// status goes by the status first, since "TIMEOUT (true)" is a late answer, and then by the category. The category
// "missing" says only that no answer was expected.
func (e runElement) status() runs.Status {
	status := strings.ToUpper(e.value("status"))
	starts := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(status, prefix) })
	}
	switch category := e.value("category"); {
	case starts("TIMEOUT"):
		return runs.Timeout
	case starts("OUT OF"):
		return runs.Memout
	case category == "wrong":
		return runs.Wrong
	case category == "correct", category == "correct-unconfirmed":
		return runs.OK
	case category == "unknown", starts("UNKNOWN"):
		return runs.Unsolved
	case category != "error" && starts("TRUE", "FALSE", "DONE", "SAT", "UNSAT"):
		return runs.OK
	case category == "missing" && !starts("ERROR", "ABORTED", "SEGMENTATION", "KILLED", "EXCEPTION", "ASSERTION"):
		return runs.OK
	}
	return runs.Crash
}

// parseSeconds reads "2.117s", and "10 s" as old versions wrote it.
func parseSeconds(text string) (float64, error) {
	seconds, err := csvfile.ParseFinite(strings.TrimSpace(strings.TrimSuffix(text, "s")))
	if err == nil && seconds < 0 {
		return 0, errors.New("the time is negative")
	}
	return seconds, err
}

// leadingNumber reads a value less its unit, and returns NaN for other text.
func leadingNumber(text string) float64 {
	value, err := csvfile.ParseFinite(strings.TrimRightFunc(text, func(r rune) bool { return !unicode.IsDigit(r) }))
	if err != nil {
		return math.NaN()
	}
	return value
}
