package command

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
	"github.com/solverfarm/solverfarm/results/runlog"
)

// printed is an output whose pieces came a second apart, on half a core.
func printed(pieces ...string) runlog.Output {
	var o runlog.Output
	for i, piece := range pieces {
		o.Text = append(o.Text, piece...)
		o.Mark(len(o.Text), runlog.Time{Wall: time.Duration(i+1) * time.Second, CPU: time.Duration(i+1) * time.Second / 2})
	}
	return o
}

func mip() *farmpb.SolverCommand {
	return &farmpb.SolverCommand{
		Objective: `^best: (.+)$|^final (\S+)`, Words: map[string]string{"not yet": "unknown"},
		Solved: `proved`, Unsolved: `^aborted`, TimedOut: `^out of time`, Infeasible: `^no solution exists`, Failed: `^error`,
		Metrics: []*farmpb.Metric{{Name: "nodes", Pattern: `nodes: (\S+)`}, {Name: "bound", Pattern: `bound: (\S+)`}},
	}
}

func read(config *farmpb.SolverCommand, log *runlog.Log) *pluginpb.RunResult {
	result, _ := testenv.Sure(newReader(config)).read(log)
	return result
}

func TestStatusOfALog(t *testing.T) {
	const s = time.Second
	limits := runlog.Limits{Timeout: 10 * s, Time: 10 * s, Wall: 100 * s, Memory: 1000}
	told := limits
	told.Told, told.Time = true, 11*s
	wide := told
	wide.WallClock = true
	racing := limits
	racing.Cutoff = 2 * s
	early := runlog.Ending{CPU: s, Wall: s, Limits: told}
	atWall := runlog.Ending{CPU: 7 * s, Wall: 10 * s, Limits: told}
	plain := &farmpb.SolverCommand{Objective: `^best: (\S+)`}
	for _, c := range []struct {
		name   string
		config *farmpb.SolverCommand
		out    string
		ending runlog.Ending
		want   string
	}{
		{"solved", mip(), "best: 5\nfinal 3\nproved\n", early, "ok 3"},
		{"solved with CRLF and colours", mip(), "\ufeffbest: 3 \r\n\x1b[1mpro\x1b[0mved\r\n", early, "ok 3"},
		{"solved near the limit", mip(), "best: 3\nproved\n", atWall, "ok 3"},
		{"solved without a value", mip(), "proved\n", early, "crash"},
		{"gave up", mip(), "best: 5\n", early, "unsolved 5"},
		{"gave up with nothing", mip(), "", early, "unsolved"},
		{"admits it", mip(), "best: 5\nproved\naborted\n", early, "unsolved 5"},
		{"takes its value back", mip(), "best: 5\nbest: not yet\n", early, "unsolved"},
		{"infeasible", mip(), "best: not yet\nno solution exists\n", early, "ok infeasible"},
		{"error with code 0", mip(), "error 7\nbest: 0\nproved\n", early, "crash"},
		{"its own limit", mip(), "best: 5\nout of time\n", early, "timeout 5 CPU_TIME 10000000000"},
		{"told, with a pattern", mip(), "best: 5\n", atWall, "timeout 5 CPU_TIME 10000000000"},
		{"told, without one", plain, "best: 32\n", atWall, "timeout 32 CPU_TIME 10000000000"},
		{"told, and silent", plain, "", atWall, "timeout CPU_TIME 10000000000"},
		{"told, with a code", plain, "best: 5\n", runlog.Ending{ExitCode: 4, Wall: 10 * s, Limits: told}, "timeout 5 CPU_TIME 10000000000"},
		{"told, and crashes", plain, "best: 5\n", runlog.Ending{Signal: 11, Wall: 10 * s, Limits: told}, "crash"},
		{"told, and decides", plain, "best: sat\n", atWall, "ok sat"},
		{"told, and early", plain, "best: 5\n", early, "ok 5"},
		{"not told, on a loaded machine", plain, "best: 5\n", runlog.Ending{CPU: s, Wall: 50 * s, Limits: limits}, "ok 5"},
		{"unknown", plain, "best: UNKNOWN\n", early, "unsolved"},
		{"nan", plain, "best: -nan\n", early, "unsolved"},
		{"killed in mid-line", plain, "best: 50\nbest: 4", runlog.Ending{Stopped: runlog.AtTimeLimit, CPU: 11 * s, Limits: limits}, "timeout 50 CPU_TIME 10000000000"},
		{"cut off", plain, "best: 5\n", runlog.Ending{Stopped: runlog.AtTimeLimit, CPU: 3 * s, Limits: racing}, "cutoff 5"},
		{"waits", plain, "best: 5\n", runlog.Ending{Stopped: runlog.AtWallLimit, Limits: limits}, "timeout 5 WALL_TIME 100000000000"},
		{"peaks between looks", plain, "best: 5\n", runlog.Ending{PeakMemory: 1001, Limits: limits}, "memout 5 MEMORY 1000"},
		{"wide", plain, "best: 5\n", runlog.Ending{CPU: 30 * s, Wall: 8 * s, Limits: wide}, "ok 5"},
		{"wide and late", mip(), "best: 5\nproved\n", runlog.Ending{CPU: s, Wall: 10*s + 1, Limits: wide}, "timeout 5 WALL_TIME 10000000000"},
		{"seconds added since", &farmpb.SolverCommand{Seconds: `(\d+) s`}, "", runlog.Ending{Stopped: runlog.AtTimeLimit, CPU: 10 * s, Limits: limits}, "timeout CPU_TIME 4500000000"},
	} {
		result := read(c.config, &runlog.Log{Stdout: printed(c.out), Ending: c.ending})
		got := result.Status.Word() + " " + result.Answer.Text()
		if result.Limit != pluginpb.Limit_NO_LIMIT {
			got += fmt.Sprint(" ", result.Limit, " ", result.LimitSize)
		}
		if strings.Join(strings.Fields(got), " ") != c.want {
			t.Errorf("%s: got {%v}, want %s", c.name, result, c.want)
		}
	}
}

var inTime = runlog.Ending{CPU: time.Second, Wall: time.Second, Limits: runlog.Limits{Timeout: time.Hour}}

func TestPatternsReadFilesAndBothStreams(t *testing.T) {
	log := &runlog.Log{Stderr: printed("best: 3\nproved\nnodes: 12\n"), Ending: inTime}
	expect(t, read(mip(), log), ok, "3")
	log.Stdout = printed("best: 2\n")
	expect(t, read(mip(), log), ok, "2")
	log.Files = []runlog.File{{Name: "solution", Output: printed("bound: 0.25.\nfinal 1")}}
	result := read(mip(), log)
	expect(t, result, ok, "1")
	if !slices.Equal(result.Metrics, []float64{12, 0.25}) {
		t.Errorf("the metrics are %v", result.Metrics)
	}
}

func TestMetricThatIsNotANumber(t *testing.T) {
	log := &runlog.Log{Stdout: printed("best: 3\r\nproved\r\nnodes: 1,024\r\nbound: -inf\r\n"), Ending: inTime}
	result := read(mip(), log)
	expect(t, result, crashed, `the metric nodes is "1,024", which is not a number, in line 3 of standard output: nodes: 1,024;`)
	if !math.IsNaN(result.Metrics[0]) || !math.IsNaN(result.Metrics[1]) {
		t.Errorf("the metrics are %v", result.Metrics)
	}
	log.Ending.Stopped = runlog.AtTimeLimit
	expect(t, read(mip(), log), timedOut, "line 3 of standard output")
}

func TestReasonQuotesBothStreams(t *testing.T) {
	ending := inTime
	ending.ExitCode = 1
	log := &runlog.Log{Stdout: printed(strings.Repeat("noise\n", 1000), "line 1: unknown section\n"), Stderr: printed("\x1b[31mgiving up\a\n"), Ending: ending}
	want := "exited with code 1; standard error ends: giving up ; standard output ends: " + strings.Repeat("noise\n", 7) + "line 1: unknown section"
	if got := read(mip(), log).Reason; got != want {
		t.Errorf("got %q", got)
	}
}

func TestSeriesOfIncumbents(t *testing.T) {
	log := &runlog.Log{Stdout: printed("best: 1\nbest: not yet\n", "best: 9\n", "best: 9\n", "best: 7.5\n"), Ending: inTime}
	want := &pluginpb.RunResult{Incumbents: []*pluginpb.Incumbent{{Nanos: 1000 * ms, Objective: 9}, {Nanos: 2000 * ms, Objective: 7.5}}}
	if got := read(mip(), log).Incumbents; !proto.Equal(&pluginpb.RunResult{Incumbents: got}, want) {
		t.Errorf("got %v", got)
	}
	var many []string
	for i := range 1000 {
		many = append(many, fmt.Sprintf("best: %d\n", 1000-i))
	}
	log.Stdout, log.Ending.Limits.WallClock = printed(many...), true
	if got := read(mip(), log).Incumbents; len(got) != 100 || got[0].Objective != 1000 || got[99].Objective != 1 || got[99].Nanos != 1000*1000*ms {
		t.Errorf("got %v", got)
	}
}

func TestReportedZeroIsTheMostItCouldBe(t *testing.T) {
	const process = 50 * time.Millisecond
	for text, want := range map[string]time.Duration{
		"0.00": 10 * time.Millisecond, "0.0000.": 100 * time.Microsecond, "0": process, "0.0": process, "0.000000e+00": process,
		"0.0000000000": 1, "0.0005": 500 * time.Microsecond,
	} {
		if got, valid := reportedTime(text, process); got != want || !valid {
			t.Errorf("%s reads %v, want %v", text, got, want)
		}
	}
}

func TestStoredLogReadsAsTheFreshOne(t *testing.T) {
	piece := rapid.SampledFrom([]string{"best: ", "final ", "1", "2.5", "inf", "\n", "\n", "\r", "proved", "nodes: ", "aborted", "\x1b[0m", "\xff", `\`})
	text := rapid.Map(rapid.SliceOf(piece), func(pieces []string) string { return strings.Join(pieces, "") })
	output := rapid.Map(rapid.SliceOfN(text, 0, 6), func(pieces []string) runlog.Output { return printed(pieces...) })
	rapid.Check(t, func(t *rapid.T) {
		log := &runlog.Log{
			Stdout: output.Draw(t, "out"), Stderr: output.Draw(t, "err"), Files: []runlog.File{{Name: "f", Output: output.Draw(t, "file")}},
			Ending: runlog.Ending{
				Stopped: rapid.SampledFrom([]runlog.Stop{runlog.NotStopped, runlog.AtTimeLimit}).Draw(t, "stopped"),
				CPU:     time.Second, Wall: 4 * time.Second,
				Limits: runlog.Limits{Timeout: 1500 * time.Millisecond, Anytime: rapid.Bool().Draw(t, "anytime"), Told: rapid.Bool().Draw(t, "told")},
			},
		}
		fresh, stored := read(mip(), log), read(mip(), testenv.Sure(runlog.Decode(log.Encode())))
		if !proto.Equal(fresh, stored) {
			t.Fatalf("fresh {%v}, stored {%v}", fresh, stored)
		}
	})
}

func FuzzKeywordsAreInEveryMatch(f *testing.F) {
	f.Add(`^(?:s )?(SAT|UNSAT)$|a+b*`, "a")
	f.Add(`(?i)best (\d+)`, "BEST 1")
	f.Add(`x|`, "y")
	f.Add("\ufffd", "\xff")
	f.Fuzz(func(t *testing.T, expression, text string) {
		compiled, err := regexp.Compile(expression)
		if err == nil && compiled.MatchString(text) && !keywordsOf(expression).allow([]byte(text)) {
			t.Errorf("it has none of %q", keywordsOf(expression))
		}
	})
}
