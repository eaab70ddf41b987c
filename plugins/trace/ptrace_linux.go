//go:build amd64 || arm64

package trace

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// tracer stops every thread below the program at each system call.
type tracer struct {
	root     int
	recorder *recorder
	// threads holds those that have made their first stop.
	threads map[int]bool
}

const (
	options = unix.PTRACE_O_TRACESYSGOOD | unix.PTRACE_O_EXITKILL |
		unix.PTRACE_O_TRACEEXEC | unix.PTRACE_O_TRACECLONE | unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEVFORK
	syscallStop = unix.SIGTRAP | 0x80
)

// start leaves the program stopped at its first instruction. Only the calling goroutine may follow it.
func start(arguments []string, r *recorder) (*tracer, error) {
	runtime.LockOSThread()
	stayOnThisCPU()
	root, err := syscall.ForkExec(arguments[0], arguments, &syscall.ProcAttr{
		Env: os.Environ(), Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Ptrace: true, Pdeathsig: syscall.SIGKILL},
	})
	if err != nil {
		return nil, fmt.Errorf("ptrace: %w", err)
	}
	return &tracer{root: root, recorder: r, threads: map[int]bool{}}, nil
}

// stayOnThisCPU pins the tracer, and so the program. They take turns at every system call, which is several times
// quicker if neither has to wake another CPU. If it fails, they are only slower.
func stayOnThisCPU() {
	var cpu uint32
	_, _, _ = unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&cpu)), 0, 0)
	var only unix.CPUSet
	only.Set(int(cpu))
	_ = unix.SchedSetaffinity(0, &only)
}

// follow returns when the program's first process has ended.
func (t *tracer) follow() (syscall.WaitStatus, error) {
	for {
		var status syscall.WaitStatus
		thread, err := syscall.Wait4(-1, &status, unix.WALL, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return status, err
		case status.Stopped():
			err = t.resume(thread, status)
			if err != nil && !errors.Is(err, syscall.ESRCH) { // A thread can be killed while it is stopped.
				return status, fmt.Errorf("ptrace: %w", err)
			}
		case thread == t.root && len(t.threads) == 0:
			return status, errors.New("ptrace: the program ran without stopping")
		case thread == t.root:
			return status, nil
		default:
			delete(t.threads, thread)
		}
	}
}

func (t *tracer) resume(thread int, status syscall.WaitStatus) error {
	var deliver syscall.Signal
	switch signal := status.StopSignal(); {
	case len(t.threads) == 0:
		t.threads[thread] = true
		err := unix.PtraceSetOptions(thread, options)
		if err != nil {
			return err
		}
	case signal == syscallStop:
		err := t.inspect(thread)
		if errors.Is(err, syscall.ESRCH) {
			return err
		}
		if err != nil {
			t.recorder.report(event{Blind: err.Error()})
		}
	case status.TrapCause() > 0: // A fork, a new thread or an exec.
	case signal == syscall.SIGSTOP && !t.threads[thread]:
		t.threads[thread] = true
	default:
		deliver = signal
	}
	return unix.PtraceSyscall(thread, int(deliver))
}

func (t *tracer) inspect(thread int) error {
	var registers unix.PtraceRegs
	buffer := unix.Iovec{Base: (*byte)(unsafe.Pointer(&registers)), Len: uint64(unsafe.Sizeof(registers))}
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GETREGSET, uintptr(thread), unix.NT_PRSTATUS, uintptr(unsafe.Pointer(&buffer)), 0, 0)
	if errno != 0 {
		return errno
	}
	if buffer.Len != uint64(unsafe.Sizeof(registers)) {
		return errors.New("it is a 32-bit program")
	}
	c, entering := decode(&registers)
	c.thread = thread
	s, known := c.signature()
	if !entering || !known {
		return nil
	}
	path, err := c.path(s)
	switch {
	case path == "":
	case s.runs:
		t.recorder.dynamic.Store(true)
		t.recorder.useProgram(path)
	default:
		t.recorder.use(path, c.use(s))
	}
	return err
}
