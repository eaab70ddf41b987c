// Package slurm starts a farm's workers on a SLURM cluster: as a job array, as many as the waiting jobs need, or
// together with their coordinator in one allocation. It fills in the scripts of scripts/slurm, and serves them once they run.
package slurm

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/solverfarm/solverfarm/internal/plain"
	"github.com/solverfarm/solverfarm/internal/usage"
	scripts "github.com/solverfarm/solverfarm/scripts/slurm"
)

const (
	// memoryPerCore is asked for by default. Without a size, workers that share a node would each count on all of it.
	memoryPerCore = 2000 << 20
	// SiteMemory is the value of Request.Memory that names no memory, and so leaves it to the site.
	SiteMemory = -1
	// DefaultIdleExit is how long a worker stays with nothing to do. It is long enough to outlast a coordinator's restart.
	DefaultIdleExit = 2 * time.Minute
	// defaultTime is that of the scripts.
	defaultTime = time.Hour
)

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
	// Program is the solverfarm executable.
	Program string

	// leastMemory raises the default of Memory.
	leastMemory int64
}

// Job is ready for sbatch.
type Job struct {
	// forms differ in how they ask for memory. The first is the best, and the others are for sites that refuse it.
	forms []jobForm
	logs  string
}

type jobForm struct {
	script  string
	options []string
}

// Script returns the job as a script for sbatch.
func (j *Job) Script() string { return j.forms[0].script }

// template is what differs between the two kinds of job.
type template struct {
	script, logPattern string
	options, arguments []string
}

// Workers returns a job array of workers for the farm of an access file. They stay for ever if idleExit is 0.
func Workers(r Request, accessFile string, idleExit time.Duration) (*Job, error) {
	if idleExit < 0 {
		return nil, usage.Errorf("the time for which an idle worker stays cannot be negative")
	}
	return r.job(template{
		script: scripts.Workers, logPattern: "%A_%a",
		options:   []string{fmt.Sprintf("--array=0-%d", r.Workers-1)}, // Counting from 0 matters: MaxArraySize limits the highest index.
		arguments: []string{"--access", accessFile, "--idle-exit", idleExit.String()},
	})
}

// jobName is the same for all jobs about one thing, such as a farm's folder, and tells them from the user's others.
func jobName(subject string) string {
	hash := sha256.Sum256([]byte(subject))
	return fmt.Sprintf("solverfarm-%x", hash[:4])
}

func (r Request) job(t template) (*Job, error) {
	switch {
	case r.Workers < 1 || r.Cores < 1:
		return nil, usage.Errorf("the numbers of workers and of cores must be at least 1")
	case strings.Contains(r.Logs, `\`):
		return nil, usage.Errorf("SLURM cannot write logs to a path with a backslash (%s): choose another folder for them", r.Logs)
	}
	own := r.ownOptions(t)
	for _, word := range slices.Concat(own, r.Extra) {
		if strings.ContainsFunc(word, unicode.IsControl) {
			return nil, usage.Errorf("an sbatch option cannot hold a line break or other control character: %q", word)
		}
	}
	extra, err := groupOptions(r.Extra)
	if err != nil {
		return nil, err
	}
	job := &Job{logs: r.Logs}
	for _, memory := range r.memoryOptions(extra) {
		var options []option
		for _, word := range slices.Concat(own, memory) {
			if !slices.ContainsFunc(extra, option{word}.replaces) {
				options = append(options, option{word})
			}
		}
		options = append(options, extra...)
		job.forms = append(job.forms, jobForm{script: t.fill(r.Program, options), options: slices.Concat(options...)})
	}
	return job, nil
}

func (r Request) ownOptions(t template) []string {
	log := filepath.Join(strings.ReplaceAll(r.Logs, "%", "%%"), logPrefix+t.logPattern+logSuffix)
	own := append(slices.Clone(t.options), fmt.Sprintf("--cpus-per-task=%d", r.Cores), "--output="+log)
	if r.Time > 0 {
		own = append(own, "--time="+formatTime(r.Time))
	}
	if r.Partition != "" {
		own = append(own, "--partition="+r.Partition)
	}
	if r.Account != "" {
		own = append(own, "--account="+r.Account)
	}
	return own
}

// memory returns the bytes that a worker is to have.
func (r Request) memory() int64 {
	return max(cmp.Or(max(r.Memory, 0), int64(r.Cores)*memoryPerCore), r.leastMemory)
}

// memoryOptions lists the ways to ask for the memory, best first. Only a size that the user did not choose may be left out.
func (r Request) memoryOptions(extra []option) [][]string {
	if r.Memory == SiteMemory || slices.ContainsFunc(extra, memoryOption.replaces) {
		return [][]string{nil}
	}
	megabytes := (r.memory()-1)>>20 + 1
	ways := [][]string{
		{fmt.Sprintf("--mem=%dM", megabytes)},
		{fmt.Sprintf("--mem-per-cpu=%dM", (megabytes-1)/int64(r.Cores)+1)},
	}
	if r.Memory == 0 {
		ways = append(ways, nil)
	}
	return ways
}

// fill writes the options and arguments into the script. Of its own options, it keeps those that are not replaced.
func (t template) fill(program string, options []option) string {
	const directive = "#SBATCH "
	var filled strings.Builder
	filled.WriteString("#!/bin/sh\n")
	header, body, _ := strings.Cut(t.script, "\n\n")
	for line := range strings.SplitSeq(header, "\n") {
		word, isOption := strings.CutPrefix(line, directive)
		preset := option{word}
		if isOption && !preset.replaces(memoryOption) && !slices.ContainsFunc(options, preset.replaces) {
			fmt.Fprintln(&filled, line)
		}
	}
	for _, o := range options {
		fmt.Fprintln(&filled, directive+joinQuoted(o, quoteForSbatch))
	}
	fmt.Fprintf(&filled, "\nSOLVERFARM=%s\nset -- %s \"$@\"\n\n%s", plain.ShellWord(program), joinQuoted(t.arguments, plain.ShellWord), body)
	return filled.String()
}
