package dimacs

import (
	"reflect"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/mincost"
)

const smallMinCost = "c example\np min 4 3\nn 1 5\nn 3 -5\na 1 2 0 -1 -2\na 2 3 -4 5000000000 1\na 3 3 2 2 0\n"

func parseMinCost(text string) (*flow.CostNetwork, error) {
	return NewReader(strings.NewReader(text), "in.min").MinCost()
}

func TestMinCostReadsFilesAsTheyAreSaved(t *testing.T) {
	want := &flow.CostNetwork{Supply: []int64{5, 0, -5, 0}, Arcs: []flow.CostArc{
		{Tail: 0, Head: 1, Capacity: flow.Unlimited, Cost: -2},
		{Tail: 1, Head: 2, Lower: -4, Capacity: 5e9, Cost: 1},
		{Tail: 2, Head: 2, Lower: 2, Capacity: 2},
	}}
	for name, text := range map[string]string{
		"clean":           smallMinCost,
		"Windows":         "\ufeff" + strings.ReplaceAll(smallMinCost, "\n", "\r\n\r\n"),
		"tabs, capitals":  strings.ToUpper(strings.ReplaceAll(smallMinCost, " ", " \t")),
		"no last break":   strings.TrimSpace(smallMinCost),
		"long comment":    "c " + strings.Repeat("x", 400) + "\n" + smallMinCost,
		"node lines last": strings.Replace(smallMinCost, "n 1 5\n", "", 1) + "n 1 +5\n",
	} {
		got, err := parseMinCost(text)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestMinCostReadsAssignments(t *testing.T) {
	want := &flow.CostNetwork{Supply: []int64{-1, 1}, Arcs: []flow.CostArc{{Tail: 1, Head: 0, Capacity: 1, Cost: 7}}}
	want.Notation.Assignment = true
	got, err := parseMinCost("p asn 2 1\nn 2\na 2 1 7\n")
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

var badMinCost = map[string]string{
	"p max 2 0\n":                                `in.min:1: the problem is "max"`,
	"p min 2 1\na 1 2 5 3 1\n":                   "in.min:2: capacity 3 is below the lower bound 5",
	"p min 2 1\na 1 2 0 -2 1\n":                  "in.min:2: capacity -2 is below the lower bound 0",
	"p min 2 1\na 1 2 -3 -1 1\n":                 "in.min:2: capacity -1 after the lower bound -3 may mean",
	"p min 2 1\na 0 2 0 3 1\n":                   "in.min:2: head 2 is outside 0..1: the nodes count from 0",
	"p min 2 1\na 1 2 0 3 1,5\n":                 `in.min:2: cost "1,5" is not a number`,
	"p min 2 1\na 1 2 0 3 0.30000000000000004\n": "in.min:2: cost 0.30000000000000004 could overflow",
	"p min 2 1\na 1 2 1.5\n":                     "in.min:2: an arc needs five fields (tail, head, lower bound, capacity, cost), and this has three",
	"p min 2 1\na 1 2 0 3\n":                     "in.min:2: an arc needs five fields (tail, head, lower bound, capacity, cost), and this has four",
	"p min 2 1\na 1 2 0 3 1 9\n":                 "in.min:2: an arc needs five fields (tail, head, lower bound, capacity, cost), and this has six",
	"p min 2 2\na 1 2 0 3 1\n":                   "in.min:2: the input ends after 1 of the 2 arcs",
	"p min 2 0\na 1 2 0 3 1\n":                   "in.min:2: more arcs than the 0",
	"p min 3 0\nn 1 2\nn 1 2\nn 2 -4\n":          "in.min:3: a second line for node 1",
	"p min 2 0\nx 1\n":                           "in.min:2: a minimum-cost flow instance has no 'x' lines",
	"p min 2 0\np min 2 0\n":                     "in.min:2: a second problem line",
	"p min 2 1\na 1 2 0 1 -9000000000000000":     "in.min:2: cost -9000000000000000 could overflow",
	"p min 2 0\nn 1 9223372036854775807\n":       "in.min:2: supply 9223372036854775807 could overflow",
	"p min 1 1\na 1 1 0 999999999999 -9999999":   "in.min: the total cost could overflow",
	"p asn 2 1\nn 1\na 2 1 5\n":                  "in.min: the arc from 2 to 1 must lead from",
	"p asn 2 1\nn 1 1\na 1 2 5\n":                "in.min:2: a node line needs one field (node), and this has two",
}

func TestMinCostNamesPlaceAndCause(t *testing.T) {
	for text, want := range badMinCost {
		_, err := parseMinCost(text)
		if err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestWriteMinCostKeepsACapacityOfMinusOne(t *testing.T) {
	var text strings.Builder
	net := &flow.CostNetwork{Supply: make([]int64, 2), Arcs: []flow.CostArc{{Head: 1, Lower: -3, Capacity: -1, Cost: 2}}}
	err := WriteMinCost(&text, net, "")
	if err != nil || text.String() != "p min 2 1\na 2 1 1 3 -2\n" {
		t.Errorf("got %q, %v", text.String(), err)
	}
}

// Whatever the reader accepts survives being written, and has a certified answer.
func FuzzMinCost(f *testing.F) {
	f.Add(smallMinCost)
	f.Add("p asn 4 2\nn 1\nn 2\na 1 3 7\na 2 4 -1\n")
	f.Add("p min 3 3\nn 1 999999999999999999\nn 2 -999999999999999999\na 1 2 0 -1 1\na 2 3 0 7 -1\na 3 1 -5 9223372036854775807 -1\n")
	f.Add("p min 2 2\nn 0 1.5\nn 1 -1.5\na 0 1 -0.25 inf 1e-2\na 1 0 -2.5 -0.01 3\n")
	for text := range badMinCost {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		reader := NewReader(strings.NewReader(text), "in.min")
		if header, _ := reader.Header(); header.Nodes > 1000 {
			t.Skip()
		}
		net, err := reader.MinCost()
		if err != nil {
			return
		}
		var written strings.Builder
		err = WriteMinCost(&written, net, "again")
		if err != nil {
			t.Fatal(err)
		}
		net.Notation.FromZero, net.Notation.Assignment = false, false
		again, err := parseMinCost(written.String())
		if err != nil || !reflect.DeepEqual(again, net) {
			t.Fatalf("%+v became %+v, %v", net, again, err)
		}
		_, err = mincost.Solve(t.Context(), net)
		if err != nil {
			t.Fatal(err)
		}
	})
}
