package learn

import (
	"errors"
	"math"
	"slices"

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
	pairs := len(m.Biases)
	queries, sums, likeness := make([]float32, batch*m.Features), make([]float64, batch*pairs), make([]float32, pointsAtOnce)
	parts := m.parts()
	return func(points, scores []float64) {
		rows := len(points) / m.Features
		classes := len(scores) / rows
		for first := 0; first < rows; first += batch {
			count := min(batch, rows-first)
			simd.Narrow(queries[:count*m.Features], points[first*m.Features:])
			clear(sums[:count*pairs])
			for _, part := range parts {
				values := likeness[:len(part.panels)/m.Features]
				for i := range count {
					m.Kernel.fill(values, part.panels, queries[i*m.Features:][:m.Features])
					for _, term := range part.terms {
						sums[i*pairs+term.pair] += float64(simd.Dot(values, term.coefficients))
					}
				}
			}
			for i := range count {
				m.vote(sums[i*pairs:], scores[(first+i)*classes:][:classes])
			}
		}
	}
}

// A supportPart is a run of one class's support vectors, with a term for each decision in which they count.
type supportPart struct {
	panels []float32
	terms  []supportTerm
}

type supportTerm struct {
	pair         int
	coefficients []float32
}

func (m *Machines) parts() (parts []supportPart) {
	pairsOf := make([][]int, len(m.Classes))
	for pair, d := range duelsAmong(len(m.Classes)) {
		pairsOf[d.first], pairsOf[d.second] = append(pairsOf[d.first], pair), append(pairsOf[d.second], pair)
	}
	for class, panels := range m.Support {
		width := len(panels) / m.Features
		for from := 0; from < width; from += pointsAtOnce {
			to := min(width, from+pointsAtOnce)
			part := supportPart{panels: panels[from*m.Features : to*m.Features]}
			for opponent, pair := range pairsOf[class] {
				if row := m.Coefficients[class][opponent*width:][from:to]; slices.ContainsFunc(row, func(x float32) bool { return x != 0 }) {
					part.terms = append(part.terms, supportTerm{pair, row})
				}
			}
			parts = append(parts, part)
		}
	}
	return parts
}

func (m *Machines) vote(sums, scores []float64) {
	for class := range scores {
		scores[class] = -1
	}
	for _, class := range m.Classes {
		scores[class] = 0
	}
	pair := 0
	for i, first := range m.Classes {
		for _, second := range m.Classes[i+1:] {
			decision := sums[pair] + m.Biases[pair]
			pair++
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
