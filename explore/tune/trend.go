package tune

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/solverfarm/solverfarm/explore/tune/space"
)

// These variances of a cost's logarithm are assumed until the runs say otherwise.
const (
	// usualEffect is that of one term's effect, and usualLuck that of one run.
	usualEffect, usualLuck = 0.15 * 0.15, 0.3 * 0.3
	// quirk is that of what a setting has beyond the sum of its effects. It is not learnt.
	quirk = 0.1 * 0.1
)

const (
	fittingRounds = 4
	// worstLogRatio to the reference keeps crashes and time-outs from hiding the differences between good settings.
	worstLogRatio = 2
	// boldness scales the doubt in a draw. All of it would spend too much on settings that are probably bad.
	boldness = 0.8
)

// An observation is the logarithm of a run's cost, or a lower bound on it.
type observation struct {
	instance int
	value    float64
	capped   bool
}

// An example is a measured setting.
type example struct {
	terms []float64
	runs  []observation
	// mean is that of its runs, less their instances' hardness. estimate is pulled towards the trend, the more the fewer they are.
	mean, estimate float64
}

// A trend is a Bayesian linear model: a run's value is its instance's hardness, plus an effect for each of its setting's
// terms, plus the setting's quirk, plus luck. The parts are fitted in turn. A capped value is replaced by the mean
// above its bound (Schmee and Hahn 1979), and each parameter's effects have their own variance (MacKay 1992), so that
// the many that do nothing fade.
type trend struct {
	examples []example
	terms    *mat.Dense
	// owners has each term's parameter, and variances that of each parameter's effects.
	owners    []int
	variances []float64
	hardness  map[int]float64
	luck      float64
	// ceiling is the most that a value counts, above its instance's hardness.
	ceiling float64
	effects []float64
	// scaled is terms in units of each example's noise and each effect's spread, by which all have a variance of 1.
	// In those units, gain takes the examples' means to the effects.
	scaled  *mat.Dense
	spreads []float64
	gain    mat.Matrix
}

// fitTrend sets the examples' means and estimates. Values far above those of the reference example are cut off.
func fitTrend(examples []example, owners []int, reference int) *trend {
	t := &trend{
		examples: examples, terms: mat.NewDense(len(examples), len(owners), nil), owners: owners,
		variances: slices.Repeat([]float64{usualEffect}, slices.Max(owners)+1), hardness: map[int]float64{}, luck: usualLuck,
		scaled: mat.NewDense(len(examples), len(owners), nil), spreads: make([]float64, len(owners)),
	}
	level := 0.0
	for _, o := range examples[reference].runs {
		level += min(o.value, mostValue) / float64(len(examples[reference].runs))
	}
	for row := range examples {
		t.terms.SetRow(row, examples[row].terms)
		examples[row].estimate = level
	}
	for round := range fittingRounds {
		t.ceiling = examples[reference].estimate + worstLogRatio
		t.fitHardness()
		luck := t.fitMeans()
		t.fitEffects()
		if round > 0 { // Before that, the instances' hardness is too rough.
			t.luck = luck
		}
	}
	return t
}

// mostValue stands in for the infinite value of a wrong setting, where all others are wrong too.
const mostValue = 20

// valueOf fills in a capped run, and cuts off a very bad one.
func (t *trend) valueOf(e *example, o observation) float64 {
	const farTail = 6 // deviations, beyond which the part above a bound lies as good as on it
	value, hardness := o.value, t.hardness[o.instance]
	if o.capped {
		mean, deviation := e.estimate+hardness, math.Sqrt(t.luck+quirk)
		z := min((value-mean)/deviation, farTail)
		value = max(value, mean+deviation*distuv.UnitNormal.Prob(z)/distuv.UnitNormal.CDF(-z))
	}
	return min(value, t.ceiling+hardness)
}

func (t *trend) fitHardness() {
	const shrinkage = 0.3 // in runs
	sums, counts := map[int]float64{}, map[int]float64{}
	for row := range t.examples {
		e := &t.examples[row]
		for _, o := range e.runs {
			sums[o.instance] += t.valueOf(e, o) - e.estimate
			counts[o.instance]++
		}
	}
	for instance, sum := range sums {
		t.hardness[instance] = sum / (counts[instance] + shrinkage)
	}
}

// fitMeans returns the variance of the runs about their settings' means.
func (t *trend) fitMeans() float64 {
	const assumedRuns = 4
	squares, freedom := assumedRuns*usualLuck, float64(assumedRuns)
	for row := range t.examples {
		e := &t.examples[row]
		sum, count := 0.0, float64(len(e.runs))
		for _, o := range e.runs {
			value := t.valueOf(e, o) - t.hardness[o.instance]
			sum += value
			squares += value * value
		}
		e.mean = sum / count
		squares -= sum * e.mean
		freedom += count - 1
	}
	return squares / freedom
}

// weight is the precision of an example's mean.
func (t *trend) weight(e *example) float64 { return 1 / (quirk + t.luck/float64(len(e.runs))) }

func (t *trend) variance(term int) float64 {
	const unknownLevel = 100
	if t.owners[term] == space.NoOwner {
		return unknownLevel
	}
	return t.variances[t.owners[term]]
}

func (t *trend) fitEffects() {
	for term := range t.spreads {
		t.spreads[term] = math.Sqrt(t.variance(term))
	}
	means := mat.NewVecDense(len(t.examples), nil)
	for row := range t.examples {
		e := &t.examples[row]
		scale := math.Sqrt(t.weight(e))
		floats.Scale(scale, floats.MulTo(t.scaled.RawRowView(row), e.terms, t.spreads))
		means.SetVec(row, scale*e.mean)
	}
	t.gain = ridgeGain(t.scaled)
	var effects mat.VecDense
	effects.MulVec(t.gain, means)
	t.effects = effects.RawVector().Data
	floats.Mul(t.effects, t.spreads)
	for row := range t.examples {
		e := &t.examples[row]
		sum := floats.Dot(t.effects, e.terms)
		e.estimate = sum + (e.mean-sum)*quirk*t.weight(e)
	}
	t.fitVariances()
}

// ridgeGain returns (ZᵀZ + I)⁻¹Zᵀ. That is also Zᵀ(ZZᵀ + I)⁻¹, which is cheaper where Z has more columns than rows.
func ridgeGain(z mat.Matrix) mat.Matrix {
	rows, columns := z.Dims()
	if columns > rows {
		return ridgeGain(z.T()).T()
	}
	var square, inverse mat.SymDense
	square.SymOuterK(1, z.T())
	for i := range columns {
		square.SetSym(i, i, square.At(i, i)+1)
	}
	// The ones make it positive definite, so neither step can fail.
	var factors mat.Cholesky
	factors.Factorize(&square)
	_ = factors.InverseTo(&inverse)
	var gain mat.Dense
	gain.Mul(mat.DenseCopyOf(&inverse), z.T())
	return &gain
}

// fitVariances counts the usual effect as one more that was measured.
func (t *trend) fitVariances() {
	squares, measured := make([]float64, len(t.variances)), make([]float64, len(t.variances))
	for term, owner := range t.owners {
		if owner == space.NoOwner {
			continue
		}
		squares[owner] += t.effects[term] * t.effects[term]
		for row := range t.examples {
			measured[owner] += t.gain.At(term, row) * t.scaled.At(row, term)
		}
	}
	for owner := range t.variances {
		t.variances[owner] = (squares[owner] + usualEffect) / (measured[owner] + 1)
	}
}

// draw returns effects that agree with the runs about as well as the fitted ones do. It makes up effects and noise,
// and adds what a fit to those would miss.
func (t *trend) draw(rng *rand.Rand) []float64 {
	noise := func(size int) *mat.VecDense {
		values := make([]float64, size)
		for i := range values {
			values[i] = boldness * rng.NormFloat64()
		}
		return mat.NewVecDense(size, values)
	}
	var means, fitted mat.VecDense
	madeUp := noise(len(t.effects))
	means.MulVec(t.scaled, madeUp)
	means.AddVec(&means, noise(len(t.examples)))
	fitted.MulVec(t.gain, &means)
	effects := slices.Clone(t.effects)
	for term := range effects {
		effects[term] += t.spreads[term] * (madeUp.AtVec(term) - fitted.AtVec(term))
	}
	return effects
}

// seconds is about how long the fit has taken. A clock would make the search depend on the machine's load.
func (t *trend) seconds() float64 {
	const stepsPerSecond = 1e9
	rows, terms := t.terms.Dims()
	return fittingRounds * float64(rows*terms*min(rows, terms)) / stepsPerSecond
}
