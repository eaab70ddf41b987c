package dimacs

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"github.com/solverfarm/solverfarm/flow"
)

const cleanMaxFlow = "c sample\np max 3 3\nn 1 s\nn 3 t\na 1 2 12345678901\na 2 3 7\na 2 3 0\n"

func cleanNetwork() *flow.Network {
	return &flow.Network{Nodes: 3, Sink: 2, Arcs: []flow.Arc{
		{Tail: 0, Head: 1, Capacity: 12345678901}, {Tail: 1, Head: 2, Capacity: 7}, {Tail: 1, Head: 2},
	}}
}

func parseMaxFlow(input io.Reader) (*flow.Network, error) {
	r, err := Unpack(input, "input", "")
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return r.MaxFlow()
}

func TestMaxFlowFilesAsPeopleSaveThem(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(cleanMaxFlow)
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanMaxFlow) }
	for name, text := range map[string]string{
		"clean":            cleanMaxFlow,
		"CRLF":             with("\n", "\r\n"),
		"CR":               with("\n", "\r"),
		"byte-order mark":  "\ufeff" + cleanMaxFlow,
		"UTF-16":           utf16,
		"tabs":             with(" ", "\t"),
		"padding":          with(" ", "     ", "\n", " \n  "),
		"capitals":         strings.ToUpper(cleanMaxFlow),
		"empty lines":      with("\n", "\n\n \r\n"),
		"no final newline": strings.TrimSpace(cleanMaxFlow),
		"comments":         with("\n", "\nc\nc---\nc caf\xe9\n"),
		"long comment":     with("sample", strings.Repeat("x", 3*firstBuffer)),
		"signs and zeros":  with(" 7", " +7", " 0", " 000000000000000000000"),
		"floats":           with(" 7", " 7.000", " 12345678901", " 1.2345678901e+10", " 0", " -0.0", "a 1", "a 1.0"),
		"uncounted zeros":  with("3 3", "3 2", "3 0", "3 0 0"),
		"terminals last":   with("n 1 s\nn 3 t\n", "") + "n 3 t\nn 1 s\n",
	} {
		for _, input := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
			net, err := parseMaxFlow(input)
			if err != nil || !reflect.DeepEqual(net, cleanNetwork()) {
				t.Errorf("%s: %+v, %v", name, net, err)
			}
		}
	}
}

func TestMaxFlowErrorsNameLineAndCause(t *testing.T) {
	const top = "p max 3 2\nn 1 s\nn 3 t\n"
	for _, c := range [][2]string{
		{"", "input: no problem line"},
		{"a 1 2 3\n", ":1: an 'a' line comes before the problem line"},
		{"tail,head\n", `:1: a line starts with "tail,head"`},
		{"p min 3 0\n", `:1: the problem is "min"`},
		{"p max 3\n", ":1: the problem line needs three fields (problem, node count, arc count), and this has two"},
		{"p max 3 4000000000\n", ":1: arc count 4000000000 is outside"},
		{"p max 900000000 1\n", ":1: the header claims 900000000 nodes"},
		{top + "p max 3 2\n", ":4: a second problem line"},
		{top + "n 2 s\n", ":4: a second source"},
		{"p max 3 0\nn 1 s\nn 1 t\n", ":3: node 1 is both"},
		{"p max 3 0\nn 1 5\n", `:2: node 1 is marked "5"`},
		{"p max 3 0\nn 1 s\n", "no sink"},
		{top + "a 1 2 3\n", ":4: the input ends after 1 of the 2 arcs"},
		{top + "a 1 2 3\na 1 2", ":5: an arc needs three fields (tail, head, capacity), and this has two"},
		{top + "a 1 2 3\r\n\r\na 1 2 3\r\na 1 2 3\r\n", ":7: more arcs than the 2"},
		{top + "a 0 2 3\n", ":4: tail 0 is outside 1..3: the nodes count from 1, since line 3 has a node 3"},
		{top + "a 1 4 3\n", ":4: head 4 is outside 1..3"},
		{top + "a 1 4294967298 3\n", ":4: head 4294967298 is outside"},
		{top + "a 1 2 -3\n", ":4: capacity -3 is negative"},
		{top + "a 1.5 2 3\n", ":4: tail 1.5 is not a whole number"},
		{top + "a 1 2 1e-19\n", `:4: capacity "1e-19" has more than 18 decimals`},
		{top + "a 1 2 1e999999999\n", `:4: capacity "1e999999999" does not fit`},
		{top + "a 1 2 nan\n", `:4: capacity "nan" is not a number`},
		{top + "a 1 2 1e18\na 2 3 0.5\n", ":5: capacity 0.5 has 1 decimals, with which the earlier 1000000000000000000 could overflow"},
		{"p max 3 3\nn 1 s\nn 3 t\na 1 2 9e17\na 1 2 9e17\na 2 3 0.5\n", ":6: the capacities out of the source"},
		{top + "a 1 2 0\na 1 2 0\na 1 2 3\n", "more arcs than the 2"},
		{top + "a 1 2 1,000\n", `:4: capacity "1,000" is not a number`},
		{top + "a 1 2 0 9 4\n", ":4: an arc needs three fields (tail, head, capacity), and this has five"},
		{top + "a 1 2 9223372036854775808\n", `:4: capacity "9223372036854775808" does not fit`},
		{top + "a 1 2 9223372036854775807\na 1 2 1\n", ":5: the capacities out of the source"},
		{"p max 3 2\na 2 3 9223372036854775807\na 2 3 1\nn 3 t\n", ":4: the capacities out of the source, or into the sink"},
		{top + "c" + strings.Repeat("x", 2*maxLine), ":4: the line is longer"},
	} {
		_, err := parseMaxFlow(strings.NewReader(c[0]))
		if _, ok := errors.AsType[*Error](err); !ok || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%.60q: got %v, want %s", c[0], err, c[1])
		}
	}
}

func TestFalseHeaderCostsLittleMemory(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := parseMaxFlow(strings.NewReader("p max 9000000 20000000\nn 1 s\nn 2 t\na 1 2 3\n"))
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; err == nil || used > 2<<20 {
		t.Errorf("%d bytes allocated: %v", used, err)
	}
}

// The text is longer than the buffer, and has numbers of every length.
func TestMaxFlowRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	net := &flow.Network{Nodes: 1 << 24, Source: 1, Sink: 0}
	for range 100_000 {
		node := func() int32 { return 2 + random.Int32N(1<<24-2)>>random.IntN(24) }
		net.Arcs = append(net.Arcs, flow.Arc{Tail: node(), Head: node(), Capacity: random.Int64N(math.MaxInt64) >> random.IntN(64)})
	}
	var text bytes.Buffer
	err := WriteMaxFlow(&text, net, "two\np max 1 1")
	if err != nil {
		t.Fatal(err)
	}
	crlf := strings.ReplaceAll(text.String(), "\n", "\r\n")
	for _, input := range []io.Reader{&text, strings.NewReader(crlf)} {
		read, err := parseMaxFlow(input)
		if err != nil || !reflect.DeepEqual(read, net) {
			t.Errorf("the network has changed: %v", err)
		}
	}
	_, err = parseMaxFlow(strings.NewReader(crlf + "x"))
	if want := fmt.Sprintf(":%d:", len(net.Arcs)+6); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want line %s", err, want)
	}
}

// Whatever is accepted, in any of the formats, is valid and survives being written and read again.
// Run it with -fuzzminimizetime 0, or it spends its time on shrinking the archive.
func FuzzMaxFlow(f *testing.F) {
	f.Add([]byte(cleanMaxFlow))
	f.Add([]byte("p max 2 1\r\nn 2 s\rn 1 T\n\ta 2 1 +9223372036854775807"))
	f.Add([]byte("p max 3 2\nn 0 s\nn 2 t\na 0 1 2.5e-1\na 1 1 0 0\na 1 2 1e3\n"))
	f.Add(sampleBBK[int32](5, false, 4))
	f.Add(sampleBBK[float64](9, true, 4))
	f.Add(sampleTar("a.max", cleanMaxFlow))
	f.Fuzz(func(t *testing.T, input []byte) {
		net, err := parseMaxFlow(bytes.NewReader(input))
		if _, ok := errors.AsType[*Error](err); ok {
			return
		} else if err != nil {
			t.Fatalf("an error of another type: %v", err)
		}
		var text bytes.Buffer
		err = errors.Join(net.Validate(), WriteMaxFlow(&text, net, ""))
		if err != nil {
			t.Fatal(err)
		}
		net.Notation.FromZero, net.Notation.Shift = false, 0
		again, err := parseMaxFlow(&text)
		if err != nil || !reflect.DeepEqual(again, net) {
			t.Fatalf("%+v became %+v: %v", net, again, err)
		}
	})
}
