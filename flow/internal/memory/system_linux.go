package memory

import (
	"math"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// adviseHugePages is only advice: a kernel may refuse it.
func adviseHugePages(b []byte) {
	toPage := -uintptr(unsafe.Pointer(&b[0])) % uintptr(os.Getpagesize())
	_ = unix.Madvise(b[toPage:], unix.MADV_HUGEPAGE)
}

// Total returns the bytes of memory that the machine has.
func Total() int64 {
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) != nil {
		return math.MaxInt64
	}
	return int64(info.Totalram) * int64(info.Unit)
}
