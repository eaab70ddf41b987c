package proc

import (
	"io/fs"
	"math"
	"path/filepath"
	"syscall"
)

// FreeSpace returns the bytes that can still be written below dir. A file system that does not say has no bound.
func FreeSpace(dir string) int64 {
	var disk syscall.Statfs_t
	err := syscall.Statfs(dir, &disk)
	switch {
	case err != nil || disk.Blocks == 0:
		return math.MaxInt64 / 2
	case disk.Files > 0 && disk.Ffree == 0:
		return 0
	}
	return int64(disk.Bavail * uint64(disk.Bsize))
}

// SpaceUsed returns the bytes that the files below dir take up.
func SpaceUsed(dir string) int64 {
	var total int64
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil { // A running program's files come and go.
			total += SpaceOf(info)
		}
		return nil
	})
	return total
}

// SpaceOf returns the bytes that a file takes up, which is less than its size if it has holes.
func SpaceOf(info fs.FileInfo) int64 { return info.Sys().(*syscall.Stat_t).Blocks * 512 }
