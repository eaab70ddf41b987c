package selector

import (
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/results/table"
)

// Options say how to train. The zero value searches every kind.
type Options struct {
	Kinds []Kind `json:"kinds"`
	// Exhaustive cross-validates every setting on every training row, as the paper does.
	Exhaustive bool `json:"exhaustive"`
	// Maximize says that more is better in a plain table.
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
	// Train and Test list the rows on the two sides of the split, and Picks has the model's pick for each of Test.
	Train, Test, Picks []int

	Model      *Model // the chosen contender, as it was scored: trained on Train alone
	Contenders []Contender
	Chosen     int // by cross-validation, before the test rows were looked at

	// Confusion counts the test rows by best solver and pick. A pick that ties with the best counts as the best, and
	// rows that no solver finished are left out.
	Confusion  [][]int
	Importance []Importance // most important first
	Rules      Rules
	Families   *Families // nil with fewer than two sources, or if one has all parameter sets
	OwnFolds   *OwnFolds // nil unless the input has folds of its own
}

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

// Importance is what the model loses on the test rows when one feature's values are shuffled (Breiman 2001).
type Importance struct {
	Feature  string  `json:"feature"`
	GoodLost float64 `json:"good_lost"` // share of the picks
}

// Rules are a small tree, fitted to the training rows so that people can read it. It is not the model.
type Rules struct {
	Rules []Rule `json:"rules"` // exactly one applies to any instance
	Test  Score  `json:"test"`
}

// A Rule picks a solver where all of its conditions hold. A missing value counts as the training rows' median.
type Rule struct {
	Conditions []Condition `json:"conditions"`
	Solver     string      `json:"solver"`
	Rows       int         `json:"rows"` // of the test rows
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

// OwnFolds scores the chosen setting on all rows, by the folds that an ASlib scenario prescribes.
type OwnFolds struct {
	Folds int `json:"folds"`
	Score
	// Hindsight is the solver with the best mean on all rows, which ASlib calls the single best.
	Hindsight        string            `json:"hindsight"`
	HindsightAverage portfolio.Average `json:"hindsight_average"`
}
