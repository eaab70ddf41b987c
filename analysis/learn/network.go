package learn

import (
	"errors"
	"slices"

	"github.com/solverfarm/solverfarm/analysis/internal/simd"
)

// An Activation is the function that a hidden unit applies to its weighted sum.
type Activation string

// The activations.
const (
	Tanh Activation = "tanh"
	ReLU Activation = "relu" // max(0, x)
)

// A Network is a trained MLP. Its scores are probabilities.
type Network struct {
	Activation Activation
	Classes    []int       // of the output units; other classes score zero
	Sizes      []int       // the units of each layer, from the features to the outputs
	Weights    [][]float32 // between successive layers: a row for each unit of the earlier one, then a row of biases
}

// Scorer implements Classifier.
func (n *Network) Scorer() func(points, scores []float64) {
	const batch = 64
	p, features := newPerceptron(n, batch), n.Sizes[0]
	return func(points, scores []float64) {
		rows := len(points) / features
		classes := len(scores) / rows
		clear(scores)
		for first := 0; first < rows; first += batch {
			count := min(batch, rows-first)
			for i := range count {
				simd.Narrow(p.layers[0].row(i), points[(first+i)*features:])
			}
			output := p.forward(count)
			simd.Decay(output.values[:count*output.width], 1)
			for i := range count {
				odds := output.row(i)
				total := totalOdds(odds)
				for unit, class := range n.Classes {
					scores[(first+i)*classes+class] = float64(odds[unit] / total)
				}
			}
		}
	}
}

// Check implements Classifier.
func (n *Network) Check(features, classes int) error {
	if n.Activation != Tanh && n.Activation != ReLU {
		return errors.New("unknown activation")
	}
	last := len(n.Weights)
	if last == 0 || len(n.Sizes) != last+1 || n.Sizes[0] != features || n.Sizes[last] != len(n.Classes) || !knownClasses(n.Classes, classes) {
		return errors.New("the network's layers do not fit")
	}
	for i, weights := range n.Weights {
		if units := n.Sizes[i+1]; units < 1 || units > len(weights) || len(weights) != (n.Sizes[i]+1)*units || !simd.Finite(weights) {
			return errors.New("the network's weights have the wrong shape, or are not finite")
		}
	}
	return nil
}

// A perceptron is a network laid out for vector instructions, with room for a batch of points.
type perceptron struct {
	layers   []layer
	activate func(values []float32)
	slope    func(errors, outputs []float32)
}

// In every layer but the last, the units are followed by a constant one, which the next layer's biases multiply.
type layer struct {
	units, width int       // the width includes that constant and padding
	values       []float32 // a row for each point
	weights      []float32 // a row for each place in the layer before; zero in the padding
}

func (l *layer) row(i int) []float32 { return l.values[i*l.width:][:l.units] }

func newPerceptron(n *Network, batch int) *perceptron {
	p := &perceptron{layers: make([]layer, len(n.Sizes)), activate: simd.Tanh, slope: simd.TanhSlope}
	if n.Activation == ReLU {
		p.activate, p.slope = simd.Rectify, simd.RectifySlope
	}
	for i, units := range n.Sizes {
		l := &p.layers[i]
		l.units, l.width = units, simd.Padded(units+1, simd.Lanes)
		if i == len(n.Weights) {
			l.width = simd.Padded(units, simd.Lanes)
		}
		l.values = make([]float32, simd.Padded(batch, simd.Lanes)*l.width)
		if i > 0 {
			l.weights = make([]float32, p.layers[i-1].width*l.width)
			copyRows(l.weights, l.width, n.Weights[i-1], units, n.Sizes[i-1]+1)
		}
	}
	return p
}

// copyRows copies rows between matrices of different widths.
func copyRows(to []float32, toWidth int, from []float32, fromWidth, rows int) {
	for row := range rows {
		copy(to[row*toWidth:][:toWidth], from[row*fromWidth:][:fromWidth])
	}
}

// forward takes the first layer's rows to the last layer, where it leaves how far each sum is below its row's highest.
func (p *perceptron) forward(rows int) *layer {
	from := &p.layers[0]
	for i := 1; i < len(p.layers); i++ {
		if i > 1 {
			p.activate(from.values[:rows*from.width])
		}
		for row := range rows {
			from.values[row*from.width+from.units] = 1
		}
		to := &p.layers[i]
		simd.Multiply(to.values[:simd.Padded(rows, simd.Lanes)*to.width], simd.Matrix{Values: from.values, RowStep: from.width, ColumnStep: 1},
			to.weights[:(from.units+1)*to.width], to.width)
		from = to
	}
	for row := range rows {
		sums := from.row(row)
		highest := slices.Max(sums)
		for unit, sum := range sums {
			sums[unit] = highest - sum
		}
	}
	return from
}

// totalOdds is the divisor of the softmax. The highest odds are one, unless an overflow has made them all zero.
func totalOdds(odds []float32) (total float32) {
	for _, x := range odds {
		total += x
	}
	return max(total, 1)
}
