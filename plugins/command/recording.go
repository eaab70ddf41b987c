package command

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"

	"github.com/solverfarm/solverfarm/plugins/internal/fault"
	"github.com/solverfarm/solverfarm/plugins/trace"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
	"github.com/solverfarm/solverfarm/results/runlog"
)

// recording is the log of a task that has just ended. Long texts are mapped files, so the log and
// the working folder last only until close.
type recording struct {
	runlog.Log
	workDir string
	// suspended says that this process was stopped for a while, and the program probably with it.
	suspended bool
	oom       *fault.OOMWatch
	mappings  [][]byte
	// watched is nil unless the task, or an earlier run of it, was watched for late files.
	watched *trace.Report
}

func (r *recording) close() {
	for _, mapping := range r.mappings {
		_ = unix.Munmap(mapping)
	}
	clearWorkDir(r.workDir)
}

// mapFile returns a file's content without counting it towards this process's memory.
func (r *recording) mapFile(file *os.File, size int64) ([]byte, error) {
	if size == 0 {
		return nil, nil
	}
	mapping, err := unix.Mmap(int(file.Fd()), 0, int(size), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", file.Name(), err)
	}
	r.mappings = append(r.mappings, mapping)
	return mapping, nil
}

// addOutputs adds the files that have one of the names, or match it as a glob. timeOf dates a file by its last change.
func (r *recording) addOutputs(names []string, timeOf func(changed time.Time) runlog.Time) error {
	var found []string
	for _, name := range names {
		name = filepath.Clean(name)
		matches, _ := fs.Glob(os.DirFS(r.workDir), name)                                 // What is no glob may still be a name.
		slices.SortStableFunc(matches, func(a, b string) int { return len(a) - len(b) }) // So plan.10 follows plan.9.
		for _, match := range append(matches, name) {
			if filepath.IsLocal(match) && !slices.Contains(found, match) && len(r.Files) < runlog.MaxFiles {
				found = append(found, match)
				err := r.addOutput(match, timeOf)
				if err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// addOutput passes over what the program has not left as a file that can be read.
func (r *recording) addOutput(name string, timeOf func(changed time.Time) runlog.Time) error {
	path := filepath.Join(r.workDir, name)
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrPermission) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	text, err := r.mapFile(file, info.Size())
	output := runlog.Output{Text: text}
	output.Mark(len(text), timeOf(info.ModTime()))
	r.Files = append(r.Files, runlog.File{Name: name, Output: output})
	return err
}

// failure describes the program for the question of whose fault its failure is. memory is what it was entitled to.
func (r *recording) failure(memory int64) fault.Failure {
	const searched = 8 << 10 // A stack trace may follow the cause.
	e := r.Ending
	said := e.StartError
	for _, text := range [][]byte{r.Stderr.Text, r.Stdout.Text} {
		said += "\n" + string(text[max(0, len(text)-searched):])
	}
	if e.Limits.Memory > 0 {
		memory = e.Limits.Memory
	}
	failure := fault.Failure{Said: said, CPU: e.CPU, Dir: r.workDir, Room: e.Limits.Output, Memory: memory, Held: e.PeakMemory, OOMKilled: r.oom.Killed()}
	if e.Stopped == runlog.NotStopped {
		failure.Signal, failure.ExitCode = syscall.Signal(e.Signal), e.ExitCode
	}
	return failure
}

// blameMachine marks a run as the machine's fault if it is, or as worth repeating if it may be.
func (r *recording) blameMachine(result *pluginpb.RunResult, memory int64) {
	if result.MachineFault != "" || r.Ending.Stopped != runlog.NotStopped {
		return
	}
	failed := []pluginpb.Status{pluginpb.Status_CRASH, pluginpb.Status_WRONG, pluginpb.Status_UNSOLVED}
	if !slices.Contains(failed, result.Status) {
		result.MachineFault = fault.OfCPUTime(r.Ending.CPU)
		return
	}
	failure := r.failure(memory)
	if failure.Outgrew() {
		result.Status, result.Limit, result.Interrupted = pluginpb.Status_MEMOUT, pluginpb.Limit_MEMORY, false
		result.Reason = "killed by the kernel while holding " + humanize.IBytes(uint64(failure.Held))
		return
	}
	result.MachineFault = failure.Reason()
	if result.MachineFault == "" && result.Status == pluginpb.Status_CRASH && failure.MayPass() {
		result.Interrupted = true
	}
}
