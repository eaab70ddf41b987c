package command

import (
	"errors"
	"fmt"
	"io"
	"syscall"
)

const (
	// What a pipe and a terminal hold on Linux before their writer has to wait.
	pipeSize     = 64 << 10
	terminalSize = 4 << 10
	// drainLimit is the most that a program can enlarge its pipe to. It keeps a flood from holding up a look.
	drainLimit = 1 << 20
)

// stream carries a program's output to a writer. It bypasses os.File, whose poller would wake
// this process, on the program's core, at every write. The write end stays open for the same reason.
type stream struct {
	readEnd, writeEnd int
	size              int
	to                io.Writer
	count             int64
}

func openStream(to io.Writer, terminal bool) (stream, error) {
	s, open := stream{to: to, size: pipeSize}, openPipe
	if terminal {
		s.size, open = terminalSize, openTerminal
	}
	var err error
	if s.readEnd, s.writeEnd, err = open(); err != nil {
		return s, fmt.Errorf("opening a pipe or terminal for a command's output: %w", err)
	}
	return s, nil
}

// drain passes on what is waiting, and reports whether the writer is close to being held up.
func (s *stream) drain(buffer []byte) (filling bool, err error) {
	total := 0
	for total <= drainLimit {
		n, err := syscall.Read(s.readEnd, buffer)
		if errors.Is(err, syscall.EINTR) {
			continue
		}
		if n <= 0 {
			break
		}
		total, s.count = total+n, s.count+int64(n)
		if _, err := s.to.Write(buffer[:n]); err != nil {
			return false, err
		}
	}
	return total >= s.size/4, nil
}

func (s *stream) close() {
	_ = syscall.Close(s.readEnd)
	_ = syscall.Close(s.writeEnd)
}
