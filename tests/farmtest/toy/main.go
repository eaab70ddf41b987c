// Command toy is a plugin for testing the farm. Its problem is to repeat a number, and its solvers
// take a known time, or misbehave on one instance.
package main

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/solverfarm/solverfarm/plugins"
)

type instance struct{ n, millis, megabytes float64 }

func (i instance) WriteTo(w io.Writer) (int64, error) {
	written, err := fmt.Fprintf(w, "%.0f\n", i.n)
	return int64(written), err
}

// engine multiplies the instance's time by the setting "factor", and misbehaves on the instance whose number is the setting "on".
type engine struct {
	behave func(e *engine, stop func() bool)
	instance
	time   time.Duration
	chosen bool
	litter []byte
}

func (e *engine) Load(input plugins.Input) error {
	e.instance = input.Instance.(instance)
	factor, err := strconv.ParseFloat(input.Settings["factor"], 64)
	if err != nil {
		factor = 1
	}
	e.time, e.chosen = time.Duration(factor*e.millis*float64(time.Millisecond)), input.Settings["on"] == fmt.Sprint(e.n)
	return nil
}

func (e *engine) Solve(stop func() bool) error {
	e.behave(e, stop)
	return nil
}

func (e *engine) Answer() (plugins.Answer, error) {
	return plugins.Answer{Objective: strconv.Itoa(int(e.n))}, nil
}

// spin reads the thread's clock, which is not the one under test.
func spin(e *engine, stop func() bool) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	now := func() time.Duration {
		var clock unix.Timespec
		_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &clock)
		return time.Duration(clock.Nano())
	}
	for started := now(); now()-started < e.time && !stop(); {
		continue
	}
}

func nap(e *engine, _ func() bool) { time.Sleep(e.time) }

func eat(e *engine, stop func() bool) {
	food, err := unix.Mmap(-1, 0, int(e.megabytes)<<20+1, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		panic(err)
	}
	defer unix.Munmap(food) //nolint:errcheck // It was just mapped.
	for at := 0; at < len(food); at += 4096 {
		food[at] = 1
	}
	nap(e, stop)
}

var behaviours = map[string]func(*engine, func() bool){
	"nothing": func(*engine, func() bool) {},
	"spin":    spin,
	"twin":    spin,
	"nap":     nap,
	"eat":     eat,
	"litter": func(e *engine, _ func() bool) {
		for range int(e.megabytes) {
			e.litter = bytes.Repeat([]byte{1}, 1<<20)
		}
	},
	"lie": func(e *engine, _ func() bool) {
		if e.chosen {
			e.n++
		}
	},
	"assassin": func(e *engine, stop func() bool) {
		if e.chosen {
			_ = syscall.Kill(os.Getppid(), syscall.SIGKILL)
		}
		nap(e, stop)
	},
}

func main() {
	plugin := plugins.Plugin{Problems: []plugins.Problem{{
		Name: "toy",
		Generators: []plugins.Generator{{
			Name:       "number",
			Parameters: []plugins.Parameter{{Name: "n", Integer: true}, {Name: "millis", Default: new(0.0)}, {Name: "megabytes", Default: new(0.0)}},
			Generate: func(values []float64, _ uint64) (plugins.Instance, error) {
				return instance{values[0], values[1], values[2]}, nil
			},
		}},
		FeatureSets: []plugins.FeatureSet{{
			Name: "plain", Features: []string{"n"}, Compute: func(i plugins.Instance) []float64 { return []float64{i.(instance).n} },
		}},
	}}}
	for _, name := range slices.Sorted(maps.Keys(behaviours)) {
		plugin.Solvers = append(plugin.Solvers, plugins.Solver{
			Name: name, Problem: "toy", Settings: []string{"factor", "on"}, New: func() plugins.Engine { return &engine{behave: behaviours[name]} },
		})
	}
	plugins.Serve(plugin)
}
