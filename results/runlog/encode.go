package runlog

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/klauspost/compress/zstd"
)

const (
	header = "solverfarm log 1"
	// window is small, because a command's peak memory starts from that of the process which stores its log.
	window = 256 << 10
)

// The words that say where a line was printed.
const (
	stdoutWord = "out"
	stderrWord = "err"
	fileWord   = "file"
)

// encoder is kept between logs, since making one takes longer than a short run.
type encoder struct {
	compressor *zstd.Encoder
	text       *bufio.Writer
}

var encoders = sync.Pool{New: func() any {
	// It fails only for invalid options.
	compressor, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
		zstd.WithWindowSize(window), zstd.WithLowerEncoderMem(true))
	return &encoder{compressor, bufio.NewWriter(compressor)}
}}

// Encode returns the log as it is stored. Only a log that was [Log.Shortened] is sure to decode.
func (l *Log) Encode() []byte {
	e := encoders.Get().(*encoder)
	defer encoders.Put(e)
	var stored bytes.Buffer
	e.compressor.Reset(&stored)
	// Writing to memory cannot fail, and nor can encoding an Ending.
	fmt.Fprintln(e.text, header)
	l.walk(&storedForm{to: e.text})
	ending, _ := json.Marshal(l.Ending)
	fmt.Fprintf(e.text, "end %s\n", ending)
	_ = e.text.Flush()
	_ = e.compressor.Close()
	return stored.Bytes()
}

// visitor is given the parts of a log in the order in which they are stored and shown.
type visitor interface {
	line(source string, line Line)
	gap(source string, size int)
	file(name string)
}

// walk visits both streams in order of time, and then each file.
func (l *Log) walk(v visitor) {
	out, errs := newCursor(&l.Stdout), newCursor(&l.Stderr)
	for !out.done() || !errs.done() {
		if errs.done() || !out.done() && out.line.Wall <= errs.line.Wall {
			out.visit(stdoutWord, v)
		} else {
			errs.visit(stderrWord, v)
		}
	}
	for _, file := range l.Files {
		v.file(file.Name)
		for c := newCursor(&file.Output); !c.done(); {
			c.visit(fileWord, v)
		}
	}
}

func (c *cursor) visit(source string, v visitor) {
	if gap := c.output.Gap; gap.Size > 0 && gap.At == c.line.Start {
		v.gap(source, gap.Size)
	}
	v.line(source, c.line)
	c.advance()
}

// storedForm writes the text that the package comment shows.
type storedForm struct {
	to *bufio.Writer
	// stamp spells time, which many lines share.
	time  Time
	stamp string
}

func (s *storedForm) line(source string, line Line) {
	if s.stamp == "" || line.Time != s.time {
		s.time = line.Time
		s.stamp = fmt.Sprintf("%.3f %.3f ", line.Wall.Seconds(), line.CPU.Seconds())
	}
	text, ended := bytes.CutSuffix(line.Text, []byte{'\n'})
	stored := append(s.to.AvailableBuffer(), s.stamp...)
	stored = append(append(stored, source...), ' ')
	stored = appendEscaped(stored, text)
	if !ended {
		stored = append(stored, '\\')
	}
	_, _ = s.to.Write(append(stored, '\n'))
}

func (s *storedForm) gap(source string, size int) { fmt.Fprintf(s.to, "gap %s %d\n", source, size) }

func (s *storedForm) file(name string) { fmt.Fprintf(s.to, "file %s\n", strconv.Quote(name)) }

func appendEscaped(to, text []byte) []byte {
	const digits = "0123456789abcdef"
	for len(text) > 0 {
		char, size := utf8.DecodeRune(text)
		switch {
		case char == '\\':
			to = append(to, `\\`...)
		case ' ' <= char && char <= '~' || char == '\t':
			to = append(to, text[0])
		case char != utf8.RuneError && unicode.IsGraphic(char):
			to = append(to, text[:size]...)
		default:
			to = append(to, '\\', 'x', digits[text[0]>>4], digits[text[0]&15])
			size = 1
		}
		text = text[size:]
	}
	return to
}
