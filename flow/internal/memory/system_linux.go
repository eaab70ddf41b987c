package memory

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// adviseHugePages is only advice: a kernel may refuse it.
func adviseHugePages(b []byte) {
	toPage := -uintptr(unsafe.Pointer(&b[0])) % uintptr(os.Getpagesize())
	_ = unix.Madvise(b[toPage:], unix.MADV_HUGEPAGE)
}
