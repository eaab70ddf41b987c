package command

import (
	"errors"
	"strconv"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/solverfarm/solverfarm/internal/proc"
)

// childAttributes gives the child a process group, so that its own "kill 0" spares this process.
func childAttributes(pidfd *int) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL, PidFD: pidfd}
}

// ordinaryTimers gives this thread the kernel's usual timer slack, until restore is called.
func ordinaryTimers() (restore func()) {
	_ = proc.SetTimerSlack(50 * time.Microsecond)
	return func() { _ = proc.SetTimerSlack(0) }
}

// sleep returns early if the process of pidfd ends, or if other can be read, which it reports. Either may be -1.
// It bypasses Go's scheduler, which would otherwise wake other threads on the program's core.
func sleep(pidfd, other int, nap time.Duration) (readable bool) {
	watched := [2]unix.PollFd{{Fd: int32(pidfd), Events: unix.POLLIN}, {Fd: int32(other), Events: unix.POLLIN}}
	timeout := unix.NsecToTimespec(max(0, nap.Nanoseconds()))
	_, _, _ = unix.RawSyscall6(unix.SYS_PPOLL, uintptr(unsafe.Pointer(&watched)), 2, uintptr(unsafe.Pointer(&timeout)), 0, 0, 0)
	return watched[0].Revents == 0 && watched[1].Revents&unix.POLLIN != 0
}

func openPipe() (readEnd, writeEnd int, err error) {
	var ends [2]int
	err = unix.Pipe2(ends[:], unix.O_CLOEXEC)
	if err != nil {
		return 0, 0, err
	}
	_, err = unix.FcntlInt(uintptr(ends[0]), unix.F_SETFL, unix.O_NONBLOCK)
	return ends[0], ends[1], err
}

func resizePipe(fd, size int) error {
	_, err := unix.FcntlInt(uintptr(fd), unix.F_SETPIPE_SZ, size)
	return err
}

// openTerminal returns the ends of a pseudo-terminal that passes bytes on unchanged.
func openTerminal() (readEnd, writeEnd int, err error) {
	const flags = unix.O_RDWR | unix.O_NOCTTY | unix.O_CLOEXEC
	readEnd, err = unix.Open("/dev/ptmx", flags|unix.O_NONBLOCK, 0)
	if err != nil {
		return 0, 0, err
	}
	number, err := unix.IoctlGetUint32(readEnd, unix.TIOCGPTN)
	if err == nil {
		err = unix.IoctlSetPointerInt(readEnd, unix.TIOCSPTLCK, 0)
	}
	if err == nil {
		writeEnd, err = unix.Open("/dev/pts/"+strconv.Itoa(int(number)), flags, 0)
	}
	if err != nil {
		return 0, 0, errors.Join(err, unix.Close(readEnd))
	}
	settings, err := unix.IoctlGetTermios(writeEnd, unix.TCGETS)
	if err == nil {
		settings.Oflag &^= unix.OPOST
		err = unix.IoctlSetTermios(writeEnd, unix.TCSETS, settings)
	}
	return readEnd, writeEnd, err
}
