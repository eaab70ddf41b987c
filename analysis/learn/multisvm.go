package learn

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/solverfarm/solverfarm/analysis/internal/parallel"
	"github.com/solverfarm/solverfarm/analysis/internal/simd"
	"github.com/solverfarm/solverfarm/results/table"
)

// MultiSVM trains a support vector machine for each pair of classes (Knerr, Personnaz and Dreyfus 1990).
type MultiSVM struct {
	C      float64    // 0: 1
	Kernel KernelKind // with no offset; "": Gaussian
	Gamma  float64    // 0: 1/(features × the variance of all entries), but 1 for Linear, where γ only rescales C
}

func (m MultiSVM) withDefaults() MultiSVM {
	return MultiSVM{cmp.Or(m.C, 1), cmp.Or(m.Kernel, Gaussian), m.Gamma}
}

func (m MultiSVM) String() string {
	m = m.withDefaults()
	text := fmt.Sprintf("C %g, %s kernel", m.C, m.Kernel)
	if m.Gamma != 0 {
		text += fmt.Sprintf(", γ %g", m.Gamma)
	}
	return text
}

// duelCacheBytes is small because a search runs many fits at once, and a large problem seldom asks for a row again.
const duelCacheBytes = 32 << 20

// A duel is the machine for two classes, by their places among those present. It is positive for the first.
type duel struct {
	first, second int
	beta          [2][]float64 // for the rows of each
	bias          float64
}

func duelsAmong(classes int) (duels []*duel) {
	for first := range classes {
		for second := first + 1; second < classes; second++ {
			duels = append(duels, &duel{first: first, second: second})
		}
	}
	return duels
}

// Fit returns a *Machines.
func (m MultiSVM) Fit(examples Examples, _ *rand.Rand) Classifier {
	m = m.withDefaults()
	x := examples.X.RawMatrix()
	kernel := Kernel{Kind: m.Kernel, Gamma: cmp.Or(m.Gamma, 1)}
	if variance := stat.PopVariance(x.Data[:x.Rows*x.Cols], nil); m.Gamma == 0 && m.Kernel != Linear && variance > 1e-12 {
		kernel.Gamma = 1 / (float64(x.Cols) * variance)
	}
	classes, members := rowsByClass(examples)
	duels := duelsAmong(len(classes))
	// The smaller class bounds the number of support vectors, each of which costs a row of the kernel matrix.
	work := func(d *duel) int {
		a, b := len(members[d.first]), len(members[d.second])
		return min(a, b) * (a + b)
	}
	queue := slices.SortedStableFunc(slices.Values(duels), func(a, b *duel) int { return cmp.Compare(work(b), work(a)) })
	parallel.Limited(cachesAtOnce, len(queue), func(_, i int) {
		d := queue[i]
		firsts, seconds := members[d.first], members[d.second]
		task := Task{Positive: slices.Concat(slices.Repeat([]bool{true}, len(firsts)), make([]bool, len(seconds)))}
		problem := task.dual(pointsOf(examples.X, slices.Concat(firsts, seconds)), SVMSettings{m.C, kernel})
		problem.hasty = true
		problem.cache.hold(duelCacheBytes)
		d.bias = problem.solve()
		d.beta = [2][]float64{problem.beta[:len(firsts)], problem.beta[len(firsts):]}
	})
	vectors := make([]pointSet, len(classes))
	for class, rows := range members {
		vectors[class] = pointsOf(examples.X, rows)
	}
	if kernel.Kind == Linear {
		vectors = normalsOf(duels, vectors)
	}
	machines := &Machines{Kernel: kernel, Features: x.Cols, Classes: classes}
	machines.keepSupport(duels, vectors)
	return machines
}

// normalsOf restates each linear machine by the normal of its plane, as a single vector of its first class.
func normalsOf(duels []*duel, vectors []pointSet) []pointSet {
	classes, dims := len(vectors), vectors[0].dims
	normals := mat.NewDense(classes*classes, dims, nil)
	for _, d := range duels {
		normal := normals.RawRowView(d.first*classes + d.second)
		for side, class := range [2]int{d.first, d.second} {
			for i, beta := range d.beta[side] {
				for axis := range normal {
					normal[axis] += beta * float64(vectors[class].at(i, axis))
				}
			}
			d.beta[side] = make([]float64, classes)
		}
		d.beta[0][d.second] = 1
	}
	restated := make([]pointSet, classes)
	for class := range restated {
		restated[class] = newPoints(classes, dims, func(i, axis int) float32 { return float32(normals.At(class*classes+i, axis)) })
	}
	return restated
}

// keepSupport stores the duels, and of each class's vectors those that some duel uses.
func (m *Machines) keepSupport(duels []*duel, vectors []pointSet) {
	betas := make([][][]float64, len(vectors)) // by class and opponent
	for _, d := range duels {
		betas[d.first], betas[d.second] = append(betas[d.first], d.beta[0]), append(betas[d.second], d.beta[1])
		m.Biases = append(m.Biases, d.bias)
	}
	for class, all := range vectors {
		used := table.Where(all.count, func(i int) bool {
			return slices.ContainsFunc(betas[class], func(beta []float64) bool { return beta[i] != 0 })
		})
		// Vectors that serve the same duels go together, so that scoring can skip runs of zeros.
		slices.SortStableFunc(used, func(i, j int) int {
			for _, beta := range betas[class] {
				if (beta[i] == 0) != (beta[j] == 0) {
					return cmp.Compare(math.Abs(beta[i]), math.Abs(beta[j]))
				}
			}
			return 0
		})
		m.Support = append(m.Support, all.pick(used).panels)
		width := simd.Padded(len(used), simd.PanelSize)
		coefficients := make([]float32, len(betas[class])*width)
		for opponent, beta := range betas[class] {
			simd.Narrow(coefficients[opponent*width:][:len(used)], table.Pick(beta, used))
		}
		m.Coefficients = append(m.Coefficients, coefficients)
	}
}
