package ledger

import (
	"go.etcd.io/bbolt"
	"golang.org/x/sys/unix"
)

// readAhead withdraws bbolt's advice that the file is read at random, under which a log that is not in the
// page cache comes from the disk one page at a time. It holds until bbolt maps the file again.
func readAhead(tx *bbolt.Tx) {
	_, _, _ = unix.Syscall(unix.SYS_MADVISE, tx.DB().Info().Data, uintptr(tx.Size()), unix.MADV_NORMAL)
}
