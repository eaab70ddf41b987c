// Package runlog holds what one run of a command printed and how it ended.
//
// A stored log is a zstd stream of plain text, which zstdcat shows:
//
//	solverfarm log 1
//	0.002 0.001 out reading 150 variables
//	0.412 0.409 err warning: \x1b[1mno\x1b[0m proof file
//	file "solution.txt"
//	0.530 0.526 file 1 -2 3 0
//	end {"exit_code":10,"cpu_nanos":526104000,...}
//
// A line starts with the wall and CPU seconds by which it had been printed. Backslashes are doubled,
// bytes that are not printable text are written as \xNN, and a single backslash at the end says that
// no line feed followed. So the output can be restored to the byte.
package runlog

import (
	"bytes"
	"iter"
	"time"
)

// Log is one run's output and ending.
type Log struct {
	Stdout, Stderr Output
	// Files are those of the command's outputs that it wrote.
	Files  []File
	Ending Ending
}

// File is an output file, named relative to the run's working folder.
type File struct {
	Name string
	Output
}

// Output is the text of one stream or file.
type Output struct {
	Text []byte
	// Marks say when the text was printed. They are in order, and the last one ends where Text does.
	Marks []Mark
	// Gap is the part that a partial log leaves out.
	Gap Gap
}

// Gap says that Size bytes are missing before Text[At]. The zero value is no gap.
type Gap struct{ At, Size int }

// Mark says that Text[:End] had been printed by a time.
type Mark struct {
	End int
	Time
}

// Time counts from the start of the run. A stored log keeps whole milliseconds.
type Time struct{ Wall, CPU time.Duration }

// Line is a part of an Output that ends in a line feed, in the carriage return with which progress
// displays overwrite a line, or where the output or a gap does.
type Line struct {
	// Text includes the line's end.
	Text []byte
	// Start is its position in the Output's Text.
	Start int
	Time
}

// Mark records that the first end bytes had been printed by now.
func (o *Output) Mark(end int, now Time) {
	now = Time{now.Wall.Truncate(time.Millisecond), now.CPU.Truncate(time.Millisecond)}
	var last Mark
	if len(o.Marks) > 0 {
		last = o.Marks[len(o.Marks)-1]
	}
	switch {
	case end <= last.End:
	case last.End > 0 && last.Time == now:
		o.Marks[len(o.Marks)-1].End = end
	default:
		o.Marks = append(o.Marks, Mark{end, now})
	}
}

// Tighten lowers each mark's CPU time, which is an upper bound, to that of the later marks and of the run's end.
func (o *Output) Tighten(end time.Duration) {
	bound := end.Truncate(time.Millisecond)
	for i := len(o.Marks) - 1; i >= 0; i-- {
		bound = min(bound, o.Marks[i].CPU)
		o.Marks[i].CPU = bound
	}
}

// Lines yields the lines in order, each with the time of its last byte.
func (o *Output) Lines() iter.Seq[Line] {
	return func(yield func(Line) bool) {
		for c := newCursor(o); !c.done(); c.advance() {
			if !yield(c.line) {
				return
			}
		}
	}
}

// cursor walks through the lines of an Output.
type cursor struct {
	output *Output
	line   Line
	mark   int
	// feedEnd is the end of the next line feed. It is kept so that a long progress display is searched once.
	feedEnd int
}

func newCursor(output *Output) *cursor {
	c := &cursor{output: output}
	c.advance()
	return c
}

func (c *cursor) done() bool { return len(c.line.Text) == 0 }

func (c *cursor) advance() {
	o := c.output
	start := c.line.Start + len(c.line.Text)
	if c.feedEnd <= start {
		c.feedEnd = len(o.Text)
		if start < o.Gap.At {
			c.feedEnd = o.Gap.At
		}
		if at := bytes.IndexByte(o.Text[start:c.feedEnd], '\n'); at >= 0 {
			c.feedEnd = start + at + 1
		}
	}
	text := o.Text[start:c.feedEnd]
	if at := bytes.IndexByte(text, '\r'); at >= 0 && string(text[at:min(at+2, len(text))]) != "\r\n" {
		text = text[:at+1]
	}
	for c.mark < len(o.Marks)-1 && o.Marks[c.mark].End < start+len(text) {
		c.mark++
	}
	c.line = Line{Text: text, Start: start}
	if len(o.Marks) > 0 {
		c.line.Time = o.Marks[c.mark].Time
	}
}

// Outputs returns both streams, and then the files.
func (l *Log) Outputs() []*Output {
	outputs := []*Output{&l.Stdout, &l.Stderr}
	for i := range l.Files {
		outputs = append(outputs, &l.Files[i].Output)
	}
	return outputs
}

// Partial reports whether some of the output was left out.
func (l *Log) Partial() bool {
	for _, output := range l.Outputs() {
		if output.Gap.Size > 0 {
			return true
		}
	}
	return false
}
