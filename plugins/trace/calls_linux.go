//go:build amd64 || arm64

package trace

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// call is a system call that a thread is about to make.
type call struct {
	thread    int
	number    uint64
	arguments [5]uint64
}

// signature says where a system call has its path, and what it does with it.
type signature struct {
	// path is a position among the arguments. If relative is set, the one before it is a folder's descriptor.
	path     int
	relative bool
	how      use
	// flags is the position of open's flags, which then decide how; 0 if it has none.
	flags int
	// statFlags is the position of the flags with which the call is about an open file; 0 if it has none.
	statFlags int
	runs      bool
}

// signatures has the calls of all architectures. olderSignatures adds those of one.
var signatures = map[uint64]signature{
	unix.SYS_OPENAT:     {path: 1, relative: true, flags: 2},
	unix.SYS_OPENAT2:    {path: 1, relative: true, flags: 2},
	unix.SYS_EXECVE:     {how: reading, runs: true},
	unix.SYS_EXECVEAT:   {path: 1, relative: true, how: reading, runs: true},
	unix.SYS_NEWFSTATAT: {path: 1, relative: true, statFlags: 3},
	unix.SYS_STATX:      {path: 1, relative: true, statFlags: 2},
	unix.SYS_FACCESSAT:  {path: 1, relative: true},
	unix.SYS_FACCESSAT2: {path: 1, relative: true},
	unix.SYS_READLINKAT: {path: 1, relative: true},
	unix.SYS_CHDIR:      {},
	unix.SYS_TRUNCATE:   {how: writing},
	unix.SYS_MKDIRAT:    {path: 1, relative: true, how: makingFolder},
	unix.SYS_RENAMEAT:   {path: 3, relative: true, how: writing},
	unix.SYS_RENAMEAT2:  {path: 3, relative: true, how: writing},
	unix.SYS_LINKAT:     {path: 3, relative: true, how: writing},
}

// signature returns false for a call that has no path.
func (c call) signature() (signature, bool) {
	s, known := signatures[c.number]
	if !known {
		s, known = olderSignatures[c.number]
	}
	return s, known
}

func (c call) use(s signature) use {
	if s.flags == 0 {
		return s.how
	}
	flags := c.arguments[s.flags]
	if c.number == unix.SYS_OPENAT2 {
		var stored [8]byte
		_ = c.readMemory(uintptr(flags), stored[:]) // With a bad address the call fails.
		flags = binary.NativeEndian.Uint64(stored[:])
	}
	switch {
	case flags&unix.O_PATH != 0:
		return looking
	case flags&unix.O_ACCMODE == unix.O_WRONLY || flags&unix.O_TRUNC != 0:
		return writing
	case flags&unix.O_ACCMODE == unix.O_RDWR:
		return updating
	}
	return reading
}

// path returns the call's path as an absolute one. It returns nothing if the call is about a file that is
// already open, or will fail for a bad address or descriptor.
func (c call) path(s signature) (string, error) {
	path, err := c.readText(uintptr(c.arguments[s.path]))
	if errors.Is(err, unix.EFAULT) {
		return "", nil
	}
	if err != nil || path == "" || path[0] == '/' {
		return path, err
	}
	base := fmt.Sprintf("/proc/%d/cwd", c.thread)
	if s.relative && int32(c.arguments[s.path-1]) != unix.AT_FDCWD {
		base = fmt.Sprintf("/proc/%d/fd/%d", c.thread, int32(c.arguments[s.path-1]))
	}
	folder, err := os.Readlink(base)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return "", nil
	case !strings.HasPrefix(folder, "/"):
		return "", err
	}
	return folder + "/" + path, nil
}

// readText reads aligned pieces, so that it never reads into a page beyond the text's end.
func (c call) readText(address uintptr) (string, error) {
	const pieceSize = 256
	var text []byte
	var piece [pieceSize]byte
	for len(text) < longestPath {
		part := piece[:pieceSize-address%pieceSize]
		err := c.readMemory(address, part)
		if err != nil {
			return "", err
		}
		before, _, ended := bytes.Cut(part, []byte{0})
		text = append(text, before...)
		if ended {
			return string(text), nil
		}
		address += uintptr(len(part))
	}
	return "", nil
}

func (c call) readMemory(address uintptr, into []byte) error {
	local := []unix.Iovec{{Base: &into[0], Len: uint64(len(into))}}
	remote := []unix.RemoteIovec{{Base: address, Len: len(into)}}
	_, err := unix.ProcessVMReadv(c.thread, local, remote, 0)
	return err
}
