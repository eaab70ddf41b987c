package schedule

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/plugins/builtin"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/results"
	"github.com/solverfarm/solverfarm/results/runlog"
	"github.com/solverfarm/solverfarm/worker/measure"
)

// A bench runs a sweep's programs on one instance just as a worker does, but one at a time and each with its own limit.
type bench struct {
	node     *measure.Node
	sweep    *measure.Sweep
	instance *farmpb.Instance
	cores    []int
}

func openBench(ctx context.Context, loaded *jobs.Loaded) (*bench, error) {
	if err := proc.Supported(); err != nil {
		return nil, fmt.Errorf("a sweep's programs are run as a worker runs them, and %w", err)
	}
	cores, err := proc.PhysicalCores()
	if err != nil {
		return nil, err
	}
	node, err := measure.NewNode(ctx, &farmpb.Host{}, plugins.NewService(builtin.Plugin()))
	if err != nil {
		return nil, err
	}
	own := proto.CloneOf(loaded.Sweep)
	own.Certifies = false // That would solve the instance with a reference solver, outside the limit.
	prepared, err := node.PrepareHere(ctx, own)
	if err != nil {
		return nil, errors.Join(err, node.Close())
	}
	return &bench{node: node, sweep: prepared, instance: loaded.Plan.Instance(0), cores: cores}, nil
}

func (b *bench) close() {
	b.sweep.Close()
	_ = b.node.Close()
}

// measure does one job in a slot of so many cores.
func (b *bench) measure(ctx context.Context, job *farmpb.Job, width int) (measure.Result, error) {
	if width > len(b.cores) {
		return measure.Result{}, usage.Errorf("it needs %d cores, and this machine has %d", width, len(b.cores))
	}
	slot, err := b.node.NewSlot(b.cores[:width]...)
	if err != nil {
		return measure.Result{}, err
	}
	defer slot.Close()
	job.Instance = b.instance
	measured, err := slot.Measure(ctx, measure.Batch{
		Sweep: b.sweep, Jobs: []*farmpb.Job{job}, Most: math.MaxInt64, Memory: measure.FixedMemory(proc.AvailableMemory()), Farm: noFarm{},
	})
	if err != nil {
		return measure.Result{}, err
	}
	if measured[0].Record == nil {
		measured[0].Record = &farmpb.Record{Failure: "it needs more memory than this machine has"}
	}
	return measured[0], nil
}

// noFarm serves a slot whose job has one run, so that nothing is recorded early, spread or read again.
type noFarm struct{}

func (noFarm) Record(int, measure.Result)                       {}
func (noFarm) WouldSpread() bool                                { return false }
func (noFarm) Spread(int, []*farmpb.RunName, []*farmpb.RunName) {}
func (noFarm) Logs(context.Context, [][]byte) ([][]byte, error) { return nil, errors.ErrUnsupported }

func duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

// features are what an extractor gave. They are empty if it failed.
type features struct {
	names  []string
	values []float64
}

// features holds the extractor to wall time, since a worker sets no other limit on one.
func (b *bench) features(ctx context.Context, seconds float64) (features, Step, error) {
	limited, cancel := context.WithTimeout(ctx, duration(seconds))
	defer cancel()
	started := time.Now()
	measured, err := b.measure(limited, &farmpb.Job{Features: true}, 1)
	step := Step{Allowed: seconds, Seconds: time.Since(started).Seconds(), Status: Solved}
	switch {
	case ctx.Err() != nil:
		return features{}, step, ctx.Err()
	case err != nil && limited.Err() != nil:
		step.Status = "timeout"
		return features{}, step, nil
	case err != nil:
		return features{}, step, err
	case measured.Record.Failure != "":
		step.Status, step.Reason = "crash", measured.Record.Failure
		return features{}, step, nil
	}
	found := features{measured.Record.FeatureNames, measured.Record.Features}
	if len(found.names) == 0 {
		found.names = b.sweep.Features.Features
	}
	return found, step, nil
}

// A result is a run's step, with what it found.
type result struct {
	Step
	objective string
	checked   bool
	log       *runlog.Log
}

// run runs a column once, and reads the run by the rules that the sweep's own runs are read by.
func (b *bench) run(ctx context.Context, position int, seconds float64) (result, error) {
	column := b.sweep.Columns[position]
	r := result{Step: Step{Solver: column.Name, Allowed: seconds}}
	// The wall limit keeps its lead over the time-out.
	b.sweep.WallLimitNanos += duration(seconds).Nanoseconds() - b.sweep.TimeoutNanos
	b.sweep.TimeoutNanos = duration(seconds).Nanoseconds()
	job := &farmpb.Job{Wanted: []*farmpb.Wanted{{Column: uint32(position), Runs: []uint32{0}}}}
	measured, err := b.measure(ctx, job, int(column.Width()))
	if err != nil {
		return r, err
	}
	if failure := measured.Record.Failure; failure != "" {
		return r, usage.Errorf("%s", failure)
	}
	run := results.NewRules(b.sweep.Revision).Row(b.instance, "", []*farmpb.Record{measured.Record}).Cells[position][0]
	if answer := measured.Record.Answer; !run.Measured() && answer.GetCertified() {
		// A worker records no time for an instance that is certain to have no optimum.
		r.Status, r.objective, r.checked = Solved, answer.Text(), true
		return r, nil
	}
	if !run.Measured() {
		return r, errors.New("the worker recorded no run")
	}
	r.Status, r.Reason = run.Status.Word(), run.Reason
	r.Seconds = time.Duration(run.Nanos(b.sweep.Sweep)).Seconds()
	r.objective, r.checked = run.Answer.Text(), run.Answer.GetCertified() || column.Validated
	if len(measured.Logs) > 0 {
		r.log, err = runlog.Decode(measured.Logs[0].Data)
	}
	return r, err
}
