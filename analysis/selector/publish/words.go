package publish

import (
	"fmt"
	"math"
	"slices"

	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/analysis/report"
	"github.com/solverfarm/solverfarm/analysis/selector"
	"github.com/solverfarm/solverfarm/results/table"
)

const longestName = 60

// words put the scores on one table into phrases.
type words struct {
	measure    table.Measure
	maximize   bool
	direction  string
	unchecked  []string
	hasStopped bool
}

func newWords(t *table.Table, unchecked []string) words {
	return words{t.Measure, t.Maximize, t.Direction(), append([]string{}, unchecked...), t.ChargeRule() != ""}
}

// solver cuts a long name, but not its mark.
func (w words) solver(name string) string {
	return report.Shorten(name, longestName) + report.SolverLabel(name, w.unchecked)[len(name):]
}

// best is the word for a row's winner.
func (w words) best() string {
	if w.measure == table.Time {
		return "fastest"
	}
	return "best"
}

// mayBeTime is also true of a plain table, which does not say what it holds.
func (w words) mayBeTime() bool { return w.measure != table.Objective && !w.maximize }

func (w words) amount(value float64) string { return report.Amount(w.measure, value) }

// baseline names the solver that the selector has to beat.
func (w words) baseline(s selector.Score) string {
	if s.SingleBest == "" {
		return "each fold's single best solver"
	}
	return w.solver(s.SingleBest)
}

// atLeast marks a mean that racing has cut short.
func atLeast(p selector.Performance) string {
	if p.Raced > 0 {
		return "at least "
	}
	return ""
}

func (w words) mean(p selector.Performance) string {
	return atLeast(p) + w.amount(p.Average.Mean)
}

// withFeatures returns the selector's performance with the features charged, where their cost is known.
func withFeatures(s selector.Score) selector.Performance {
	p := s.Selector
	if s.NetMean > 0 {
		p.Average.StoppedWeight *= p.Average.Mean / s.NetMean
	}
	p.Average.Mean = s.NetMean
	return p
}

// decisiveGap is the share of the gap on which the verdict rests.
func decisiveGap(s selector.Score) *learn.Estimate {
	if s.FeatureCost != nil {
		return s.NetGapClosed
	}
	return s.GapClosed
}

func isBound(s selector.Score) bool { return s.Selector.Raced > 0 || s.Baseline.Raced > 0 }

// hasInterval is false where there is too little to resample, and the bootstrap would feign certainty.
func hasInterval(s selector.Score, e learn.Estimate) bool {
	return s.Groups >= selector.LeastGroups && e.Low < e.High
}

// gap writes one of a score's shares of the gap, and its interval. Of a bound's interval only one end means anything.
func gap(s selector.Score, closed *learn.Estimate) (value, interval string) {
	switch {
	case closed == nil && s.Baseline.Raced > 0:
		return "unknown", ""
	case closed == nil:
		return "no gap", ""
	case s.Selector.Raced > 0:
		value, interval = "at most "+report.Percent(closed.Value), "up to "+report.Percent(closed.High)
	case s.Baseline.Raced > 0:
		value, interval = "at least "+report.Percent(closed.Value), "from "+report.Percent(closed.Low)
	default:
		value, interval = report.Percent(closed.Value), report.Interval(*closed)
	}
	if !hasInterval(s, *closed) {
		return value, ""
	}
	return value, interval
}

// bracketed adds an interval, if there is one, to a sentence.
func bracketed(interval string) string {
	if interval == "" {
		return ""
	}
	return " (95% interval " + interval + ")"
}

// penalised reports whether a mean holds a charge for a run that timed out or failed.
func penalised(p selector.Performance) bool {
	return int(math.Round(p.Average.Stopped*float64(p.Average.Instances))) > p.Raced
}

// verdict says in one sentence whether the selector beats the baseline. drawn names what the interval resamples.
func (w words) verdict(s selector.Score, drawn string) string {
	rival := w.baseline(s)
	switch s.Verdict {
	case selector.Beats:
		return w.win(s)
	case selector.FeaturesTooCostly:
		if s.GapClosed.Low > 0 && s.Selector.Raced == 0 {
			return fmt.Sprintf("No: it is ahead of %s only if the time to compute the features is left out.", rival)
		}
		return fmt.Sprintf("No: computing the features costs more than any time that it saves over %s.", rival)
	case selector.Unproven:
		switch closed := decisiveGap(s); {
		case s.Selector.Raced > 0:
			return fmt.Sprintf("That is unproven: racing stopped %d of its picks, so their times are only lower bounds.", s.Selector.Raced)
		case closed == nil && s.Baseline.Raced == 0:
			return fmt.Sprintf("That is unproven: it has a result more often than %s, but the mean of that solver already equals that of a perfect choice.", rival)
		case closed != nil && closed.Low > 0:
			return fmt.Sprintf("That is unproven: it is ahead of %s, but on too few %s to rule out chance.", rival, drawn)
		case s.Baseline.Raced > 0:
			return fmt.Sprintf("That is unproven: racing stopped %s on %s, so its mean is only a lower bound.", rival, report.Plural(s.Baseline.Raced, "instance"))
		}
		return fmt.Sprintf("That is unproven: it is ahead of %s, but the lead may be chance.", rival)
	}
	if s.GapClosed == nil && s.Baseline.Average.Stopped == s.Oracle.Stopped {
		return fmt.Sprintf("No: %s equals a perfect choice on these instances, so there is nothing to gain.", rival)
	}
	return fmt.Sprintf("No: it does not beat %s.", rival)
}

func (w words) win(s selector.Score) string {
	sentence := fmt.Sprintf("Yes: it beats %s", w.baseline(s))
	if s.FeatureCost != nil {
		sentence += ", with the features' cost counted"
	} else if w.mayBeTime() {
		sentence = fmt.Sprintf("Yes, if the features are cheap enough: it beats %s when their cost is left out", w.baseline(s))
	}
	if penalised(s.Selector) || penalised(s.Baseline) {
		sentence += ", given the penalty for runs with no result"
	}
	return sentence + "."
}

func shortVerdict(s selector.Score) string {
	return map[selector.Verdict]string{
		selector.Beats: "yes", selector.FeaturesTooCostly: "no, the features cost too much", selector.Unproven: "unproven", selector.DoesNotBeat: "no",
	}[s.Verdict]
}

// gapSentence gives the share of the gap on which the verdict rests.
func (w words) gapSentence(s selector.Score) string {
	closed := decisiveGap(s)
	switch {
	case closed == nil && s.Baseline.Raced > 0:
		return "How much of the gap to a perfect choice it closes cannot be told, because racing stopped some of the runs that decide it."
	case closed == nil:
		return "There is no gap to a perfect choice."
	}
	subject := "It"
	if s.FeatureCost != nil {
		subject = "With the features charged, it"
	} else if w.mayBeTime() {
		subject = "Without the features' cost, it"
	}
	value, interval := gap(s, closed)
	if closed.Value < 0 && s.Baseline.Raced == 0 {
		return fmt.Sprintf("%s widens the gap to a perfect choice: the share closed is %s%s.", subject, value, bracketed(interval))
	}
	return fmt.Sprintf("%s closes %s of the gap to a perfect choice%s.", subject, value, bracketed(interval))
}

// stopsSentence says how much of the means is penalty. It starts with a space, and is empty if every run has a result.
func stopsSentence(s selector.Score) string {
	own, rival := withFeatures(s).Average, s.Baseline.Average
	if own.Stopped == 0 && rival.Stopped == 0 {
		return ""
	}
	return fmt.Sprintf(" Runs with no result make up %s of its mean, and %s of the single best solver's.", report.Percent(own.StoppedWeight), report.Percent(rival.StoppedWeight))
}

// gapAndStops stands in where a share of the gap is given without its means.
func (w words) gapAndStops(s selector.Score) string { return w.gapSentence(s) + stopsSentence(s) }

func (w words) meanSentence(s selector.Score) string {
	return fmt.Sprintf("Its mean is %s, against %s for %s and %s for a perfect choice. %s%s",
		w.mean(withFeatures(s)), w.mean(s.Baseline), w.baseline(s), w.amount(s.Oracle.Mean), w.direction, stopsSentence(s))
}

// costSentence says what the features cost, or what they could.
func (w words) costSentence(s selector.Score) string {
	if s.FeatureCost == nil {
		if !w.mayBeTime() {
			return "The features cost time, which is not charged against an objective."
		}
		sentence := "The features' cost is unknown, since the input does not record it."
		if saved := s.Baseline.Average.Mean - s.Selector.Average.Mean; saved > 0 && !isBound(s) {
			unit := map[bool]string{true: ", if the table holds times"}[w.measure == ""]
			sentence += fmt.Sprintf(" A cost of %s an instance would use up the lead%s.", w.amount(saved), unit)
		}
		return sentence
	}
	sentence := fmt.Sprintf("The features make up %s of its mean", w.amount(*s.FeatureCost))
	if most := s.Baseline.Average.Mean - s.Oracle.Mean; s.Baseline.Raced == 0 && most < *s.FeatureCost {
		sentence += fmt.Sprintf(", and even a perfect choice saves only %s", w.amount(most))
	}
	if s.GapClosed != nil {
		value, interval := gap(s, s.GapClosed)
		sentence += fmt.Sprintf(". If the features were free, the share of the gap closed would be %s%s", value, bracketed(interval))
	}
	if s.Pushed > 0 {
		sentence += fmt.Sprintf(". The features also push %s past the time limit, which counts in every figure here", report.Plural(s.Pushed, "run"))
	}
	return sentence + "."
}

func (w words) pickSentence(s selector.Score) string {
	return fmt.Sprintf("It picks the %s solver for %s of them and a good one for %s, against %s and %s for %s.", w.best(),
		report.Percent(s.Selector.Accuracy.Value), report.Percent(s.Selector.Good.Value),
		report.Percent(s.Baseline.Accuracy.Value), report.Percent(s.Baseline.Good.Value), w.baseline(s))
}

// meanHeader and meanCells are the columns of a mean, with what it owes to stopped runs if the table has any.
func (w words) meanHeader(title string) []string {
	if w.hasStopped {
		return []string{title, "From stopped runs"}
	}
	return []string{title}
}

func (w words) meanCells(p selector.Performance) []report.Cell {
	cells := report.Cells(w.mean(p), report.Percent(p.Average.StoppedWeight))
	return cells[:len(w.meanHeader(""))]
}

// padded fills a row that has fewer cells than the header.
func padded(t report.Table) report.Table {
	for i, row := range t.Rows {
		t.Rows[i] = slices.Concat(row, make([]report.Cell, len(t.Header)-len(row)))
	}
	return t
}

func unraced(a portfolio.Average) selector.Performance { return selector.Performance{Average: a} }
