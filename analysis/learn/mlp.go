package learn

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/solverfarm/solverfarm/analysis/internal/simd"
)

// An Optimiser turns gradients into steps.
type Optimiser string

// The optimisers.
const (
	SGD  Optimiser = "sgd"  // with Nesterov's momentum, as in Sutskever, Martens, Dahl and Hinton (2013)
	Adam Optimiser = "adam" // Kingma and Ba (2015)
)

// MLP trains a multi-layer perceptron by back-propagation of the cross-entropy (Rumelhart, Hinton and Williams 1986).
// It keeps the weights of the epoch with the lowest loss, so a run that diverges still gives a classifier.
type MLP struct {
	Hidden     []int      // the units of each hidden layer
	Activation Activation // "": ReLU
	Optimiser  Optimiser  // "": Adam
	Rate       float64    // 0: 0.001
	Epochs     int        // at most; 0: 200
	// Smooth learns from the examples' Credit, if they have any, and lets the rate fall to zero over the epochs.
	Smooth bool
}

// These are scikit-learn's documented defaults, which the min-cost paper uses.
const (
	mlpBatch    = 200
	mlpPenalty  = 1e-4 // times half the sum of the squared weights, added to a batch's total loss
	mlpProgress = 1e-4 // an epoch that lowers the mean loss by less has stalled
	mlpPatience = 10   // stalled epochs in a row that are borne
)

func (m MLP) withDefaults() MLP {
	return MLP{m.Hidden, cmp.Or(m.Activation, ReLU), cmp.Or(m.Optimiser, Adam), cmp.Or(m.Rate, 0.001), cmp.Or(m.Epochs, 200), m.Smooth}
}

func (m MLP) String() string {
	full := m.withDefaults()
	text := fmt.Sprintf("layers %v, %s, %s, rate %g", m.Hidden, full.Activation, full.Optimiser, full.Rate)
	if m.Epochs != 0 {
		text += fmt.Sprintf(", epochs %d", m.Epochs)
	}
	return text
}

// Fit returns a *Network. It uses one core.
func (m MLP) Fit(examples Examples, rng *rand.Rand) Classifier {
	m = m.withDefaults()
	classes, _ := rowsByClass(examples)
	network := randomNetwork(slices.Concat([]int{examples.X.RawMatrix().Cols}, m.Hidden, []int{len(classes)}), rng)
	network.Activation, network.Classes = m.Activation, classes
	if len(classes) == 1 {
		return network
	}
	d := newDescent(m, network, examples)
	order := rng.Perm(len(examples.Labels))
	least, stalled := math.Inf(1), 0
	for epoch := 0; epoch < m.Epochs && stalled <= mlpPatience; epoch++ {
		rng.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
		loss := d.epoch(order)
		if math.IsNaN(loss) || math.IsInf(loss, 0) {
			break
		}
		stalled++
		if loss < least-mlpProgress {
			stalled = 0
		}
		if loss < least {
			least = loss
			for i, l := range d.layers[1:] {
				copyRows(network.Weights[i], l.units, l.weights, l.width, network.Sizes[i]+1)
			}
		}
	}
	return network
}

// randomNetwork draws weights as Glorot and Bengio (2010) do, and biases likewise.
func randomNetwork(sizes []int, rng *rand.Rand) *Network {
	n := &Network{Sizes: sizes}
	for i, units := range sizes[1:] {
		weights, limit := make([]float32, (sizes[i]+1)*units), math.Sqrt(6/float64(sizes[i]+units))
		for j := range weights {
			weights[j] = float32(limit * (2*rng.Float64() - 1))
		}
		n.Weights = append(n.Weights, weights)
	}
	return n
}

// A descent is a perceptron in training.
type descent struct {
	*perceptron
	settings MLP
	points   []float32
	targets  []int      // each row's output unit
	credit   []float32  // by row and output unit; it replaces the targets unless it is nil
	states   []learning // by layer
	steps    int
}

// learning is a layer's part of a descent. The errors are shaped as its values, and the rest as its weights.
type learning struct {
	errors, gradient, transposed, velocity, squares []float32
}

func newDescent(m MLP, network *Network, examples Examples) *descent {
	d := &descent{perceptron: newPerceptron(network, mlpBatch), settings: m, points: make([]float32, len(examples.Labels)*network.Sizes[0])}
	simd.Narrow(d.points, examples.X.RawMatrix().Data)
	for _, label := range examples.Labels {
		d.targets = append(d.targets, slices.Index(network.Classes, label))
	}
	if m.Smooth && examples.Credit != nil {
		d.credit = creditOf(examples, network.Classes)
	}
	for _, l := range d.layers {
		zeros := func() []float32 { return make([]float32, len(l.weights)) }
		d.states = append(d.states, learning{make([]float32, len(l.values)), zeros(), zeros(), zeros(), zeros()})
	}
	return d
}

// creditOf shares out each row's credit among the given classes alone.
func creditOf(examples Examples, classes []int) []float32 {
	var credit []float32
	for row := range examples.Labels {
		all, total := examples.Credit.RawRowView(row), 0.0
		for _, class := range classes {
			total += all[class]
		}
		for _, class := range classes {
			credit = append(credit, float32(all[class]/total))
		}
	}
	return credit
}

// epoch takes a step for each batch and returns the mean loss, which is not finite if any weight is not.
func (d *descent) epoch(order []int) float64 {
	loss, batches := 0.0, 0.0
	for rows := range slices.Chunk(order, mlpBatch) {
		loss, batches = loss+d.differentiate(rows), batches+1
		d.step()
	}
	for i, l := range d.layers[1:] {
		if !simd.Finite(l.weights) {
			return math.NaN()
		}
		weights := l.weights[:d.layers[i].units*l.width]
		loss += batches * mlpPenalty / 2 * float64(simd.Dot(weights, weights))
	}
	return loss / float64(len(order))
}

// differentiate sets the gradients of a batch's mean loss, and returns its total cross-entropy.
func (d *descent) differentiate(rows []int) float64 {
	input := &d.layers[0]
	for i, row := range rows {
		copy(input.row(i), d.points[row*input.units:])
	}
	entropy := d.outputErrors(d.forward(len(rows)), rows)
	for i := len(d.layers) - 1; i > 0; i-- {
		from, to, state := &d.layers[i-1], &d.layers[i], &d.states[i]
		simd.Multiply(state.gradient, simd.Matrix{Values: from.values, RowStep: 1, ColumnStep: from.width}, state.errors[:len(rows)*to.width], to.width)
		simd.AddScaled(state.gradient[:from.units*to.width], mlpPenalty/float32(len(rows)), to.weights)
		if i == 1 {
			break
		}
		for source := range from.units {
			for unit, weight := range to.weights[source*to.width:][:to.units] {
				state.transposed[unit*from.width+source] = weight
			}
		}
		errors := d.states[i-1].errors[:simd.Padded(len(rows), simd.Lanes)*from.width]
		simd.Multiply(errors, simd.Matrix{Values: state.errors, RowStep: to.width, ColumnStep: 1}, state.transposed[:to.units*from.width], from.width)
		d.slope(errors, from.values)
	}
	return entropy
}

func (d *descent) outputErrors(output *layer, rows []int) (entropy float64) {
	for i, row := range rows {
		if d.credit == nil {
			entropy += float64(output.row(i)[d.targets[row]])
			continue
		}
		for unit, credit := range d.credit[row*output.units:][:output.units] {
			entropy += float64(credit * output.row(i)[unit])
		}
	}
	simd.Decay(output.values[:len(rows)*output.width], 1)
	share, product := 1/float32(len(rows)), 1.0
	for i, row := range rows {
		odds, errors := output.row(i), d.states[len(d.states)-1].errors[i*output.width:]
		total := totalOdds(odds)
		scale := share / total
		for unit, x := range odds {
			errors[unit] = x * scale
		}
		if d.credit == nil {
			errors[d.targets[row]] -= share
		} else {
			for unit, credit := range d.credit[row*output.units:][:output.units] {
				errors[unit] -= share * credit
			}
		}
		// One logarithm serves many rows.
		product *= float64(total)
		if product > 1e200 {
			entropy, product = entropy+math.Log(product), 1
		}
	}
	return entropy + math.Log(product)
}

func (d *descent) step() {
	const momentum, memory, epsilon = 0.9, 0.999, 1e-8
	d.steps++
	rate := float32(d.settings.Rate)
	if d.settings.Smooth {
		batches := (len(d.targets) + mlpBatch - 1) / mlpBatch
		rate *= 1 - float32(d.steps-1)/float32(batches*d.settings.Epochs)
	}
	if d.settings.Optimiser == Adam {
		rate *= float32(math.Sqrt(1-math.Pow(memory, float64(d.steps))) / (1 - math.Pow(momentum, float64(d.steps))))
	}
	for i, state := range d.states {
		n := len(state.gradient)
		weights, velocity, squares := d.layers[i].weights[:n], state.velocity[:n], state.squares[:n]
		if d.settings.Optimiser == Adam {
			for j, g := range state.gradient {
				v, s := momentum*velocity[j]+(1-momentum)*g, memory*squares[j]+(1-memory)*g*g
				velocity[j], squares[j] = v, s
				weights[j] -= rate * v / (float32(math.Sqrt(float64(s))) + epsilon)
			}
		} else {
			for j, g := range state.gradient {
				velocity[j] = momentum*velocity[j] - rate*g
				weights[j] += momentum*velocity[j] - rate*g
			}
		}
		if d.steps%32 == 0 {
			dropTiny(weights, 1e-10)
			dropTiny(velocity, 1e-25)
			dropTiny(squares, 1e-30)
		}
	}
}

// dropTiny stops the values of dead units from decaying into denormal numbers, on which processors are slow.
func dropTiny(values []float32, limit float32) {
	for i, x := range values {
		if math.Float32bits(x)<<1 < math.Float32bits(limit)<<1 {
			values[i] = 0
		}
	}
}
