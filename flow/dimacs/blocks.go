package dimacs

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"

	"github.com/solverfarm/solverfarm/flow/internal/parallel"
)

const (
	// maxLine is the longest line, comments included.
	maxLine = 1 << 20
	// firstBuffer is small, since most files are. Later blocks suit the L2 cache.
	firstBuffer = 64 << 10
	blockSize   = 256 << 10
	// padding follows a block, so that a parser can load eight bytes at a time.
	padding = 16
)

var errLongLine = fmt.Errorf("the line is longer than %d bytes", maxLine)

// splitter cuts a stream into blocks of whole lines.
type splitter struct {
	source io.Reader
	// partial is the start of the line that follows the last block.
	partial []byte
	// end is why the source gives no more: io.EOF, or a failure.
	end error
	// offset counts the bytes of the blocks so far.
	offset int64
}

// next returns a block of about that size, in buffer's memory if there is room. It ends in a line break.
func (s *splitter) next(buffer []byte, size int) ([]byte, error) {
	text := buffer[:0]
	text = append(text, s.partial...)
	s.partial = s.partial[:0]
	for s.end == nil {
		text = s.readMore(text, size)
		if len(text) > maxLine && !bytes.ContainsAny(text[:maxLine+1], "\r\n") {
			s.end = errLongLine
			break
		}
		if errors.Is(s.end, io.EOF) {
			break
		}
		// A final \r may be half of a \r\n.
		whole := 1 + bytes.LastIndexAny(bytes.TrimSuffix(text, []byte{'\r'}), "\r\n")
		if whole > 0 {
			s.partial = append(s.partial, text[whole:]...)
			s.offset += int64(whole)
			return text[:whole], nil
		}
	}
	if len(text) == 0 || !errors.Is(s.end, io.EOF) {
		return nil, s.end
	}
	s.offset += int64(len(text))
	if !isBreak(text[len(text)-1]) {
		text = append(text, '\n')
	}
	return text, nil
}

// readMore appends size bytes, or all that are left. Unlike io.ReadFull, it does not confuse the
// stream's end with that of a truncated archive.
func (s *splitter) readMore(text []byte, size int) []byte {
	text = slices.Grow(text, size+1+padding)
	for full := len(text) + size; len(text) < full && s.end == nil; {
		var count int
		count, s.end = s.source.Read(text[len(text):full])
		text = text[:len(text)+count]
	}
	return text
}

// block is some lines, of which those before the index plain have been turned into rows.
type block struct {
	text    []byte
	rows    []int64
	plain   int
	err     error
	parsing sync.WaitGroup
}

// readAhead has other cores parse the coming blocks while the caller takes in the present one.
type readAhead struct {
	splitter *splitter
	width    int
	ring     []block
	// taken and started count blocks.
	taken, started int
}

func newReadAhead(s *splitter, width int) *readAhead {
	helpers := min(runtime.GOMAXPROCS(0), parallel.MostParts) - 1
	return &readAhead{splitter: s, width: width, ring: make([]block, 1+3*helpers)}
}

// next returns the next block, which is valid until the following call. If alone, it reads no further.
func (a *readAhead) next(alone bool) *block {
	ahead := len(a.ring)
	if alone {
		ahead = 1
	}
	for ; a.started < a.taken+ahead; a.started++ {
		a.start(&a.ring[a.started%len(a.ring)])
	}
	b := &a.ring[a.taken%len(a.ring)]
	a.taken++
	b.parsing.Wait()
	return b
}

func (a *readAhead) start(b *block) {
	b.text, b.err = a.splitter.next(b.text, blockSize)
	if b.err != nil {
		return
	}
	parse := func() { b.rows, b.plain = plainRows(b.text, a.width, b.rows[:0]) }
	if len(a.ring) == 1 {
		parse()
	} else {
		b.parsing.Go(parse)
	}
}
