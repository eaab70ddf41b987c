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
	// largePipe is the most that a pipe can be enlarged to. One drain reads no more, so that a flood does not hold up a look.
	largePipe = 1 << 20
)

// stream carries a program's output to a writer. It bypasses os.File, whose poller would wake
// this process, on the program's core, at every write. The write end stays open for the same reason.
type stream struct {
	readEnd, writeEnd int
	size              int
	to                io.Writer
	count             int
}

func openStream(to io.Writer, terminal bool) (stream, error) {
	s, open := stream{to: to, size: pipeSize}, openPipe
	if terminal {
		s.size, open = terminalSize, openTerminal
	}
	var err error
	s.readEnd, s.writeEnd, err = open()
	if err != nil {
		return s, fmt.Errorf("opening a pipe or terminal for a command's output: %w", err)
	}
	return s, nil
}

// enlarge lets the program print for longer without being interrupted. Not every pipe starts so, since
// a user's pipes together may hold only some megabytes.
func (s *stream) enlarge() {
	if s.size == pipeSize && resizePipe(s.readEnd, largePipe) == nil {
		s.size = largePipe
	}
}

// drain passes on what is waiting, and reports whether the writer is close to being held up.
func (s *stream) drain(buffer []byte) (filling bool, err error) {
	total := 0
	for total <= largePipe {
		n, err := syscall.Read(s.readEnd, buffer)
		if errors.Is(err, syscall.EINTR) {
			continue
		}
		if n <= 0 {
			break
		}
		written, err := s.to.Write(buffer[:n])
		total, s.count = total+written, s.count+written
		if err != nil {
			return false, err
		}
	}
	filling = total >= s.size/2
	if filling {
		s.enlarge()
	}
	return filling, nil
}

func (s *stream) close() {
	_ = syscall.Close(s.readEnd)
	_ = syscall.Close(s.writeEnd)
}
