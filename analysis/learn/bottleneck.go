package learn

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	bottleneckUnits = 32
	bottleneckBatch = 64
	bottleneckSteps = 2500
	bottleneckRate  = 0.02
	// bottleneckPenalty times half the squared weights is added to the loss of all rows together, so it fades as rows grow.
	bottleneckPenalty = 3
)

// Bottleneck finds a linear map of x to a few axes on which the answers to several yes-or-no questions separate well.
// x is standardised, answers are by question and row, and start is the map to begin from, with a row for each column of
// x. It also returns the loss, by which the results of several starts can be compared.
//
// The map is the first layer of a perceptron, and has no activation. A small rectified layer and a logistic output for
// each question follow it, so the classes may be curved and lie in several pieces. All layers are
// trained together by Adam (Kingma and Ba 2015), and only the map is kept.
func Bottleneck(x *mat.Dense, answers [][]bool, start *mat.Dense, rng *rand.Rand) (projection *mat.Dense, loss float64) {
	rows, features := x.Dims()
	n := newNarrowNetwork(start, len(answers), rng)
	gradient := n.zeros()
	optimiser := adam{velocity: make([]float64, len(n.all)), squares: make([]float64, len(n.all))}
	// A small table is learned in fewer steps, and more would only fit its noise.
	steps := min(bottleneckSteps, 200+rows)
	for step := range steps {
		floats.ScaleTo(gradient.all, bottleneckPenalty*bottleneckBatch/float64(rows), n.all)
		for range bottleneckBatch {
			row := rng.IntN(rows)
			n.forward(x.RawRowView(row))
			n.backward(x.RawRowView(row), answers, row, gradient)
		}
		optimiser.step(n.all, gradient.all, bottleneckRate*(1-float64(step)/float64(steps)))
	}
	for row := range rows {
		n.forward(x.RawRowView(row))
		for question, chance := range n.chances {
			if !answers[question][row] {
				chance = 1 - chance
			}
			loss -= math.Log(max(chance, 1e-12))
		}
	}
	return mat.DenseCopyOf(mat.NewDense(len(n.place), features, n.projection).T()), loss
}

// narrowWeights are views of one slice, so that a step can treat all weights alike.
type narrowWeights struct {
	all        []float64
	projection []float64 // by axis and feature
	hidden     []float64 // by axis and unit, and then the units' biases
	output     []float64 // by question: a weight for each unit, and then the bias
}

// A narrowNetwork holds the weights, and the values of its layers for the row that forward saw last.
type narrowNetwork struct {
	narrowWeights
	place, units, chances []float64
	unitErrors            []float64
}

func newNarrowNetwork(start *mat.Dense, questions int, rng *rand.Rand) *narrowNetwork {
	features, axes := start.Dims()
	n := &narrowNetwork{
		place: make([]float64, axes), chances: make([]float64, questions),
		units: make([]float64, bottleneckUnits), unitErrors: make([]float64, bottleneckUnits),
	}
	n.projection = make([]float64, axes*features)
	n.narrowWeights = n.zeros()
	copy(n.projection, mat.DenseCopyOf(start.T()).RawMatrix().Data)
	for i := range n.hidden {
		n.hidden[i] = 0.7 * rng.NormFloat64()
	}
	for i := range n.output {
		n.output[i] = 0.1 * rng.NormFloat64()
	}
	return n
}

// zeros returns weights of the network's shape.
func (n *narrowNetwork) zeros() narrowWeights {
	first := len(n.projection)
	second := first + (len(n.place)+1)*bottleneckUnits
	all := make([]float64, second+len(n.chances)*(bottleneckUnits+1))
	return narrowWeights{all, all[:first], all[first:second], all[second:]}
}

func (n *narrowNetwork) forward(point []float64) {
	copy(n.units, n.hidden[len(n.place)*bottleneckUnits:])
	for axis := range n.place {
		n.place[axis] = floats.Dot(point, n.projection[axis*len(point):][:len(point)])
		floats.AddScaled(n.units, n.place[axis], n.hidden[axis*bottleneckUnits:][:bottleneckUnits])
	}
	for unit, sum := range n.units {
		n.units[unit] = max(sum, 0)
	}
	for question := range n.chances {
		weights := n.output[question*(bottleneckUnits+1):]
		n.chances[question] = 1 / (1 + math.Exp(-floats.Dot(n.units, weights[:bottleneckUnits])-weights[bottleneckUnits]))
	}
}

// backward adds the gradient of the last row's cross-entropy.
func (n *narrowNetwork) backward(point []float64, answers [][]bool, row int, gradient narrowWeights) {
	clear(n.unitErrors)
	for question, miss := range n.chances {
		if answers[question][row] {
			miss--
		}
		first := question * (bottleneckUnits + 1)
		floats.AddScaled(gradient.output[first:][:bottleneckUnits], miss, n.units)
		gradient.output[first+bottleneckUnits] += miss
		floats.AddScaled(n.unitErrors, miss, n.output[first:][:bottleneckUnits])
	}
	for unit, value := range n.units {
		if value == 0 {
			n.unitErrors[unit] = 0
		}
	}
	floats.Add(gradient.hidden[len(n.place)*bottleneckUnits:], n.unitErrors)
	for axis, coordinate := range n.place {
		floats.AddScaled(gradient.hidden[axis*bottleneckUnits:][:bottleneckUnits], coordinate, n.unitErrors)
		axisError := floats.Dot(n.unitErrors, n.hidden[axis*bottleneckUnits:][:bottleneckUnits])
		floats.AddScaled(gradient.projection[axis*len(point):][:len(point)], axisError, point)
	}
}

// adam is the optimiser's state in double precision. The MLP has its own in single precision, for its vector instructions.
type adam struct {
	velocity, squares []float64
	steps             float64
}

func (a *adam) step(weights, gradient []float64, rate float64) {
	const momentum, memory, epsilon = 0.9, 0.99, 1e-8
	a.steps++
	rate *= math.Sqrt(1-math.Pow(memory, a.steps)) / (1 - math.Pow(momentum, a.steps))
	for i, g := range gradient {
		a.velocity[i] = momentum*a.velocity[i] + (1-momentum)*g
		a.squares[i] = memory*a.squares[i] + (1-memory)*g*g
		weights[i] -= rate * a.velocity[i] / (math.Sqrt(a.squares[i]) + epsilon)
	}
}
