package isa

import (
	"math"

	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/internal/usage"
)

// Options steer an analysis. Start from DefaultOptions.
type Options struct {
	Seed     uint64             `json:"seed"`
	Goodness portfolio.Goodness `json:"goodness"`
	// Maximize says that more is better. If nil, the table decides.
	Maximize *bool `json:"-"`

	Features []string `json:"features,omitempty"` // columns to keep; nil for all
	Solvers  []string `json:"solvers,omitempty"`
	Share    float64  `json:"share"` // of the rows to keep, at random
	Rows     []int    `json:"-"`     // rows to keep, from 0; nil for all

	Clip      bool `json:"clip"`
	Normalise bool `json:"normalise"`

	Thin       bool       `json:"thin"`
	Theta      *float64   `json:"theta,omitempty"` // nil for the threshold rule
	Redundancy Redundancy `json:"redundancy"`

	Sift           bool    `json:"sift"`
	MinCorrelation float64 `json:"min_correlation"`
	Clusters       int     `json:"clusters"`
	Restarts       int     `json:"restarts"`

	Analytic bool `json:"analytic"` // the toolkit's analytic projection rather than the best one

	Significance      float64 `json:"significance"` // of a correlation that prunes the boundary
	StrongCorrelation float64 `json:"strong_correlation"`

	Folds    int          `json:"folds"`
	Cubic    bool         `json:"cubic"`
	Weighted bool         `json:"weighted"`
	FixedSVM [][2]float64 `json:"fixed_svm,omitempty"` // C and γ by solver; nil to search

	PredictedFootprints bool    `json:"predicted_footprints"`
	MinPurity           float64 `json:"min_purity"`

	WriteCSV     bool `json:"-"`
	WriteFigures bool `json:"-"`

	// Notes name the options of a file that have no effect.
	Notes []string `json:"-"`
}

// DefaultOptions returns the paper's settings.
func DefaultOptions() Options {
	return Options{
		Seed: 1, Goodness: portfolio.Goodness{Epsilon: 0.05, EasyShare: 0.55}, Share: 1, Clip: true, Normalise: true,
		Thin: true, Redundancy: SameLabels, Sift: true, MinCorrelation: 0.3, Clusters: 10, Restarts: 100,
		Significance: 0.05, StrongCorrelation: 0.7, Folds: 5, PredictedFootprints: true, MinPurity: 0.55,
		WriteCSV: true, WriteFigures: true,
	}
}

func (o Options) checkTheta() error {
	if o.Theta != nil && (!(*o.Theta >= 0) || math.IsInf(*o.Theta, 0)) {
		return usage.Errorf("theta must be a distance of 0 or more, not %g", *o.Theta)
	}
	return nil
}
