package runlog

import (
	"bytes"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/klauspost/compress/zstd"
	"pgregory.net/rapid"

	"github.com/solverfarm/solverfarm/internal/testenv"
)

// printed is an output whose pieces came 10 ms apart, from a first time on.
func printed(first time.Duration, pieces ...string) Output {
	var o Output
	for i, piece := range pieces {
		o.Text = append(o.Text, piece...)
		wall := first + time.Duration(i)*10*time.Millisecond
		o.Mark(len(o.Text), Time{Wall: wall, CPU: wall / 2})
	}
	return o
}

func unpack(stored []byte) string {
	reader := testenv.Sure(zstd.NewReader(nil))
	defer reader.Close()
	return string(testenv.Sure(reader.DecodeAll(stored, nil)))
}

func pack(text string) []byte { return testenv.Sure(zstd.NewWriter(nil)).EncodeAll([]byte(text), nil) }

func rendered(l *Log) string {
	var text strings.Builder
	_ = l.Render(&text)
	return text.String()
}

func isText(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(char rune) bool {
		return char != '\n' && char != '\t' && !unicode.IsGraphic(char)
	})
}

var example = &Log{
	Stdout: printed(0, "one\r\ntw", "o \\ é\n", "50%\r100%"),
	Stderr: printed(4*time.Millisecond, "\x1b[1mbold\x1b[0m \x1b]0;title\a\xff\n"),
	Files:  []File{{"a b.txt", printed(time.Second, "1 0\n")}},
	Ending: Ending{ExitCode: 10, CPU: time.Second, Wall: 2 * time.Second},
}

func TestStoredAndShownForms(t *testing.T) {
	const stored = `solverfarm log 1
0.000 0.000 out one\x0d
0.004 0.002 err \x1b[1mbold\x1b[0m \x1b]0;title\x07\xff
0.010 0.005 out two \\ é
0.020 0.010 out 50%\x0d\
0.020 0.010 out 100%\
file "a b.txt"
1.000 0.500 file 1 0
end {"exit_code":10,"cpu_nanos":1000000000,"wall_nanos":2000000000,"limits":{}}
`
	if got := unpack(example.Encode()); got != stored {
		t.Errorf("it is stored as\n%s", got)
	}
	const shown = `   0.000 out  one
   0.004 err  bold �]0;title��
   0.010 out  two \ é
   0.020 out  50%
   0.020 out  100%
--- the file a b.txt
1 0
--- exited with code 10 (CPU time 1.000 s, wall time 2.000 s)
`
	if got := rendered(example); got != shown {
		t.Errorf("it is shown as\n%s", got)
	}
}

func TestAnyOutputIsRestored(t *testing.T) {
	piece := rapid.OneOf(rapid.SampledFrom([]string{"\n", "\r", "\r\n", `\`, `\x41`, "\xff", "\xc3", "\ufffd", "end {}"}), rapid.String())
	output := rapid.Map(rapid.SliceOf(piece), func(pieces []string) Output { return printed(0, pieces...) })
	rapid.Check(t, func(t *rapid.T) {
		log := &Log{Stdout: output.Draw(t, "out"), Stderr: output.Draw(t, "err"), Files: []File{{piece.Draw(t, "name"), output.Draw(t, "file")}}}
		stored := log.Encode()
		again, err := Decode(stored)
		if err != nil {
			t.Fatal(err)
		}
		for i, want := range log.Outputs() {
			if got := slices.Collect(again.Outputs()[i].Lines()); !reflect.DeepEqual(got, slices.Collect(want.Lines())) {
				t.Fatalf("output %d has the lines %v", i, got)
			}
		}
		if again.Files[0].Name != log.Files[0].Name || !isText(unpack(stored)) || !isText(rendered(again)) {
			t.Fatalf("it is stored as %q and shown as %q", unpack(stored), rendered(again))
		}
	})
}

func TestLargeLogsKeepHeadAndTail(t *testing.T) {
	if example.Shortened().Partial() {
		t.Error("a small log is partial")
	}
	for name, middle := range map[string]string{"bytes": strings.Repeat("x", MaxBytes), "lines": strings.Repeat("\n", MaxLines)} {
		whole := &Log{Stdout: printed(0, "first\n", middle, "\nlast\n"), Stderr: printed(0, "warning\n")}
		log := testenv.Sure(Decode(whole.Shortened().Encode()))
		out := log.Stdout
		if !log.Partial() || len(out.Text) > 2*keptBytes || len(out.Text)+out.Gap.Size != len(whole.Stdout.Text) {
			t.Errorf("too many %s: %d bytes are kept, with the gap %v", name, len(out.Text), out.Gap)
		}
		for _, want := range []string{"0.000 out  first\n", "0.020 out  last\n", "err  warning\n", "B left out\n"} {
			if !strings.Contains(rendered(log), want) {
				t.Errorf("too many %s: %q is missing", name, want)
			}
		}
	}
}

func TestDamageIsRefused(t *testing.T) {
	whole := example.Encode()
	for want, stored := range map[string][]byte{
		"unexpected EOF":    whole[:len(whole)-5],
		"line 1":            pack("hello\n"),
		"line 2":            pack(header + "\n0.0 0.0 file x\nend {}\n"),
		"how the run ended": pack(header + "\n"),
		"larger than any":   pack(header + "\n" + strings.Repeat("0 0 out "+strings.Repeat("x", 1<<20)+"\n", 17) + "end {}\n"),
	} {
		_, err := Decode(stored)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(unpack(example.Encode()))
	f.Add(header + "\n0 0 out a\ngap out 5\n1 1 out b\nend {}\n")
	compressor := testenv.Sure(zstd.NewWriter(nil))
	f.Fuzz(func(t *testing.T, text string) {
		log, err := Decode(compressor.EncodeAll([]byte(text), nil))
		if err != nil {
			return
		}
		if !isText(rendered(log)) {
			t.Errorf("it is shown as %q", rendered(log))
		}
		again, err := Decode(log.Encode())
		if err != nil || !bytes.Equal(again.Stdout.Text, log.Stdout.Text) {
			t.Errorf("stored again, it gives %v", err)
		}
	})
}
