package trace

import "golang.org/x/sys/unix"

const architecture = unix.AUDIT_ARCH_X86_64

var olderSignatures = map[uint64]signature{
	unix.SYS_OPEN:     {flags: 1},
	unix.SYS_CREAT:    {how: writing},
	unix.SYS_STAT:     {},
	unix.SYS_LSTAT:    {},
	unix.SYS_ACCESS:   {},
	unix.SYS_READLINK: {},
	unix.SYS_MKDIR:    {how: makingFolder},
	unix.SYS_RENAME:   {path: 1, how: writing},
	unix.SYS_LINK:     {path: 1, how: writing},
}

// decode tells the start of a call from its end by the result, which the kernel presets to ENOSYS.
func decode(r *unix.PtraceRegs) (c call, entering bool) {
	return call{number: r.Orig_rax, arguments: [5]uint64{r.Rdi, r.Rsi, r.Rdx, r.R10, r.R8}}, int64(r.Rax) == -int64(unix.ENOSYS)
}
