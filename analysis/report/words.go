package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/results/table"
)

// Number writes a value to three significant digits, or as a whole number.
func Number(x float64) string {
	switch size := math.Abs(x); {
	case math.IsNaN(x):
		return noValue
	case math.IsInf(x, 1):
		return "∞"
	case size >= 100 && size < 1e9:
		return humanize.Comma(int64(math.Round(x)))
	}
	return strconv.FormatFloat(x, 'g', 3, 64)
}

// Percent writes a share. One that is neither none nor all is never rounded to either.
func Percent(share float64) string {
	switch {
	case math.IsNaN(share):
		return "–"
	case share <= -10:
		return "−" + Number(-100*share) + "%"
	case share < 0:
		return fmt.Sprintf("−%.1f%%", -100*share)
	case share > 0 && share < 0.0005:
		return "<0.1%"
	case share < 1 && share >= 0.9995:
		return ">99.9%"
	}
	return fmt.Sprintf("%.1f%%", 100*math.Abs(share)) // no negative zero
}

// Interval writes the ends of a share's interval.
func Interval(e learn.Estimate) string { return Percent(e.Low) + " to " + Percent(e.High) }

// Plural counts a noun whose plural ends in s.
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// List joins at most so many items, and counts the rest.
func List(items []string, most int) string {
	if len(items) > most {
		items = append(slices.Clone(items[:most]), fmt.Sprintf("%d more", len(items)-most))
	}
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return strings.Join(items, "")
}

// Shorten cuts a text to so many letters.
func Shorten(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return text
}

// Unit names what the solvers' columns hold.
func Unit(m table.Measure) string {
	return cmp.Or(map[table.Measure]string{table.Time: "seconds", table.Objective: "objective"}[m], "performance")
}

// Amount writes a value of the measure within a sentence.
func Amount(m table.Measure, value float64) string {
	if m != table.Time {
		return Number(value)
	}
	unit, perSecond := TimeUnit(value)
	return Number(perSecond*value) + " " + unit
}

// TimeUnit is the unit that suits a time of this size, and how many of it make a second.
func TimeUnit(seconds float64) (unit string, perSecond float64) {
	switch size := math.Abs(seconds); {
	case size > 0 && size < 1e-3:
		return "µs", 1e6
	case size > 0 && size < 1:
		return "ms", 1e3
	}
	return "s", 1
}

// Mean writes a mean, and how much of it rests on cells with no measured value.
func Mean(m table.Measure, a portfolio.Average) string {
	if a.Stopped == 0 {
		return Amount(m, a.Mean)
	}
	return fmt.Sprintf("%s, of which runs with no result make up %s", Amount(m, a.Mean), Percent(a.StoppedWeight))
}

// SourceLabel names a source for people.
func SourceLabel(source string) string { return cmp.Or(source, "no source") }

const uncheckedMark = " (unchecked)"

// SolverLabel names a solver for people, and marks it if nothing verified its answers.
func SolverLabel(name string, unchecked []string) string {
	if slices.Contains(unchecked, name) {
		return name + uncheckedMark
	}
	return name
}

// Notes adds to the given ones what a table's unchecked solvers and stopped runs call for.
func Notes(given []string, t *table.Table, unchecked []string) []string {
	notes := append([]string{}, given...)
	said := slices.ContainsFunc(notes, func(note string) bool { return strings.HasPrefix(note, "Unchecked:") })
	if len(unchecked) > 0 && !said {
		notes = append(notes, "Unchecked: nothing verifies the answers of "+strings.Join(unchecked, ", ")+".")
	}
	if rule := t.ChargeRule(); rule != "" {
		notes = append(notes, "A stopped run or an empty cell is never good or best. "+rule)
	}
	return notes
}
