package learn

import (
	"errors"
	"math"

	"github.com/solverfarm/solverfarm/analysis/internal/simd"
)

// Machines is a trained MultiSVM. A class scores the number of its wins, and less than a half either way for its
// margins, which break ties.
type Machines struct {
	Kernel   Kernel
	Features int
	Classes  []int       // those that had examples; others score −1
	Support  [][]float32 // by class: its support vectors, as panels
	// Coefficients holds, by class, a row for each other class with a value for each place in its panels.
	Coefficients [][]float32
	Biases       []float64 // of the pairs (0, 1), (0, 2), …, (1, 2), …; a positive decision is for the first
}

// Scorer implements Classifier.
func (m *Machines) Scorer() func(points, scores []float64) {
	const batch = 32
	pairs := len(m.Classes) * (len(m.Classes) - 1)
	queries, sums, likeness := make([]float32, batch*m.Features), make([]float64, batch*pairs), make([]float32, 8*simd.PanelSize)
	return func(points, scores []float64) {
		rows := len(points) / m.Features
		classes := len(scores) / rows
		for first := 0; first < rows; first += batch {
			count := min(batch, rows-first)
			simd.Narrow(queries[:count*m.Features], points[first*m.Features:])
			m.sum(sums[:count*pairs], queries[:count*m.Features], likeness)
			for i := range count {
				m.vote(sums[i*pairs:], scores[(first+i)*classes:][:classes])
			}
		}
	}
}

// sum finds, by query, class and opponent, what the class's vectors add to the decision. All queries take as many
// vectors as likeness holds, while those are in the cache.
func (m *Machines) sum(sums []float64, queries, likeness []float32) {
	clear(sums)
	opponents := len(m.Classes) - 1
	for class, panels := range m.Support {
		width := len(panels) / m.Features
		for first := 0; first < width; first += len(likeness) {
			part := likeness[:min(len(likeness), width-first)]
			for i := range len(queries) / m.Features {
				m.Kernel.fill(part, panels[first*m.Features:], queries[i*m.Features:][:m.Features])
				own := sums[(i*len(m.Classes)+class)*opponents:][:opponents]
				for opponent := range own {
					own[opponent] += float64(simd.Dot(part, m.Coefficients[class][opponent*width+first:]))
				}
			}
		}
	}
}

func (m *Machines) vote(sums, scores []float64) {
	for class := range scores {
		scores[class] = -1
	}
	for _, class := range m.Classes {
		scores[class] = 0
	}
	opponents, pair := len(m.Classes)-1, 0
	for a, first := range m.Classes {
		for b := a + 1; b <= opponents; b, pair = b+1, pair+1 {
			second, decision := m.Classes[b], sums[a*opponents+b-1]+sums[b*opponents+a]+m.Biases[pair]
			if decision >= 0 {
				scores[first]++
			} else {
				scores[second]++
			}
			if margin := decision / (1 + math.Abs(decision)) / float64(2*len(m.Classes)); !math.IsNaN(margin) {
				scores[first] += margin
				scores[second] -= margin
			}
		}
	}
}

// Check implements Classifier.
func (m *Machines) Check(features, classes int) error {
	n := len(m.Classes)
	if m.Features != features || features < 1 || n > classes || !knownClasses(m.Classes, classes) ||
		len(m.Support) != n || len(m.Coefficients) != n || len(m.Biases) != n*(n-1)/2 {
		return errors.New("the machines do not fit the features and classes")
	}
	for class, panels := range m.Support {
		coefficients := m.Coefficients[class]
		if len(panels)%(simd.PanelSize*features) != 0 || len(coefficients) != len(panels)/features*(n-1) || !simd.Finite(panels) || !simd.Finite(coefficients) {
			return errors.New("the support vectors have the wrong shape, or are not finite")
		}
	}
	return m.Kernel.check()
}
