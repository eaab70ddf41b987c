package command

import "os"

// spoolMemory is the most of a stream that is kept in memory.
const spoolMemory = 256 << 10

// spool keeps a program's stream: in memory while it is short, then in a file,
// so that it counts neither towards the job's memory nor towards the next child's peak.
type spool struct {
	dir    string
	memory []byte
	file   *os.File
	size   int64
}

func (s *spool) Write(p []byte) (int, error) {
	if s.file == nil && len(s.memory)+len(p) <= spoolMemory {
		s.memory = append(s.memory, p...)
		return len(p), nil
	}
	err := s.spill()
	if err != nil {
		return 0, err
	}
	n, err := s.file.Write(p)
	s.size += int64(n)
	return n, err
}

// spill moves to a file without a name, which disappears with its last use.
func (s *spool) spill() error {
	if s.file != nil {
		return nil
	}
	file, err := os.CreateTemp(s.dir, "output")
	if err != nil {
		return err
	}
	os.Remove(file.Name())
	n, err := file.Write(s.memory)
	s.file, s.size = file, int64(n)
	return err
}

// text returns all that was written. It is valid as long as the recording.
func (s *spool) text(r *recording) ([]byte, error) {
	if s.file == nil {
		return s.memory, nil
	}
	return r.mapFile(s.file, s.size)
}

func (s *spool) close() {
	if s.file != nil {
		s.file.Close()
	}
}
