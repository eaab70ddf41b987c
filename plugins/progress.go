package plugins

import (
	"os"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// ProgressVariable names the environment variable with the path of the progress file.
const ProgressVariable = "SOLVERFARM_PROGRESS"

// Progress is eight bytes of memory that a plugin shares with its worker. They say which run of a
// call is under way, so that the worker knows whom to blame for a crash and when a solve began.
type Progress struct {
	page []byte
	word *atomic.Uint64
}

// OpenProgress maps a progress file, making it if need be. With an empty path, nothing is shared.
func OpenProgress(path string) (*Progress, error) {
	if path == "" {
		return &Progress{word: new(atomic.Uint64)}, nil
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	_, err = file.Write(make([]byte, 8)) // A sparse file could fault on a full disk.
	if err != nil {
		return nil, err
	}
	page, err := unix.Mmap(int(file.Fd()), 0, 8, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, err
	}
	return &Progress{page: page, word: (*atomic.Uint64)(unsafe.Pointer(&page[0]))}, nil
}

// Step is a part of a run: 2×(position in the request+1), plus 1 while it is timed. 0 is unknown.
type Step uint64

// Untimed is the step before and after a run's solve. Only generous limits apply to it.
func Untimed(run int) Step { return Step(run+1) << 1 }

// Timed is the solve. The worker kills a plugin that stays in it well beyond the run's limits.
func Timed(run int) Step { return Untimed(run) | 1 }

// Run returns the run's position in the request.
func (s Step) Run() int { return max(int(s>>1)-1, 0) }

// Set announces a step.
func (p *Progress) Set(step Step) { p.word.Store(uint64(step)) }

// Get returns the last step announced.
func (p *Progress) Get() Step { return Step(p.word.Load()) }

// Close unmaps the file.
func (p *Progress) Close() error {
	if p.page == nil {
		return nil
	}
	return unix.Munmap(p.page)
}
