package selector

import (
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/internal/usage"
)

// A Kind names a family of models.
type Kind string

// The kinds. All but Runtime are classifiers of the best solver, and all but Runtime and Boosting are the paper's.
const (
	Runtime  Kind = "runtime" // minimises the expected cost of the pick; the default
	KNN      Kind = "knn"
	SVM      Kind = "svm"
	Tree     Kind = "tree"
	Forest   Kind = "forest"
	MLP      Kind = "mlp"
	AdaBoost Kind = "adaboost"
	Boosting Kind = "boosting"
)

// Kinds lists them all.
func Kinds() []Kind { return []Kind{Runtime, KNN, SVM, Tree, Forest, MLP, AdaBoost, Boosting} }

// AllKinds stands for every kind in a list of names.
const AllKinds = "all"

// ParseKinds reads names of kinds, in any letter case.
func ParseKinds(names []string) ([]Kind, error) {
	var kinds []Kind
	for _, name := range names {
		kind := Kind(strings.ToLower(strings.TrimSpace(name)))
		if kind == AllKinds {
			kinds = append(kinds, Kinds()...)
			continue
		}
		if !slices.Contains(Kinds(), kind) {
			known := []string{AllKinds}
			for _, kind := range Kinds() {
				known = append(known, string(kind))
			}
			return nil, usage.Unknown("model", name, known)
		}
		kinds = append(kinds, kind)
	}
	return kinds, nil
}

// grid lists a kind's settings. The first six kinds have those of Herrmann et al. (2022), section 4.3. Their text lists
// the linear kernel where their program has the sigmoid one, so both are here.
func (k Kind) grid() []learn.Learner {
	criteria, depths, flags := []learn.Criterion{learn.Gini, learn.Entropy}, []int{0, 3, 5, 8}, []bool{false, true}
	switch k {
	case KNN:
		return settings(vary(vary(one[learn.KNN](),
			func(s *learn.KNN, k int) { s.K = k }, 8, 10, 20, 50, 70, 90),
			func(s *learn.KNN, b bool) { s.ByDistance = b }, flags...))
	case SVM:
		return settings(vary(vary(one[learn.MultiSVM](),
			func(s *learn.MultiSVM, c float64) { s.C = c }, 0.5, 0.75, 1, 1.25, 1.5),
			func(s *learn.MultiSVM, k learn.KernelKind) { s.Kernel = k }, learn.Gaussian, learn.Linear, learn.Cubic, learn.Sigmoid))
	case Tree:
		return settings(vary(vary(vary(vary(one[learn.Tree](),
			func(s *learn.Tree, c learn.Criterion) { s.Criterion = c }, criteria...),
			func(s *learn.Tree, b bool) { s.RandomSplits = b }, flags...),
			func(s *learn.Tree, d int) { s.Depth = d }, depths...),
			func(s *learn.Tree, b bool) { s.Balanced = b }, flags...))
	case Forest:
		return settings(vary(vary(vary(vary(one[learn.Forest](),
			func(s *learn.Forest, c learn.Criterion) { s.Criterion = c }, criteria...),
			func(s *learn.Forest, d int) { s.Depth = d }, depths...),
			func(s *learn.Forest, n int) { s.Trees = n }, 10, 50, 100, 200),
			func(s *learn.Forest, b bool) { s.Balanced = b }, flags...))
	case MLP:
		return settings(vary(vary(vary(vary(one[learn.MLP](),
			func(s *learn.MLP, h []int) { s.Hidden = h }, []int{100}, []int{50, 50}, []int{50, 100, 100, 50}),
			func(s *learn.MLP, a learn.Activation) { s.Activation = a }, learn.Tanh, learn.ReLU),
			func(s *learn.MLP, o learn.Optimiser) { s.Optimiser = o }, learn.Adam, learn.SGD),
			func(s *learn.MLP, r float64) { s.Rate = r }, 0.001, 0.01, 0.1))
	case AdaBoost:
		return settings(vary(vary(one[learn.AdaBoost](),
			func(s *learn.AdaBoost, n int) { s.Rounds = n }, 5, 7, 9, 11, 13, 50),
			func(s *learn.AdaBoost, r float64) { s.Rate = r }, 0.8, 0.85, 1, 1.15, 1.3))
	case Boosting:
		return settings(vary(vary(vary(one[learn.Boosting](),
			func(s *learn.Boosting, n int) { s.Rounds = n }, 100, 200),
			func(s *learn.Boosting, r float64) { s.Rate = r }, 0.05, 0.1),
			func(s *learn.Boosting, n int) { s.Leaves = n }, 8, 31, 127))
	}
	return []learn.Learner{learn.Committee{LeastRegret: learn.LeastRegret{Trees: 96}}}
}

func one[S learn.Learner]() []S { return make([]S, 1) }

// vary multiplies settings by the values of one more hyperparameter.
func vary[S learn.Learner, V any](grid []S, set func(*S, V), values ...V) []S {
	var product []S
	for _, setting := range grid {
		for _, value := range values {
			set(&setting, value)
			product = append(product, setting)
		}
	}
	return product
}

func settings[S learn.Learner](grid []S) []learn.Learner {
	learners := make([]learn.Learner, len(grid))
	for i, setting := range grid {
		learners[i] = setting
	}
	return learners
}

// rowLimits bounds the training rows of one fit in the default search, and of the refit, for the kinds whose time
// would otherwise dwarf the rest.
func (k Kind) rowLimits() (search, refit int) {
	const none = 1 << 30
	switch k {
	case SVM, MLP, KNN:
		return 20_000, 100_000
	}
	return 100_000, none
}
