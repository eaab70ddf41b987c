package results

import (
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

func TestAnswersAreHeldToTheBestEvidence(t *testing.T) {
	exactly := func(text string) *farmpb.KnownAnswer {
		return &farmpb.KnownAnswer{Answer: &pluginpb.Answer{Objective: text}}
	}
	for _, c := range []struct {
		// An answer that ends in ! is proved, and one that ends in + validated.
		solvers, answers, certified string
		known                       *farmpb.KnownAnswer
		absolute                    float64
		want, status                string
	}{
		{solvers: "abc", answers: "5 5.0 5e0", want: "ok|ok|ok", status: "optimal"},
		{solvers: "abc", answers: "5 5 6", want: "ok|ok|wrong", status: "optimal"},
		{solvers: "abc", answers: "5 5 6", certified: "6", want: "wrong|wrong|ok", status: "optimal"},
		{solvers: "ab", answers: "5 6", want: "wrong|wrong", status: "unknown"},
		{solvers: "aA", answers: "5 6", want: "wrong|wrong", status: "unknown"},
		{solvers: "aAb", answers: "5 6 6", want: "wrong|ok|ok", status: "unknown"},
		{solvers: "aAb", answers: "5 5 6", want: "wrong|wrong|wrong", status: "unknown"}, // Two settings of one solver have one vote.
		{solvers: "abc", answers: "SAT sat SATISFIABLE", want: "ok|ok|ok", status: "solved"},
		{solvers: "ab", answers: "9007199254740993 9007199254740992", certified: "9007199254740993", want: "ok|wrong", status: "optimal"},
		{solvers: "ab", answers: "0.30000000000000004 0.3", want: "ok|ok", status: "optimal"},
		{solvers: "ab", answers: "0 3e-12", want: "wrong|wrong", status: "unknown"},
		{solvers: "ab", answers: "0 3e-12", absolute: 1e-9, want: "ok|ok", status: "optimal"},
		{solvers: "abc", answers: "41 41 42", known: exactly("42"), want: "wrong|wrong|ok", status: "optimal"},
		{solvers: "a", answers: "42", known: exactly("42"), want: "ok", status: "optimal"},
		{solvers: "a", answers: "42", want: "ok", status: "unknown"},
		{solvers: "a", answers: "42+", want: "ok", status: "optimal"},
		{solvers: "abc", answers: "41 41 42+", want: "wrong|wrong|ok", status: "optimal"},
		{solvers: "abc", answers: "UNSAT+ UNSAT+ SAT!", known: exactly("UNSAT"), want: "wrong|wrong|ok", status: "solved"},
		{solvers: "abc", answers: "12 12 9", known: &farmpb.KnownAnswer{Best: new(10.0)}, want: "wrong|wrong|ok", status: "unknown"},
		{solvers: "abc", answers: "3 9 9", known: &farmpb.KnownAnswer{Bound: new(4.0)}, want: "wrong|ok|ok", status: "optimal"},
	} {
		record := recordOf(1, "x")
		for i, answer := range strings.Fields(c.answers) {
			cell := cellOf(rune(c.solvers[i]), strings.TrimRight(answer, "+!"), 1)
			cell.Runs[0].Check = map[byte]pluginpb.Check{'+': pluginpb.Check_VALIDATED, '!': pluginpb.Check_PROVED}[answer[len(answer)-1]]
			record.Cells = append(record.Cells, cell)
		}
		if c.certified != "" {
			record.Answer = &pluginpb.Answer{Objective: c.certified, Certified: true}
		}
		revision := revisionOf(1, c.solvers)
		revision.Sweep.Runs, revision.Sweep.AbsTolerance = 1, c.absolute
		row := NewRules(revision).Row(&farmpb.Instance{Known: c.known}, "x", []*farmpb.Record{record})
		if got := statuses(row); got != c.want || row.Status() != c.status {
			t.Errorf("%s answering %s gave %s and %s, want %s and %s", c.solvers, c.answers, got, row.Status(), c.want, c.status)
		}
	}
}

func TestARunThatGaveUpHasNoVote(t *testing.T) {
	record := recordOf(1, "x", cellOf('a', "32", 1), cellOf('b', "32", 1), cellOf('c', "1", 1, 1))
	record.Cells[0].Runs[0].Status, record.Cells[1].Runs[0].Status = pluginpb.Status_UNSOLVED, pluginpb.Status_TIMEOUT
	if got := statuses(rowOf(revisionOf(1, "abc"), record)); got != "unsolved|timeout|ok ok" {
		t.Errorf("got %s", got)
	}
}

func TestAHeuristicCannotBeatTheOptimum(t *testing.T) {
	revision := revisionOf(1, "abc")
	revision.Sweep.Runs, revision.Sweep.ByObjective, revision.Sweep.Maximize = 1, true, true
	record := recordOf(1, "x", cellOf('a', "9", 1), cellOf('b', "10", 1), cellOf('c', "11", 1))
	instance := &farmpb.Instance{Known: &farmpb.KnownAnswer{Answer: &pluginpb.Answer{Objective: "10"}}}
	if got := statuses(NewRules(revision).Row(instance, "x", []*farmpb.Record{record})); got != "ok|ok|wrong" {
		t.Errorf("got %s", got)
	}
}
