package dimacs

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/flow"
)

func TestFractionsAreScaledExactly(t *testing.T) {
	const text = "p min 3 3\nn 0 2\nn 2 -2\na 0 1 0 -1.0 3\na 1 2 0.5 1.25 -1e-3\na 0 2 -1 INF 0.1\n"
	want := &flow.CostNetwork{
		Supply: []int64{200, 0, -200},
		Arcs: []flow.CostArc{
			{Tail: 0, Head: 1, Capacity: flow.Unlimited, Cost: 3000},
			{Tail: 1, Head: 2, Lower: 50, Capacity: 125, Cost: -1},
			{Tail: 0, Head: 2, Lower: -100, Capacity: flow.Unlimited, Cost: 100},
		},
		Notation: flow.Notation{FlowDecimals: 2, CostDecimals: 3, FromZero: true},
	}
	got, err := parseMinCost(text)
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, %v", got, err)
	}
	if cost := got.Notation.TotalCost(-2350); cost != "-0.0235" {
		t.Errorf("the cost is written as %s", cost)
	}
}

// Lines of all styles, over many blocks, give one network on any number of cores.
func TestMixedLinesOnAnyNumberOfCores(t *testing.T) {
	const nodes, arcs = 1000, 120_000
	random := rand.New(rand.NewPCG(5, 5))
	styles := []string{"a %d %d %d\r\n", "A %d %d %d.0\n", "c note\n\na  %d\t%d %de0 \r", "a %7d %7d %19d\n"}
	want := &flow.Network{Nodes: nodes, Sink: 1, Notation: flow.Notation{FlowDecimals: 1, FromZero: true}}
	var text strings.Builder
	fmt.Fprintf(&text, "p max %d %d\nn 0 s\nn 1 t\n", nodes, arcs)
	for i := range arcs {
		arc := flow.Arc{Tail: random.Int32N(nodes), Head: random.Int32N(nodes), Capacity: random.Int64N(1e14) >> random.IntN(48)}
		style, tenths := "a %d %d %d\n", int64(0)
		if i == arcs/2 {
			style, tenths = "a %d %d %d.5\n", 5
		} else if random.IntN(2000) == 0 {
			style = styles[random.IntN(len(styles))]
		}
		fmt.Fprintf(&text, style, arc.Tail, arc.Head, arc.Capacity)
		arc.Capacity = 10*arc.Capacity + tenths
		want.Arcs = append(want.Arcs, arc)
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, cores := range []int{1, 2, 8} {
		runtime.GOMAXPROCS(cores)
		got, err := parseMaxFlow(strings.NewReader(text.String()))
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("on %d cores the network has changed: %v", cores, err)
		}
	}
}

// Whatever is taken for a number is the number that math/big reads, and is written back as such.
func FuzzDecimal(f *testing.F) {
	for _, seed := range []string{"5.0", "1e+06", "-.25", "3.", "+120e-3", "9223372036854775807", "0.000000000000000001", "1e", "--1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		number, err := parseDecimal([]byte(text))
		if err != nil || number.digits == 0 {
			return
		}
		want, _ := new(big.Rat).SetString(text)
		written, _ := new(big.Rat).SetString(number.String())
		got := big.NewRat(number.digits, powersOfTen[number.decimals])
		if want == nil || got.Cmp(want) != 0 || written.Cmp(want) != 0 {
			t.Errorf("%q is read as %v and written as %s", text, got, number)
		}
	})
}
