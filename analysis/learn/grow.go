package learn

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/solverfarm/solverfarm/analysis/internal/simd"
)

// A growth says how a tree grows. Zero limits nothing.
type growth struct {
	criterion    Criterion // "" for least squares
	depth        int
	leaves       int     // with a limit, the most useful split comes first
	features     int     // tried at each node, among those that vary there
	leastWeight  float64 // in a leaf
	randomSplits bool    // one threshold per feature (Geurts, Ernst and Wehenkel 2006), drawn by rank rather than value
}

// targets hold, for each row, its weight and then its outputs times that weight. A class is an output of 1.
type targets struct {
	outputs, width int // rows are padded, for vector instructions
	values         []float32
}

func newTargets(rows, outputs int) targets {
	width := simd.Padded(1+outputs, simd.HistogramLanes)
	return targets{outputs, width, make([]float32, rows*width)}
}

func (t targets) row(i int) []float32 { return t.values[i*t.width:][:1+t.outputs] }

func (t targets) setClass(row, class int, weight float64) {
	values := t.row(row)
	values[0], values[1+class] = float32(weight), float32(weight)
}

// A grower makes the trees of every learner: CART (Breiman, Friedman, Olshen and Stone 1984) with any number of
// outputs. It departs from CART in cutting between bins of values, and in not pruning. One serves one goroutine.
type grower struct {
	growth
	splitter
	order []int   // of the features, shuffled as they are drawn
	spare []int32 // for partitioning
}

func newGrower(features []binnedFeature, outputs int, g growth) *grower {
	if g.features == 0 {
		g.features = len(features)
	}
	return &grower{growth: g, splitter: newSplitter(features, outputs, g), order: make([]int, len(features))}
}

// A bud is a leaf that may still split.
type bud struct {
	node, depth int
	rows        []int32
	constant    uint64 // which of the first 64 features are known not to vary here
	split       split
}

// A leafValue writes a leaf's scores, given its rows and the sums of their targets.
type leafValue func(rows []int32, sums []float64, scores []float32)

func meanLeaf(_ []int32, sums []float64, scores []float32) {
	for k := range scores {
		scores[k] = float32(sums[1+k] / sums[0])
	}
}

// grow fits a tree to g.targets on the given rows, which it reorders. Their weights must be positive.
func (g *grower) grow(rows []int32, scores int, value leafValue, rng *rand.Rand) Splits {
	for f := range g.order {
		g.order[f] = f
	}
	tree := treeBuilder{Splits: Splits{Nodes: make([]Node, 1)}, scores: make([]float32, scores), pure: make([]int32, scores)}
	var buds []bud
	settle := func(b bud) {
		value(b.rows, g.total, tree.scores)
		tree.setLeaf(b.node)
	}
	leaves := 1
	open := func(b bud) {
		g.sum(b.rows)
		if (g.depth == 0 || b.depth < g.depth) && leaves != g.leaves && g.findSplit(&b, rng) {
			buds = append(buds, b)
		} else {
			settle(b)
		}
	}
	open(bud{rows: rows})
	for len(buds) > 0 {
		next := len(buds) - 1
		if g.leaves > 0 {
			for i := range buds {
				if buds[i].split.gain > buds[next].split.gain {
					next = i
				}
			}
		}
		b := buds[next]
		buds = slices.Delete(buds, next, next+1)
		if leaves == g.leaves {
			g.sum(b.rows)
			settle(b)
			continue
		}
		leaves++
		left, cut := len(tree.Nodes), g.partition(b.rows, b.split)
		tree.Nodes[b.node] = Node{Feature: int32(b.split.feature), Threshold: b.split.threshold, Left: int32(left)}
		tree.Nodes = append(tree.Nodes, Node{}, Node{})
		open(bud{node: left + 1, depth: b.depth + 1, rows: b.rows[cut:], constant: b.constant})
		open(bud{node: left, depth: b.depth + 1, rows: b.rows[:cut], constant: b.constant})
	}
	return Splits{slices.Clone(tree.Nodes), slices.Clone(tree.Scores)}
}

func (g *grower) findSplit(b *bud, rng *rand.Rand) bool {
	if len(b.rows) < 2 || g.total[0] < 2*g.leastWeight || g.criterion != "" && slices.Contains(g.total[1:], g.total[0]) {
		return false
	}
	g.begin()
	for drawn, tried := 0, 0; drawn < len(g.order) && tried < g.features; drawn++ {
		other := drawn + rng.IntN(len(g.order)-drawn)
		g.order[drawn], g.order[other] = g.order[other], g.order[drawn]
		if f := g.order[drawn]; b.constant>>f&1 == 0 {
			if g.try(f, b.rows, &b.split, rng) {
				tried++
			} else {
				b.constant |= 1 << f
			}
		}
	}
	return b.split.gain > 0
}

// partition keeps the order on each side, so that rows are read from memory in rising order.
func (g *grower) partition(rows []int32, s split) (cut int) {
	g.spare = slices.Grow(g.spare[:0], len(rows))
	bins, right, moved := g.binned[s.feature].bin, g.spare[:len(rows)], 0
	for _, row := range rows {
		rows[cut], right[moved] = row, row
		above := int(uint32(s.bin-int32(bins[row])) >> 31)
		cut, moved = cut+1-above, moved+above
	}
	copy(rows[cut:], right[:moved])
	return cut
}

type treeBuilder struct {
	Splits
	scores []float32 // of the leaf at hand
	pure   []int32   // by class: 1 + the place of the scores that all its pure leaves share
}

func (t *treeBuilder) setLeaf(node int) {
	place, nonzero := int32(len(t.Scores)), 0
	for _, score := range t.scores {
		if score != 0 {
			nonzero++
		}
	}
	if class := slices.Index(t.scores, 1); class >= 0 && nonzero == 1 {
		if t.pure[class] == 0 {
			t.pure[class] = place + 1
		}
		place = t.pure[class] - 1
	}
	if int(place) == len(t.Scores) {
		t.Scores = append(t.Scores, t.scores...)
	}
	t.Nodes[node] = Node{Threshold: math.MaxFloat32, Left: int32(node), Scores: place}
}

func rowsUpTo(n int) []int32 {
	rows := make([]int32, n)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}
