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
	path := filepath.Join(t.TempDir(), "input")
	for round, odd := range [][]string{
		{}, {"c a comment"}, {""}, slices.Repeat([]string{"c"}, 3*mostShortcuts), {"c " + strings.Repeat("x", 2*blockSize)},
		{"a 1 2 0"}, {"a 3 4 0 0"}, {"a\t3  4 5"}, {"a 3 4 5 "}, {"A 3 4 5"}, {"a 3 4 5\ra 4 5 6"}, {"a 3 4 0.25"}, {"a 3 4 1e3"},
		{"a 000000003 4 5"}, {"a 3 4 1234567890123456"}, {"a 3 4 12345678901234567"}, {"a 123455 123455 1234567890123456"},
		{"a 0 4 5"}, {"a 3 123456 5"}, {"a 3 123456 5", "a 0 4 5"}, {"a 0 4 5", "a 3 123456 5"}, {"a 3 123457 5"}, {"a 4294967299 4 5"},
		{"a 3 4 -5"}, {"a -3 4 5"}, {"a 3 4"}, {"a 3 4 5 6"}, {"a 3 4 5x"}, {"n 5 s"}, {"a 3 4 5\na 3 4 5"},
		slices.Repeat([]string{"a 1 4 9999999999999999"}, 1000),
	} {
		runtime.GOMAXPROCS(1 + round%4)
		lines := slices.Clone(clean)
		for k, line := range odd {
			lines[(k*arcs+random.IntN(arcs))/len(odd)] = line
		}
		declared := 0
		for _, line := range lines {
			if strings.HasPrefix(strings.ToLower(line), "a") {
				declared++
			}
		}
		ending := []string{"\n", "\r\n", "\n"}[round%3]
		text := fmt.Sprintf("p max %d %d\nn 1 s\nn 2 t\n%s%s", nodes, declared, strings.Join(lines, ending), ending[:round%2*len(ending)])
		err := os.WriteFile(path, []byte(text), 0o600)
		if err != nil {
			t.Fatal(err)
		}
		got, gotErr := ReadMaxFlow(path)
		want, wantErr := NewReader(strings.NewReader(text), path).MaxFlow()
		if fmt.Sprint(gotErr) != fmt.Sprint(wantErr) || !reflect.DeepEqual(got, want) {
			t.Errorf("%.40q: the file gives another network than the stream, or %v for %v", odd[:min(len(odd), 2)], gotErr, wantErr)
		}
	}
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
