package isa

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/solverfarm/solverfarm/analysis/internal/kdtree"
	"github.com/solverfarm/solverfarm/analysis/internal/parallel"
	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/results/table"
)

// siftRows bounds the rows on which a set of features is tried.
const siftRows = 2000

// sift selects features (SIFTED; Smith-Miles and Muñoz 2023): those correlated with performance and, if they are many,
// one from each cluster of similar ones. It returns their indices in rising order.
//
// Departures: features are as similar as their absolute correlation, so that mirror images share a cluster; clusters
// form around medoids; and the search swaps one feature at a time where the toolkit's is genetic.
func sift(x, y [][]float64, good [][]bool, groups []int, o Options) []int {
	correlations := correlationMatrix(x)
	survivors := correlatedFeatures(x, y, correlations, o.MinCorrelation, o.SiftSignificance)
	if len(survivors) <= max(3, o.Clusters) {
		return survivors
	}
	rng := o.random(siftStream)
	clusters := clusterFeatures(survivors, correlations, o.Clusters, o.Restarts, rng)
	rows := learn.Sample(len(groups), siftRows, rng)
	trial := siftTrial{rowsOf(x, rows), rowsOf(y, rows), rowsOf(good, rows), table.Pick(groups, rows)}
	for _, column := range trial.y {
		for i, value := range column {
			if math.IsNaN(value) {
				column[i] = 0 // the mean: good enough to compare sets, and far quicker
			}
		}
	}
	return trial.search(clusters)
}

// correlatedFeatures keeps each solver's most correlated feature, and all that reach the threshold significantly.
// Where those would not span a plane, the next best are added until they do.
func correlatedFeatures(x, y [][]float64, correlations *mat.SymDense, threshold, significance float64) []int {
	strength, keep := make([]float64, len(x)), make([]bool, len(x))
	for _, performance := range y {
		top, most := portfolio.None, 0.0
		for f, feature := range x {
			r, p := correlation(feature, performance)
			r = math.Abs(r)
			if p > significance {
				// Such a feature ranks below all significant ones, and is taken only to complete the plane.
				strength[f] = max(strength[f], r*1e-3)
				continue
			}
			if r > most {
				top, most = f, r
			}
			strength[f], keep[f] = max(strength[f], r), keep[f] || r >= threshold
		}
		if top != portfolio.None {
			keep[top] = true
		}
	}
	ranked := table.UpTo(len(x))
	slices.SortStableFunc(ranked, func(f, g int) int { return cmp.Compare(strength[g], strength[f]) })
	keep[ranked[0]] = true
	differs := func(f int) bool { return math.Abs(correlations.At(ranked[0], f)) < 0.99 }
	if !slices.ContainsFunc(ranked, func(f int) bool { return keep[f] && differs(f) }) {
		next := slices.IndexFunc(ranked, differs)
		if next < 0 {
			return table.UpTo(len(x))
		}
		keep[ranked[next]] = true
	}
	return table.Where(len(x), func(f int) bool { return keep[f] })
}

// clusterFeatures is k-medoids by alternation, the best of several random starts. Each cluster lists its medoid first.
func clusterFeatures(features []int, correlations *mat.SymDense, k, restarts int, rng *rand.Rand) (best [][]int) {
	distance := func(f, g int) float64 { return 1 - math.Abs(correlations.At(f, g)) }
	least := math.Inf(1)
	for range restarts {
		medoids := table.Pick(features, learn.Sample(len(features), k, rng))
		for cost, previous := math.MaxFloat64, math.Inf(1); cost < previous-1e-12; {
			clusters := make([][]int, k)
			for c, medoid := range medoids {
				clusters[c] = []int{medoid}
			}
			previous, cost = cost, 0
			for _, f := range features {
				if !slices.Contains(medoids, f) {
					c, d := portfolio.Lowest(k, func(c int) float64 { return distance(f, medoids[c]) })
					clusters[c], cost = append(clusters[c], f), cost+d
				}
			}
			if cost < least {
				best, least = clusters, cost
			}
			for c, members := range clusters {
				centre, _ := portfolio.Lowest(len(members), func(m int) (sum float64) {
					for _, other := range members {
						sum += distance(members[m], other)
					}
					return sum
				})
				medoids[c] = members[centre]
			}
		}
	}
	return best
}

// A siftTrial scores sets of features on a sample of the rows.
type siftTrial struct {
	x, y   [][]float64
	good   [][]bool
	groups []int
}

// search starts from the medoids, and tries each cluster's members in turn until a whole pass gains nothing.
func (t siftTrial) search(clusters [][]int) []int {
	chosen := make([]int, len(clusters))
	for c, members := range clusters {
		chosen[c] = members[0]
	}
	const passes = 3
	least := t.cost(chosen)
	for pass, before := 0, math.NaN(); pass < passes && least != before; pass++ {
		before = least
		for c, members := range clusters {
			costs := slices.Repeat([]float64{least}, len(members))
			parallel.For(len(members), func(m int) {
				if members[m] != chosen[c] {
					costs[m] = t.cost(slices.Replace(slices.Clone(chosen), c, c+1, members[m]))
				}
			})
			if m, cost := portfolio.Lowest(len(members), func(m int) float64 { return costs[m] }); cost < least {
				chosen[c], least = members[m], cost
			}
		}
	}
	slices.Sort(chosen)
	return chosen
}

// cost is the number of errors, for the worst solver, when the three nearest rows of other groups in the projected
// plane vote on whether it is good. The errors of the other solvers break ties.
func (t siftTrial) cost(features []int) float64 {
	x := table.Pick(t.x, features)
	projection, err := pilot(x, t.y, pilotSettings{dims: 2, weight: 1})
	if err != nil {
		return math.Inf(1)
	}
	z := matrixOf(project(x, projection))
	searcher := kdtree.New(z, table.UpTo(len(t.groups))).Searcher()
	mistakes, total := make([]int, len(t.good)), 0
	for i, group := range t.groups {
		neighbours := searcher.Nearest(z.RawRowView(i), 3, func(j int) bool { return t.groups[j] != group })
		for s, good := range t.good {
			votes := 0
			for _, near := range neighbours {
				if good[near.Row] {
					votes++
				}
			}
			if (2*votes > len(neighbours)) != good[i] {
				mistakes[s]++
				total++
			}
		}
	}
	return float64(slices.Max(mistakes)) + float64(total)/float64(1+len(t.good)*len(t.groups))
}
