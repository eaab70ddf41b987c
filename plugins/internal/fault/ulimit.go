package fault

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/solverfarm/solverfarm/internal/lazy"
)

var (
	saidNoMemory = lazy.Regexp(`(?i)bad_alloc|memory ?(error|exhausted)|out ?of ?memory|(not enough|insufficient|no) memory|` +
		`(cannot|can't|could not|failed to|unable to) (allocate|reserve|map)|alloc\w* .*failed`)
	saidNoFiles   = lazy.Regexp(`(?i)too many open files|error 24\b`)
	saidLargeFile = lazy.Regexp(`(?i)file too large|file size limit exceeded`)
	saidNoStack   = lazy.Regexp(`(?i)stack overflow|segmentation fault`)
	saidNoLocking = lazy.Regexp(`(?i)\bmlock|RLIMIT_MEMLOCK`)
)

// unlimitedAbove is a value that only stands for "unlimited".
const unlimitedAbove uint64 = math.MaxInt64 / 2

// ulimit is one of the shell's limits, which programs inherit from the worker.
type ulimit struct {
	resource int
	flag     string
	// unit is the shell's, in the kernel's.
	unit uint64
	// enough is what a program may expect, and reached says that the failure looks like this limit's.
	enough  uint64
	reached bool
}

// lowLimit names a ulimit that explains the failure.
func (f Failure) lowLimit() string {
	said := func(expression *regexp.Regexp) bool { return expression.MatchString(f.Said) }
	// A crash without a word is more often a bug than a failed allocation, unless the program was large.
	bound := min(softLimit(unix.RLIMIT_AS), softLimit(unix.RLIMIT_DATA))
	lackedMemory := said(saidNoMemory()) || said(saidNoResource()) || f.endedBy(syscall.SIGSEGV, syscall.SIGABRT) && uint64(f.Held) > bound/4
	memory := cmp.Or(uint64(f.Memory), unlimitedAbove)
	for _, limit := range []ulimit{
		{unix.RLIMIT_FSIZE, "-f", 1 << 10, uint64(f.Room), f.endedBy(syscall.SIGXFSZ) || said(saidLargeFile())},
		{unix.RLIMIT_NOFILE, "-n", 1, 1024, said(saidNoFiles())},
		{unix.RLIMIT_NPROC, "-u", 1, 4096, said(saidNoResource())},
		{unix.RLIMIT_STACK, "-s", 1 << 10, 8 << 20, f.endedBy(syscall.SIGSEGV) || said(saidNoStack())},
		{unix.RLIMIT_MEMLOCK, "-l", 1 << 10, 64 << 10, said(saidNoLocking())},
		// Programs reserve more addresses than they use.
		{unix.RLIMIT_AS, "-v", 1 << 10, min(2*memory, unlimitedAbove), lackedMemory},
		{unix.RLIMIT_DATA, "-d", 1 << 10, min(2*memory, unlimitedAbove), lackedMemory},
	} {
		if have := softLimit(limit.resource); limit.reached && have < limit.enough {
			return lowLimitReason(limit.flag, have/limit.unit)
		}
	}
	return ""
}

// OfCPUTime returns the reason if a program ended as it reached ulimit -t. That holds even if it looks
// finished, since solvers catch the kernel's warning and print what they have.
func OfCPUTime(used time.Duration) string {
	// The kernel applies the limit to a count of ticks, which can run ahead on a core that is shared.
	if limit := softLimit(unix.RLIMIT_CPU); used.Seconds() > 0.9*float64(limit)-0.6 {
		return lowLimitReason("-t", limit)
	}
	return ""
}

func lowLimitReason(flag string, value uint64) string {
	return fmt.Sprintf("a program was held back by ulimit %s %d: raise that limit where the worker is started", flag, value)
}

func softLimit(resource int) uint64 {
	limit := unix.Rlimit{Cur: unlimitedAbove}
	_ = unix.Getrlimit(resource, &limit) // It fails only for an unknown resource.
	return limit.Cur
}
