package selector

import (
	"slices"

	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/results/table"
)

// Options say how to train. The zero value trains the kind Runtime.
type Options struct {
	Kinds []Kind `json:"kinds"`
	// Exhaustive cross-validates every setting on every training row, as the paper does. Without Kinds, it searches all.
	Exhaustive bool `json:"exhaustive"`
	// Maximize is set from the table, for the record.
	Maximize bool `json:"maximize"`
	// Small trains only the kind Runtime, with a few small trees: a model of some kilobytes that picks in a microsecond.
	Small bool   `json:"small"`
	Seed  uint64 `json:"seed"`
}

// A Study is a trained model with the evidence about it.
type Study struct {
	Options Options
	Table   *table.Table // the usable rows and features, with notes
	Labels  *portfolio.Labels

	// Score is the chosen setting's on all rows, by cross-validation in so many Folds, against the single best solver
	// in hindsight. Decisions holds what was decided for each row without its fold.
	Score     Score
	Folds     int
	Decisions []Decision

	// Model was trained on the rows of Train. Those are all, unless a search set the rows of Test aside.
	Model       *Model
	Train, Test []int
	Contenders  []Contender
	Chosen      int // by cross-validation, before the test rows were looked at

	// Confusion counts the rows by best solver and pick. A pick that ties with the best counts as the best, and
	// rows that no solver finished are left out.
	Confusion  [][]int
	Importance []Importance // most important first
	Rules      Rules
	Families   *Families // nil with fewer than two sources, or if one has all parameter sets
	OwnFolds   *OwnFolds // nil unless the input has folds of its own
}

// Searched reports whether kinds and settings were compared.
func (s *Study) Searched() bool { return !slices.Equal(s.Options.Kinds, []Kind{Runtime}) }

// A Contender is the best setting of one kind.
type Contender struct {
	Kind     Kind   `json:"kind"`
	Settings string `json:"settings"`
	Tried    int    `json:"tried"` // settings in the search
	Rows     int    `json:"rows"`  // that the refit was trained on
	// ValidationAccuracy and ValidationGood are shares of the training rows, cross-validated.
	ValidationAccuracy float64 `json:"validation_accuracy"`
	ValidationGood     float64 `json:"validation_good"`
	Test               Score   `json:"test"`
}

// Importance is what the model loses on rows that did not train it when one feature's values are shuffled (Breiman 2001).
type Importance struct {
	Feature  string  `json:"feature"`
	GoodLost float64 `json:"good_lost"` // share of the picks
}

// Rules are a small tree, fitted to four fifths of the rows so that people can read it. It is not the model.
type Rules struct {
	Rules []Rule `json:"rules"` // exactly one applies to any instance
	Test  Score  `json:"test"`
}

// A Rule picks a solver where all of its conditions hold. A missing value counts as the training rows' median.
type Rule struct {
	Conditions []Condition `json:"conditions"`
	Solver     string      `json:"solver"`
	Rows       int         `json:"rows"` // of the other fifth
	Good       int         `json:"good"` // picks among those
}

// A Condition holds if a feature is above the threshold or, without Above, at most that.
type Condition struct {
	Feature   string  `json:"feature"`
	Above     bool    `json:"above"`
	Threshold float64 `json:"threshold"`
}

// Families scores the chosen setting on each source after training it on the other sources alone.
type Families struct {
	Pooled Score    `json:"pooled"`
	Each   []Family `json:"each"` // the 50 largest, largest first
}

// A Family is one source.
type Family struct {
	Name string `json:"name"`
	Score
}

// OwnFolds is the study's score, where its folds are those that an ASlib scenario prescribes.
type OwnFolds struct {
	Folds int `json:"folds"`
	Score
	// Hindsight is the solver with the best mean on all rows, which ASlib calls the single best.
	Hindsight        string            `json:"hindsight"`
	HindsightAverage portfolio.Average `json:"hindsight_average"`
}
