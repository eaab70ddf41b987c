package trace

import "golang.org/x/sys/unix"

const architecture = unix.AUDIT_ARCH_AARCH64

var olderSignatures = map[uint64]signature{}

// decode tells the start of a call from its end by x7, which the kernel sets to 0 or 1 during the stop.
func decode(r *unix.PtraceRegs) (c call, entering bool) {
	return call{number: r.Regs[8], arguments: [5]uint64(r.Regs[:5])}, r.Regs[7] == 0
}
