//go:build amd64 || arm64

package trace

import (
	"maps"
	"reflect"
	"unsafe"

	"golang.org/x/sys/unix"
)

// listener gets the system calls with a path that one thread and all its descendants make. Each call waits until it
// is resumed. See seccomp_unotify(2).
type listener struct {
	descriptor int
	lastID     uint64
	// missed says that a signal has broken a call off. The program may then have got an error that it would not get unwatched.
	missed bool
}

// listen applies to the calling thread for good.
func listen() (*listener, error) {
	err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
	if err != nil {
		return nil, err
	}
	instructions := filter()
	program := unix.SockFprog{Len: uint16(len(instructions)), Filter: &instructions[0]}
	// Without SPEC_ALLOW, kernels before 5.16 would slow the program down with guards against speculation.
	// TSYNC_ESRCH does nothing here, but is refused before 5.7, and so by kernels that cannot resume a call.
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW | unix.SECCOMP_FILTER_FLAG_TSYNC_ESRCH
	descriptor, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return nil, errno
	}
	return &listener{descriptor: int(descriptor)}, nil
}

// filter lets execve and chdir pass if they come from where this program's code lies, as that of static programs may too.
// Go makes them between fork and exec, when none of its threads could resume them.
func filter() []unix.SockFilter {
	const numberAt, architectureAt, regionAt, argumentsAt = 0, 4, 12, 16
	load := func(offset int) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: uint32(offset)}
	}
	const equals, hasBits = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, unix.BPF_JMP | unix.BPF_JSET | unix.BPF_K
	const above, atLeast = unix.BPF_JMP | unix.BPF_JGT | unix.BPF_K, unix.BPF_JMP | unix.BPF_JGE | unix.BPF_K
	// A region is the upper half of an address. The code may reach into the one before or after.
	region := uint32(reflect.ValueOf(listen).Pointer() >> 32)
	pass := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW}
	hold := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_USER_NOTIF}

	all := maps.Clone(signatures)
	maps.Copy(all, olderSignatures)
	instructions := []unix.SockFilter{load(architectureAt), {Code: equals, K: architecture, Jt: 1}, pass, load(numberAt)}
	for number, s := range all {
		verdict := []unix.SockFilter{hold}
		switch {
		case s.runs || number == unix.SYS_CHDIR:
			verdict = []unix.SockFilter{load(regionAt), {Code: above, K: region + 1, Jt: 2}, {Code: atLeast, K: max(region, 1) - 1, Jf: 1}, pass, hold}
		case s.statFlags > 0:
			verdict = []unix.SockFilter{load(argumentsAt + 8*s.statFlags), {Code: hasBits, K: unix.AT_EMPTY_PATH, Jf: 1}, pass, hold}
		}
		instructions = append(instructions, unix.SockFilter{Code: equals, K: uint32(number), Jf: uint8(len(verdict))})
		instructions = append(instructions, verdict...)
	}
	return append(instructions, pass)
}

// notification and response are the kernel's seccomp_notif and seccomp_notif_resp.
type notification struct {
	id        uint64
	thread, _ uint32
	number, _ uint32
	_         uint64
	arguments [6]uint64
}

type response struct {
	id       uint64
	_        int64
	_, flags uint32
}

// serve passes the path of the call that is waiting to use, and then resumes it.
func (l *listener) serve(use func(thread int, path string, how use)) {
	var waiting notification
	errno := l.control(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&waiting))
	if errno != 0 {
		return
	}
	l.missed = l.missed || l.lastID != 0 && waiting.id != l.lastID+1
	l.lastID = waiting.id

	c := call{thread: int(waiting.thread), number: uint64(waiting.number), arguments: [5]uint64(waiting.arguments[:5])}
	s, _ := c.signature()
	path, _ := c.path(s) // Its thread may have been killed since.
	if path != "" {
		use(c.thread, path, c.use(s))
	}
	resume := response{id: waiting.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
	for l.control(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&resume)) == unix.EINTR {
		continue
	}
}

// control bypasses Go's scheduler, which would otherwise wake other threads on the program's core.
func (l *listener) control(request uintptr, argument unsafe.Pointer) unix.Errno {
	_, _, errno := unix.RawSyscall(unix.SYS_IOCTL, uintptr(l.descriptor), request, uintptr(argument))
	l.missed = l.missed || errno == unix.ENOENT
	return errno
}
