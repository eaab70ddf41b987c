package ledger

import (
	"go.etcd.io/bbolt"
	"golang.org/x/sys/unix"
)

// readAhead withdraws bbolt's advice that the file is read at random, under which records that are not in the
// page cache come from the disk one page at a time. It holds until bbolt maps the file again.
func readAhead(tx *bbolt.Tx) { advise(tx, unix.MADV_NORMAL) }

// releasePages takes the file's pages out of the process's resident memory. They stay in the page cache.
func releasePages(tx *bbolt.Tx) { advise(tx, unix.MADV_DONTNEED) }

func advise(tx *bbolt.Tx, advice uintptr) {
	_, _, _ = unix.Syscall(unix.SYS_MADVISE, tx.DB().Info().Data, uintptr(tx.Size()), advice)
}
