package generate

import (
	"errors"

	"github.com/solverfarm/solverfarm/flow"
)

// The line families of the Washington generator: rows·cols nodes in a line, each with arcs to deg
// random nodes at most cols·deg places away. Arcs that would leave the line are dropped.

const lineCapacity = 1_000_000

// Line has arcs that lead forwards, with capacities up to a million.
func Line() Generator[*flow.Network] {
	return line("line", "nodes in a line, with random forward arcs", false, func(int) int64 { return lineCapacity })
}

// ExpLine is [Line] with the largest capacity halved for every cols places that an arc spans.
func ExpLine() Generator[*flow.Network] {
	return line("expline", "line whose longer arcs are exponentially narrower", false, halvedCapacity)
}

// DoubleExpLine is [ExpLine] with arcs in both directions.
func DoubleExpLine() Generator[*flow.Network] {
	return line("dexpline", "exponential line with backward arcs too", true, halvedCapacity)
}

// halvedCapacity keeps the three entries that the original's table rounds up. That table ends
// after 20 halvings; here the capacity stays at 1.
func halvedCapacity(halvings int) int64 {
	if halvings == 15 || halvings == 18 || halvings == 19 {
		return lineCapacity>>halvings + 1
	}
	return max(int64(lineCapacity)>>halvings, 1)
}

func line(name, summary string, backwards bool, largest func(span int) int64) maxFlowGenerator {
	return maxFlowGenerator{
		Name: name, Summary: summary,
		Parameters: []Parameter{
			count("rows", 2, "length of the line, in groups"),
			count("cols", 1, "nodes in a group, and at each terminal"),
			count("deg", 1, "arcs drawn for each node"),
			capacity("term", "capacity of the terminal arcs").withDefault(2e7),
		},
		files: []string{"network.go", "line.go"},
		measure: func(v Values) (float64, float64, error) {
			inner, cols := v["rows"]*v["cols"], v["cols"]
			if v["deg"] > inner {
				return 0, 0, errors.New("deg is above rows·cols, the number of inner nodes")
			}
			return inner + 2, 2*cols + v["deg"]*inner, fits(cols * v["term"])
		},
		build: func(v Values, size Size, random *random) *flow.Network {
			cols, degree, terminal := v.int("cols"), v.int("deg"), v.int64("term")
			reach := cols * degree
			offsets := sequence(1, reach)
			if backwards {
				offsets = sequence(-reach, 2*reach+1)
			}
			net := newNetwork(size)
			for node := cols; node >= 1; node-- {
				net.add(0, node, terminal)
			}
			for node := 1; node < net.sink(); node++ {
				for _, offset := range random.sample(offsets, degree) {
					if head := node + int(offset); head != node && head >= 1 && head < net.sink() {
						span := int(max(offset-1, 1-offset)) / cols
						net.add(node, head, random.between(1, largest(span)))
					}
				}
				if node+cols >= net.sink() {
					net.add(node, net.sink(), terminal)
				}
			}
			return net.Network
		},
	}
}
