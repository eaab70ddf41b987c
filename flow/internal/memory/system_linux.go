package memory

import "golang.org/x/sys/unix"

// adviseHugePages is only advice: a kernel may refuse it. It covers the whole huge pages at both ends, which would
// otherwise take hundreds of faults each. Go's heap grows in whole huge pages, so those belong to it too.
func adviseHugePages(address, size uintptr) {
	first, end := address&^(hugePage-1), (address+size+hugePage-1)&^(hugePage-1)
	_, _, _ = unix.Syscall(unix.SYS_MADVISE, first, end-first, unix.MADV_HUGEPAGE)
}
