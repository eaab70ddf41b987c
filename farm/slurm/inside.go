package slurm

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/rs/zerolog"

	"github.com/solverfarm/solverfarm/farm"
	"github.com/solverfarm/solverfarm/results/bundle"
)

// Inside runs a whole farm in the allocation that this process is part of.
type Inside struct {
	// Dir is the farm's folder, and Listen the HOST:PORT of its coordinator.
	Dir, Listen string
	// Program is the solverfarm executable, which runs the workers. What they print goes to Output.
	Program string
	Output  io.Writer
	Log     zerolog.Logger
	// Submitted and Progress are told how the sweep is doing. Neither may be nil.
	Submitted func(farm.Outline)
	Progress  func(farm.Progress)
}

// Run measures a sweep with a worker on each node, and writes its bundle to out. The end of the context stops the
// measuring, but not the writing. An incomplete bundle is returned together with the reason for that.
func (in Inside) Run(ctx context.Context, prepared *farm.Prepared, out string) (manifest *bundle.Manifest, err error) {
	lasting := context.WithoutCancel(ctx)
	allocation, err := Current(ctx, in.Log)
	if err != nil {
		return nil, err
	}
	f, err := farm.Open(lasting, farm.Options{Dir: in.Dir, Listen: in.Listen, Log: in.Log, Workers: nodeWorkers{allocation, in.Program, in.Output}})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	submission, err := f.SubmitPrepared(lasting, prepared)
	if err != nil {
		return nil, err
	}
	outline := submission.Outline
	in.Submitted(outline)
	status, stopped := submission.Wait(ctx, in.Progress)
	if ctx.Err() != nil {
		stopped = context.Cause(ctx)
	}
	f.StopWorkers()
	manifest, err = f.Pull(lasting, outline.Name, max(outline.Revision, status.Revision), out, nil)
	if err != nil {
		return nil, errors.Join(stopped, err)
	}
	if !manifest.Complete {
		return manifest, fmt.Errorf("the bundle is incomplete, so submit the same job again to resume the sweep: %w", stopped)
	}
	return manifest, nil
}
