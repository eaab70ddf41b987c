// Package trace finds the files that a program uses, in two ways. A trial run is followed with ptrace, which
// sees everything but slows the program down. A timed run is followed by a [Watcher], which stops it only where it
// names a path, and finds the late files: those that the trial run did not reach.
//
// The tracer is a process of its own, started from this very executable. It stands in for the
// program: it passes on its streams, environment and exit code, so that whatever can start the
// program can also trace it. Any executable that imports this package can take that role.
package trace

import (
	"debug/elf"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/solverfarm/solverfarm/internal/proc"
)

// role is the first argument of a tracer.
const role = "solverfarm-internal-tracer"

const (
	// signalExit plus a signal's number is the exit code for a program that it killed, as in a shell.
	signalExit = 128
	// cannotRun is the exit code for a program that could not be started, as in a shell.
	cannotRun = 127
)

// Request says how to trace a program.
type Request struct {
	Mirror Mirror
	// Ignored lists files and folders whose use is not reported, such as the scratch space.
	Ignored []string
	// Outputs are patterns for names in the working folder that the program makes itself.
	Outputs []string
	// Patience says when the program is cut short.
	Patience Patience
}

// Wrap writes the request to a folder, in which the tracer will leave its findings, and returns
// the command line that traces a program. self is the path of this executable.
func Wrap(self, folder string, request Request, arguments []string) ([]string, error) {
	err := os.MkdirAll(folder, 0o700)
	if err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(folder, "request")
	if err != nil {
		return nil, err
	}
	err = gob.NewEncoder(file).Encode(request)
	return append([]string{self, role, file.Name()}, arguments...), errors.Join(err, file.Close())
}

func init() {
	if len(os.Args) < 4 || os.Args[1] != role {
		return
	}
	code, err := standIn(os.Args[2], os.Args[3:])
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	syscall.Exit(code) // Under the race detector, os.Exit would first sleep for a second.
}

// standIn runs the program and returns its exit code.
func standIn(requestPath string, arguments []string) (int, error) {
	request, err := readRequest(requestPath)
	if err != nil {
		return cannotRun, err
	}
	r, err := newRecorder(filepath.Dir(requestPath), request)
	if err != nil {
		return cannotRun, err
	}
	r.useProgram(arguments[0])
	t, err := start(arguments, r)
	if err != nil {
		// If the program itself is at fault, it fails again, and that is the error to show.
		if !isProgramsFault(arguments[0], err) {
			r.report(event{Blind: err.Error()})
		}
		return cannotRun, become(arguments)
	}
	go request.Patience.watch(t.root, r)
	status, err := t.follow()
	switch {
	case err != nil:
		r.report(event{Blind: err.Error()})
		return cannotRun, err
	case status.Signaled():
		return signalExit + int(status.Signal()), fmt.Errorf("killed by a signal: %v", status.Signal())
	}
	return status.ExitStatus(), nil
}

func readRequest(path string) (Request, error) {
	var request Request
	file, err := os.Open(path)
	if err != nil {
		return request, err
	}
	defer file.Close()
	err = gob.NewDecoder(file).Decode(&request)
	return request, err
}

// isProgramsFault is false for what may well start on a worker, such as a binary for another processor.
func isProgramsFault(path string, err error) bool {
	binary, notBinary := elf.Open(path)
	if notBinary == nil {
		binary.Close()
		return false
	}
	return errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ENOEXEC)
}

// become replaces this process by the program, and returns only if that fails.
func become(arguments []string) error {
	err := syscall.Exec(arguments[0], arguments, os.Environ())
	if errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ENOEXEC) {
		err = fmt.Errorf("%w (a script needs a #! line that names an interpreter and does not end in CRLF, and a binary must be built for this machine)", err)
	}
	return &exec.Error{Name: arguments[0], Err: err}
}

// Patience is how long a program may go on without using a new file. The zero value has no limit.
type Patience struct {
	// Compiled is the CPU time for one process of machine code, which has mostly loaded all that it needs.
	Compiled time.Duration
	// Others is the wall time for all else: scripts, interpreters, and programs that start or load others.
	Others time.Duration
}

const (
	watchInterval = 20 * time.Millisecond
	// longestRun bounds a program that keeps finding new files.
	longestRun = 90 * time.Second
)

// watch ends this process, and so the program, when patience runs out.
func (p Patience) watch(root int, r *recorder) {
	if p.Others == 0 {
		return
	}
	started := time.Now()
	quietSince, cpuBefore, known := started, time.Duration(0), int64(0)
	for range time.Tick(watchInterval) {
		cpu, seen := proc.TreeCPU(root), r.seen.Load()
		if seen != known {
			quietSince, cpuBefore, known = time.Now(), cpu, seen
		}
		switch {
		case !r.dynamic.Load() && cpu-cpuBefore > p.Compiled:
			r.report(event{Cut: p.Compiled, Compiled: true})
		case time.Since(quietSince) > p.Others:
			r.report(event{Cut: p.Others})
		case time.Since(started) > longestRun:
			r.report(event{Cut: p.Others, Blind: fmt.Sprintf("it was still finding new files after %v", longestRun)})
		default:
			continue
		}
		os.Exit(signalExit + int(syscall.SIGXCPU))
	}
}
