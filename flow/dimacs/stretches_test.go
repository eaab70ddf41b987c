package dimacs

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/flow"
)

// The scanner alone reads a stream, so it says what the shortcut through a file must give.
func TestFilesReadAsStreamsDo(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	const nodes, arcs = 123456, 60000
	random := rand.New(rand.NewPCG(1, 2))
	clean := make([]string, arcs)
	for i := range clean {
		clean[i] = fmt.Sprintf("a %d %d %d", 3+random.IntN(nodes-3)>>random.IntN(16), 3+random.IntN(nodes-3), random.Int64N(1e13)>>random.IntN(44))
	}
	for round, odd := range [][]string{
		{}, {"c a comment"}, {""}, slices.Repeat([]string{"c"}, 3*mostShortcuts), {"c " + strings.Repeat("x", 2*blockSize)},
		{"a 1 2 0"}, {"a 3 4 0 0"}, {"a\t3  4 5"}, {"a 3 4 5 "}, {"A 3 4 5"}, {"a 3 4 5\ra 4 5 6"}, {"a 3 4 0.25"}, {"a 3 4 1e3"},
		{"a 000000003 4 5"}, {"a 3 4 1234567890123456"}, {"a 3 4 12345678901234567"}, {"a 123455 123455 1234567890123456"},
		{"a 0 4 5"}, {"a 3 123456 5"}, {"a 3 123456 5", "a 0 4 5"}, {"a 0 4 5", "a 3 123456 5"}, {"a 3 123457 5"}, {"a 4294967299 4 5"},
		{"a 3 4 -5"}, {"a -3 4 5"}, {"a 3 4"}, {"a 3 4 5 6"}, {"a 3 4 5x"}, {"n 5 s"}, {"a 3 4 5\na 3 4 5"},
		slices.Repeat([]string{"a 1 4 9999999999999999"}, 1000),
	} {
		path, text := writeMixture(t, round, "p max 123456 %d\nn 1 s\nn 2 t\n", clean, odd)
		got, gotErr := ReadMaxFlow(path)
		want, wantErr := NewReader(strings.NewReader(text), path).MaxFlow()
		if fmt.Sprint(gotErr) != fmt.Sprint(wantErr) || !reflect.DeepEqual(got, want) {
			t.Errorf("%.40q: the file gives another network than the stream, or %v for %v", odd[:min(len(odd), 2)], gotErr, wantErr)
		}
	}
}

func TestMinCostFilesReadAsStreamsDo(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	random := rand.New(rand.NewPCG(1, 2))
	var flows, assignments []string
	var nodeLines strings.Builder
	for range 60000 {
		tail, head, cost := 1+random.IntN(50000), 50001+random.IntN(49999), random.IntN(1e6)>>random.IntN(20)-1000
		flows = append(flows, fmt.Sprintf("a %d %d %d %d %d", tail, head, random.IntN(9)/8, 1+random.IntN(1e5)>>random.IntN(17), cost))
		assignments = append(assignments, fmt.Sprintf("a %d %d %d", tail, head, cost))
	}
	for node := range 50000 {
		fmt.Fprintln(&nodeLines, "n", node+1)
	}
	for round, odd := range [][]string{
		{}, {"c a comment"}, {strings.Repeat("c", maxLine)}, {strings.Repeat("c", maxLine+1)}, {strings.Repeat("c", maxLine+blockSize/2)}, {"n 7 5"},
		{"a 3 4 0 -1 5"}, {"a 3 4 2 -1 5"}, {"a 3 4 -2 -1 5"}, {"a 3 4 -5 -2 1"}, {"a 3 4 -5 2 1"},
		{"a 3 4 0 inf 5"}, {"a 3 4 6 5 1"}, {"a 3 4 0 2.5 1"}, {"a 3 4 0 2 0.5"}, {"a 3 4 0 2 -9999999999999999"}, {"a 3 4 0 9999999999999999 2"},
		{"a 0 4 0 1 1"}, {"a 3 100000 0 1 1", "a 0 4 0 1 1"}, {"a 0 4 0 1 1", "a 3 100000 0 1 1"}, {"a 3 100001 0 1 1"},
		{"a 4294967299 4 0 1 1"}, {"a -3 4 0 1 1"}, {"a 3 4 0 1"}, {"a 3 4 0 1 1\na 3 4 0 1 1"}, {"a 3 100000 7"}, {"a 3 4 7"},
	} {
		for header, clean := range map[string][]string{"p min 100000 %d\nn 1 4\n": flows, "p asn 100000 %d\n" + nodeLines.String(): assignments} {
			path, text := writeMixture(t, round, header, clean, odd)
			got, gotErr := ReadMinCost(path)
			want, wantErr := NewReader(strings.NewReader(text), path).MinCost()
			if fmt.Sprint(gotErr) != fmt.Sprint(wantErr) || !reflect.DeepEqual(got, want) || round == 0 && gotErr != nil {
				t.Errorf("%.5s, %.40q: the file gives another network than the stream, or %v for %v", header, odd, gotErr, wantErr)
			}
		}
	}
}

// writeMixture spreads odd lines among clean ones, under a header that lacks their number. The round varies the cores and line ends.
func writeMixture(t *testing.T, round int, header string, clean, odd []string) (path, text string) {
	t.Helper()
	runtime.GOMAXPROCS(1 + round%4)
	lines, random := slices.Clone(clean), rand.New(rand.NewPCG(uint64(round), 3))
	for k, line := range odd {
		lines[(k*len(lines)+random.IntN(len(lines)))/len(odd)] = line
	}
	declared := 0
	for _, line := range lines {
		if strings.HasPrefix(strings.ToLower(line), "a") {
			declared++
		}
	}
	ending := []string{"\n", "\r\n", "\n"}[round%3]
	path = filepath.Join(t.TempDir(), "input")
	text = fmt.Sprintf(header, declared) + strings.Join(lines, ending) + ending[:round%2*len(ending)]
	err := os.WriteFile(path, []byte(text), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	return path, text
}

func FuzzPlainArcs(f *testing.F) {
	f.Add("a 1 2 3\na 12345678 87654321 123456789012\r\na 0 7 1234567890123456\na 1  2 3\n")
	f.Add("a 1 2 3\na 1 2 \na  1 2\na 1 2 3\r\r\n")
	f.Fuzz(func(t *testing.T, lines string) {
		lines += "\n"
		text := []byte(strings.Repeat("7", margin) + lines + strings.Repeat("7\n", margin))[:margin+len(lines)]
		arcs := make([]flow.Arc, strings.Count(lines, "\n"))
		count, _ := shortArcs(text[margin:], arcs)
		if plainArcs(text, margin, arcs) {
			count = len(arcs)
		}
		rows, _ := plainRows(text[margin:], 3, nil)
		for i, arc := range arcs[:count] {
			if len(rows) < 3*i+3 || !slices.Equal(rows[3*i:3*i+3], []int64{int64(arc.Tail) + 1, int64(arc.Head) + 1, arc.Capacity}) {
				t.Fatalf("line %d gives %v, but the rows are %v", i+1, arc, rows)
			}
		}
	})
}
