// Package slurm fills in and submits the sbatch scripts of scripts/slurm, and serves them once they run.
package slurm

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/solverfarm/solverfarm/internal/usage"
	scripts "github.com/solverfarm/solverfarm/scripts/slurm"
)

// memoryPerCore is asked for by default. Without a size, workers that share a node would each count on all of it.
const memoryPerCore = 2000 << 20

// Request says what to ask of SLURM. Cores and Memory are per worker. Paths are absolute.
type Request struct {
	Workers, Cores int
	// Memory, in bytes, and Time have defaults for 0.
	Memory             int64
	Time               time.Duration
	Partition, Account string
	// Extra holds further sbatch options, which override all others.
	Extra []string
	// Logs is the folder for the job's output. If it is missing, the job fails and has nowhere to say so.
	Logs string
	// Program is the solverfarm executable, and Arguments are those of the script.
	Program   string
	Arguments []string
}

// Job is a script that is ready for sbatch.
type Job struct {
	Script  string
	options []string
}

// Workers returns a job array of workers.
func Workers(r Request) (*Job, error) {
	// Counting from 0 matters: MaxArraySize limits the highest index.
	return r.fill(scripts.Workers, "%A_%a", fmt.Sprintf("--array=0-%d", r.Workers-1))
}

// Sweep returns a job that runs the farm in a folder inside one allocation.
func Sweep(r Request, farm string) (*Job, error) {
	// With a name per farm, a job waits only for those that would open the same ledger.
	name := sha256.Sum256([]byte(farm))
	return r.fill(scripts.Sweep, "%j", fmt.Sprintf("--nodes=%d", r.Workers), fmt.Sprintf("--job-name=solverfarm-%x", name[:4]))
}

func (r Request) fill(script, logPattern string, own ...string) (*Job, error) {
	options, err := r.options(logPattern, own)
	if err != nil {
		return nil, err
	}
	const directive = "#SBATCH "
	var filled strings.Builder
	filled.WriteString("#!/bin/sh\n")
	header, body, _ := strings.Cut(script, "\n\n")
	for line := range strings.SplitSeq(header, "\n") {
		preset, isPreset := strings.CutPrefix(line, directive)
		if isPreset && !slices.ContainsFunc(options, func(o option) bool { return o.replaces(option{preset}) }) {
			fmt.Fprintln(&filled, line)
		}
	}
	for _, o := range options {
		fmt.Fprintln(&filled, directive+joinQuoted(o, quoteForSbatch))
	}
	fmt.Fprintf(&filled, "\nSOLVERFARM=%s\nset -- %s \"$@\"\n\n%s", quoteForShell(r.Program), joinQuoted(r.Arguments, quoteForShell), body)
	return &Job{Script: filled.String(), options: slices.Concat(options...)}, nil
}

func (r Request) options(logPattern string, own []string) ([]option, error) {
	switch {
	case r.Workers < 1 || r.Cores < 1:
		return nil, usage.Errorf("--workers and --cores must be at least 1")
	case strings.Contains(r.Logs, `\`):
		return nil, usage.Errorf("SLURM cannot write logs to a path with a backslash (%s): choose another folder with --logs", r.Logs)
	}
	memory := cmp.Or(r.Memory, int64(r.Cores)*memoryPerCore)
	own = append(own, fmt.Sprintf("--cpus-per-task=%d", r.Cores), fmt.Sprintf("--mem=%dM", (memory-1)>>20+1),
		"--output="+filepath.Join(strings.ReplaceAll(r.Logs, "%", "%%"), logPrefix+logPattern+logSuffix))
	if r.Time > 0 {
		own = append(own, "--time="+formatTime(r.Time))
	}
	if r.Partition != "" {
		own = append(own, "--partition="+r.Partition)
	}
	if r.Account != "" {
		own = append(own, "--account="+r.Account)
	}
	for _, word := range slices.Concat(own, r.Extra) {
		if strings.ContainsFunc(word, unicode.IsControl) {
			return nil, usage.Errorf("an sbatch option cannot hold a line break or other control character: %q", word)
		}
	}
	extra, err := groupOptions(r.Extra)
	var options []option
	for _, word := range own {
		if !slices.ContainsFunc(extra, func(o option) bool { return o.replaces(option{word}) }) {
			options = append(options, option{word})
		}
	}
	return append(options, extra...), err
}

// Submit hands the job to SLURM and returns its id. What sbatch has to say goes to messages.
func (j *Job) Submit(ctx context.Context, messages io.Writer) (id string, err error) {
	// The options are repeated here because SBATCH_ variables override a script, but not a command line.
	sbatch := exec.CommandContext(ctx, "sbatch", append([]string{"--parsable"}, j.options...)...)
	var complaints bytes.Buffer
	sbatch.Stdin, sbatch.Stderr = strings.NewReader(j.Script), io.MultiWriter(messages, &complaints)
	output, err := sbatch.Output()
	if strings.Contains(complaints.String(), "Invalid job array specification") {
		return "", usage.Errorf("SLURM refused the array. Its MaxArraySize is usually 1001: ask for fewer --workers with more --cores, or submit several times")
	} else if err != nil {
		return "", fmt.Errorf("submitting with sbatch: %w", err)
	}
	id, _, _ = strings.Cut(strings.TrimSpace(string(output)), ";") // The cluster's name may follow.
	return id, nil
}
