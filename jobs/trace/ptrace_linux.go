//go:build amd64 || arm64

package trace

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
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

// call is a system call that is about to be made.
type call struct {
	number    uint64
	arguments [5]uint64
}

// signature says where a system call has its path, and what it does with it.
type signature struct {
	// path is a position among the arguments. If relative is set, the one before it is a folder's descriptor.
	path     int
	relative bool
	how      use
	// flags is the position of open's flags, which then decide how; 0 if it has none.
	flags int
	runs  bool
}

// signatures has the calls of all architectures. olderSignatures adds those of one.
var signatures = map[uint64]signature{
	unix.SYS_OPENAT:     {path: 1, relative: true, flags: 2},
	unix.SYS_OPENAT2:    {path: 1, relative: true, flags: 2},
	unix.SYS_EXECVE:     {runs: true},
	unix.SYS_EXECVEAT:   {path: 1, relative: true, runs: true},
	unix.SYS_NEWFSTATAT: {path: 1, relative: true},
	unix.SYS_STATX:      {path: 1, relative: true},
	unix.SYS_FACCESSAT:  {path: 1, relative: true},
	unix.SYS_FACCESSAT2: {path: 1, relative: true},
	unix.SYS_READLINKAT: {path: 1, relative: true},
	unix.SYS_CHDIR:      {},
	unix.SYS_TRUNCATE:   {how: writing},
	unix.SYS_MKDIRAT:    {path: 1, relative: true, how: makingFolder},
	unix.SYS_RENAMEAT:   {path: 3, relative: true, how: writing},
	unix.SYS_RENAMEAT2:  {path: 3, relative: true, how: writing},
	unix.SYS_LINKAT:     {path: 3, relative: true, how: writing},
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
	s, known := signatures[c.number]
	if !known {
		s, known = olderSignatures[c.number]
	}
	if !entering || !known {
		return nil
	}
	path, err := pathOf(thread, c, s)
	if errors.Is(err, syscall.EIO) || errors.Is(err, syscall.EFAULT) || errors.Is(err, os.ErrNotExist) {
		return nil // The address or the descriptor is bad, so the call will fail.
	}
	switch {
	case err != nil || path == "":
	case s.runs:
		t.recorder.dynamic.Store(true)
		t.recorder.useProgram(path)
	case s.flags > 0:
		t.recorder.use(path, useOf(flagsOf(thread, c, s)))
	default:
		t.recorder.use(path, s.how)
	}
	return err
}

func flagsOf(thread int, c call, s signature) uint64 {
	if c.number != unix.SYS_OPENAT2 {
		return c.arguments[s.flags]
	}
	var flags [8]byte
	_, _ = unix.PtracePeekData(thread, uintptr(c.arguments[s.flags]), flags[:]) // With a bad address the call fails.
	return binary.NativeEndian.Uint64(flags[:])
}

func useOf(flags uint64) use {
	switch {
	case flags&unix.O_PATH != 0:
		return looking
	case flags&unix.O_ACCMODE == unix.O_WRONLY || flags&unix.O_TRUNC != 0:
		return writing
	case flags&unix.O_ACCMODE == unix.O_RDWR:
		return updating
	}
	return reading
}

// pathOf returns a call's path as an absolute one, or nothing if the call is about a file that is already open.
func pathOf(thread int, c call, s signature) (string, error) {
	path, err := readText(thread, uintptr(c.arguments[s.path]))
	if err != nil || path == "" || path[0] == '/' {
		return path, err
	}
	base := fmt.Sprintf("/proc/%d/cwd", thread)
	if s.relative && int32(c.arguments[s.path-1]) != unix.AT_FDCWD {
		base = fmt.Sprintf("/proc/%d/fd/%d", thread, int32(c.arguments[s.path-1]))
	}
	folder, err := os.Readlink(base)
	if !strings.HasPrefix(folder, "/") {
		return "", err
	}
	return folder + "/" + path, nil
}

// readText reads aligned words, so that it never reads into a page beyond the text's end.
func readText(thread int, address uintptr) (string, error) {
	var text []byte
	var word [8]byte
	for len(text) < longestPath {
		part := word[:8-address%8]
		_, err := unix.PtracePeekData(thread, address, part)
		if err != nil {
			return "", err
		}
		end := bytes.IndexByte(part, 0)
		if end >= 0 {
			return string(append(text, part[:end]...)), nil
		}
		text = append(text, part...)
		address += uintptr(len(part))
	}
	return "", nil
}
