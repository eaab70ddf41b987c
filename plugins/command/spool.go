package command

import (
	"os"

	"golang.org/x/sys/unix"
)

// spoolMemory is the most output that is kept in memory.
const spoolMemory = 256 << 10

// spool keeps a solver's standard output: in memory while it is short, then in a file,
// so that it counts neither towards the job's memory nor towards the next child's peak.
type spool struct {
	path   string
	memory []byte
	file   *os.File
	size   int
	mapped []byte
}

func (s *spool) Write(p []byte) (int, error) {
	s.size += len(p)
	if s.size <= spoolMemory {
		s.memory = append(s.memory, p...)
		return len(p), nil
	}
	if err := s.spill(); err != nil {
		return 0, err
	}
	return s.file.Write(p)
}

func (s *spool) spill() (err error) {
	if s.file != nil {
		return nil
	}
	if s.file, err = os.Create(s.path); err == nil {
		_, err = s.file.Write(s.memory)
	}
	return err
}

// bytes returns the output, which is valid until keep or close.
func (s *spool) bytes() (output []byte, err error) {
	if s.file == nil {
		return s.memory, nil
	}
	s.mapped, err = unix.Mmap(int(s.file.Fd()), 0, s.size, unix.PROT_READ, unix.MAP_SHARED)
	return s.mapped, err
}

// keep leaves the first size bytes in the file at path.
func (s *spool) keep(size int) error {
	if err := s.spill(); err != nil {
		return err
	}
	return s.file.Truncate(int64(size))
}

func (s *spool) close() {
	if s.mapped != nil {
		_ = unix.Munmap(s.mapped)
	}
	if s.file != nil {
		s.file.Close()
		os.Remove(s.path)
	}
}
