package runlog

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/klauspost/compress/zstd"
)

const (
	// longestLine leaves room for a log that is one line with every byte escaped.
	longestLine = 4*MaxBytes + 1024
	// MaxFiles bounds the files in a log.
	MaxFiles = 100
	// mostStoredLines allows for two kinds of line end, and for the lines that are not output.
	mostStoredLines = 2*MaxLines + MaxBytes
)

var (
	errMalformed = errors.New("it is not a line of a log")
	errTooLarge  = errors.New("the log is larger than any that solverfarm stores")
)

// Decode reads a stored log.
func Decode(stored []byte) (*Log, error) {
	text, err := zstd.NewReader(bytes.NewReader(stored), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(MaxBytes))
	if err != nil {
		return nil, err
	}
	defer text.Close()
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, longestLine)
	d := &decoder{}
	for number := 1; lines.Scan(); number++ {
		err := d.take(number, lines.Bytes())
		if err != nil {
			return nil, fmt.Errorf("the log is damaged at line %d: %w", number, cmp.Or(lines.Err(), err))
		}
	}
	if lines.Err() != nil {
		return nil, fmt.Errorf("the log is damaged: %w", lines.Err())
	}
	if !d.ended {
		return nil, errors.New("the log is damaged: it does not say how the run ended")
	}
	return &d.log, nil
}

type decoder struct {
	log   Log
	size  int
	ended bool
}

func (d *decoder) take(number int, line []byte) error {
	word, rest := cutWord(line)
	switch {
	case number == 1 && string(line) == header:
		return nil
	case number == 1 || d.ended:
		return errMalformed
	case number > mostStoredLines || d.size > MaxBytes || len(d.log.Files) > MaxFiles:
		return errTooLarge
	case word == "end":
		d.ended = true
		return json.Unmarshal(rest, &d.log.Ending)
	case word == fileWord:
		name, err := strconv.Unquote(string(rest))
		d.log.Files = append(d.log.Files, File{Name: name})
		return err
	case word == "gap":
		return d.takeGap(rest)
	}
	return d.takeOutput(line)
}

func (d *decoder) takeGap(line []byte) error {
	source, rest := cutWord(line)
	output := d.output(source)
	size, err := strconv.Atoi(string(rest))
	if output == nil || err != nil || size <= 0 {
		return errMalformed
	}
	output.Gap = Gap{At: len(output.Text), Size: size}
	return nil
}

func (d *decoder) takeOutput(line []byte) error {
	wallText, line := cutWord(line)
	cpuText, line := cutWord(line)
	source, line := cutWord(line)
	wall, wallErr := time.ParseDuration(wallText + "s")
	cpu, cpuErr := time.ParseDuration(cpuText + "s")
	output := d.output(source)
	if output == nil || wallErr != nil || cpuErr != nil {
		return errMalformed
	}
	text, err := appendUnescaped(output.Text, line)
	if err != nil {
		return err
	}
	d.size += len(text) - len(output.Text)
	output.Text = text
	output.Mark(len(text), Time{wall, cpu})
	return nil
}

// output returns nil for an unknown source.
func (d *decoder) output(source string) *Output {
	switch {
	case source == stdoutWord:
		return &d.log.Stdout
	case source == stderrWord:
		return &d.log.Stderr
	case source == fileWord && len(d.log.Files) > 0:
		return &d.log.Files[len(d.log.Files)-1].Output
	}
	return nil
}

func cutWord(line []byte) (word string, rest []byte) {
	first, rest, _ := bytes.Cut(line, []byte{' '})
	return string(first), rest
}

// appendUnescaped restores a line, with its line feed if it had one.
func appendUnescaped(to, text []byte) ([]byte, error) {
	for {
		plain, rest, escaped := bytes.Cut(text, []byte{'\\'})
		to = append(to, plain...)
		switch {
		case !escaped:
			return append(to, '\n'), nil
		case len(rest) == 0:
			return to, nil
		case rest[0] == '\\':
			to, text = append(to, '\\'), rest[1:]
		case rest[0] == 'x' && len(rest) >= 3:
			var err error
			to, err = hex.AppendDecode(to, rest[1:3])
			if err != nil {
				return nil, err
			}
			text = rest[3:]
		default:
			return nil, errMalformed
		}
	}
}
