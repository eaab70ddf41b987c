package runlog

import "bytes"

const (
	// MaxBytes bounds the output, files included, that a stored log holds in full.
	MaxBytes = 16 << 20
	// MaxLines bounds its lines.
	MaxLines = 1_000_000
	// keptBytes is how much a larger log keeps of each end of each stream and file. It cannot be
	// read again anyway, so it only has to show a person what happened.
	keptBytes = 256 << 10
)

// Shortened returns the log itself if it is within the limits, and otherwise a partial one.
func (l *Log) Shortened() *Log {
	if l.fits() {
		return l
	}
	kept := min(keptBytes, MaxBytes/2/len(l.Outputs()))
	short := &Log{Stdout: l.Stdout.ends(kept), Stderr: l.Stderr.ends(kept), Ending: l.Ending}
	for _, file := range l.Files {
		short.Files = append(short.Files, File{file.Name, file.ends(kept)})
	}
	return short
}

func (l *Log) fits() bool {
	size, lines := 0, 0
	for _, output := range l.Outputs() {
		size += len(output.Text)
		if size > MaxBytes {
			return false
		}
		lines += max(bytes.Count(output.Text, []byte{'\n'}), bytes.Count(output.Text, []byte{'\r'}))
	}
	return lines <= MaxLines
}

// ends keeps up to size bytes at each end, in whole lines where there are any.
func (o *Output) ends(size int) Output {
	if len(o.Text) <= 2*size {
		return *o
	}
	head, tail := o.Text[:size], o.Text[len(o.Text)-size:]
	if at := bytes.LastIndexByte(head, '\n'); at >= 0 {
		head = head[:at+1]
	}
	if at := bytes.IndexByte(tail[:size-1], '\n'); at >= 0 {
		tail = tail[at+1:]
	}
	gap := Gap{At: len(head), Size: len(o.Text) - len(head) - len(tail)}
	short := Output{Text: append(bytes.Clone(head), tail...), Gap: gap}
	for _, mark := range o.Marks {
		short.Mark(max(min(mark.End, gap.At), mark.End-gap.Size), mark.Time)
	}
	return short
}
