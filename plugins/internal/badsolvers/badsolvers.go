// Package badsolvers is a plugin for tests: maximum-flow solvers that each have one vice.
package badsolvers

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/plugins/builtin"
)

// Role is the first argument with which a test binary serves [Plugin].
const Role = "bad-solvers"

// Instance is a maximum-flow file whose answer is 5.
const Instance = "p max 4 5\nn 1 s\nn 4 t\na 1 2 3\na 1 3 2\na 2 3 1\na 2 4 2\na 3 4 4\n"

// vice is what a solver does before its honest solve, and to its honest answer.
type vice struct {
	solve  func(run *engine, stop func() bool) error
	answer func(answer *plugins.Answer) error
}

var vices = map[string]vice{
	"honest": {},
	"slow":   {solve: func(_ *engine, stop func() bool) error { return spin(50*time.Millisecond, stop) }},
	"lies":   {answer: func(a *plugins.Answer) error { a.Objective = "6"; return nil }},
	"silent": {answer: func(a *plugins.Answer) error { *a = plugins.Answer{}; return nil }},
	"sleeps": {solve: func(*engine, func() bool) error { time.Sleep(time.Hour); return nil }},
	"deaf": {solve: func(*engine, func() bool) error {
		signal.Ignore(syscall.SIGTERM)
		return spin(time.Hour, func() bool { return false })
	}},
	"ignores-stop": {solve: func(*engine, func() bool) error { return spin(50*time.Millisecond, func() bool { return false }) }},
	"detaches": {solve: func(e *engine, _ func() bool) error {
		return exec.Command("sh", "-c", `setsid sleep 60 <&- >&- 2>&- & echo $! >>"$0"`, e.input.Settings["log"]).Run()
	}},
	"floods": {solve: func(*engine, func() bool) error {
		for line := []byte(strings.Repeat("noise ", 100) + "\n"); ; {
			_, _ = os.Stdout.Write(line)
			_, _ = os.Stderr.Write(line)
		}
	}},
	"chatters": {solve: func(*engine, func() bool) error {
		_, err := fmt.Println(strings.Repeat("one long line ", 20000))
		return err
	}},
	"prints-from-c": {solve: func(*engine, func() bool) error {
		_, err := syscall.Write(1, make([]byte, 1<<20))
		return err
	}},
	"gives-up": {answer: func(a *plugins.Answer) error { a.Objective = "NaN"; return nil }},
	"naps": {solve: func(_ *engine, stop func() bool) error {
		for !stop() {
			time.Sleep(time.Millisecond)
		}
		return nil
	}},
	"eats": {solve: func(*engine, func() bool) error {
		block := make([]byte, 400<<20)
		for i := 0; i < len(block); i += 4096 {
			block[i] = 1
		}
		time.Sleep(time.Hour)
		return errors.New(string(block[:1]))
	}},
	"flaky": {solve: func(e *engine, _ func() bool) error {
		if isThirdSeed(e.input) {
			go panic("lost my footing") // Nothing can recover from this.
			time.Sleep(time.Hour)
		}
		return nil
	}},
	"panics": {solve: func(*engine, func() bool) error { panic("out of range") }},
	"remembers": {solve: func(e *engine, stop func() bool) error {
		if e.solves > 1 {
			return nil
		}
		return spin(200*time.Millisecond, stop)
	}},
	"lingers": {solve: func(*engine, func() bool) error {
		go spin(time.Hour, func() bool { return false }) //nolint:errcheck // It is never stopped.
		return nil
	}},
	"miscounts":       {answer: func(a *plugins.Answer) error { a.Counters = []int64{1}; return nil }},
	"fails-its-check": {answer: func(*plugins.Answer) error { return errors.New("arc 3 is over its capacity") }},
}

// isThirdSeed counts runs by their seeds, in files, since a run may be repeated in a new process.
func isThirdSeed(input plugins.Input) bool {
	log, seed := input.Settings["log"], fmt.Sprintf("<%d>", input.Seed)
	seeds, _ := os.ReadFile(log)
	earlier, _, known := strings.Cut(string(seeds), seed)
	if !known {
		_ = os.WriteFile(log, append(seeds, seed...), 0o600)
	}
	return strings.Count(earlier, "<") == 2
}

func spin(cpu time.Duration, stop func() bool) error {
	for started := proc.CPUTime(); proc.CPUTime()-started < cpu; {
		if stop() {
			return errors.New("stopped")
		}
	}
	return nil
}

// Plugin has a solver for each vice.
func Plugin() plugins.Plugin {
	maxflow, _ := builtin.Plugin().Problem("maxflow")
	honest, _ := builtin.Plugin().Solver("maxflow", "dinic")
	plugin := plugins.Plugin{Problems: []plugins.Problem{{Name: maxflow.Name, Read: maxflow.Read}}}
	for name, v := range vices {
		plugin.Solvers = append(plugin.Solvers, plugins.Solver{
			Name: name, Problem: maxflow.Name, Settings: []string{"log"},
			New: func() plugins.Engine { return &engine{honest: honest.New(), vice: v} },
		})
	}
	return plugin
}

type engine struct {
	honest plugins.Engine
	vice   vice
	input  plugins.Input
	solves int
}

func (e *engine) Load(input plugins.Input) error {
	e.input = input
	return e.honest.Load(input)
}

func (e *engine) Solve(stop func() bool) error {
	e.solves++
	if e.vice.solve != nil {
		err := e.vice.solve(e, stop)
		if err != nil {
			return err
		}
	}
	return e.honest.Solve(stop)
}

func (e *engine) Answer() (plugins.Answer, error) {
	answer, err := e.honest.Answer()
	answer.Counters = nil
	if err == nil && e.vice.answer != nil {
		err = e.vice.answer(&answer)
	}
	return answer, err
}
