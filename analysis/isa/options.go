package isa

import (
	"errors"
	"math"

	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/internal/usage"
)

// A Method is a way to project the features.
type Method string

// The methods.
const (
	BestMethod Method = "best"       // Pilot or Separating, whichever picks a good solver more often out of sample
	Pilot      Method = "pilot"      // the paper's: features and results are best recovered from the place
	PLS        Method = "pls"        // partial least squares
	Separating Method = "separating" // fitted to separate where solvers are good from where they are not
)

// Methods lists them all.
func Methods() []Method { return []Method{BestMethod, Pilot, PLS, Separating} }

// A Kind names a family of classifiers, as the toolkit's release 0.9 does.
type Kind string

// The kinds.
const (
	KNN        Kind = "knn"
	SVM        Kind = "svm" // the paper's
	Tree       Kind = "tree"
	NaiveBayes Kind = "nb"
	Linear     Kind = "linear"
	Ensemble   Kind = "ensemble"
)

// Kinds lists them all.
func Kinds() []Kind { return []Kind{KNN, SVM, Tree, NaiveBayes, Linear, Ensemble} }

// A Tracer is a way to draw footprints.
type Tracer string

// The tracers.
const (
	Trace3      Tracer = "trace3"
	LegacyTrace Tracer = "legacy" // the paper's
)

// Tracers lists them all.
func Tracers() []Tracer { return []Tracer{Trace3, LegacyTrace} }

// Options steer an analysis. Start from DefaultOptions.
type Options struct {
	Seed     uint64             `json:"seed"`
	Goodness portfolio.Goodness `json:"goodness"`
	// Maximize says that more is better. If nil, the table decides.
	Maximize *bool `json:"-"`

	Features    []string `json:"features,omitempty"` // columns to keep; nil for all
	Solvers     []string `json:"solvers,omitempty"`
	Share       float64  `json:"share"`        // of the rows to keep, at random
	Rows        []int    `json:"-"`            // rows to keep, from 0; nil for all
	SparseShare float64  `json:"sparse_share"` // a feature that is missing in this share of the rows is dropped

	Clip      bool    `json:"clip"`
	ClipReach float64 `json:"clip_reach"` // in interquartile ranges from the median
	Normalise bool    `json:"normalise"`

	Thin       bool       `json:"thin"`
	Theta      *float64   `json:"theta,omitempty"` // nil for the threshold rule
	Redundancy Redundancy `json:"redundancy"`

	Sift             bool    `json:"sift"`
	MinCorrelation   float64 `json:"min_correlation"`
	SiftSignificance float64 `json:"sift_significance"`
	Clusters         int     `json:"clusters"`
	Restarts         int     `json:"restarts"`

	Method       Method  `json:"projection"`
	Dims         int     `json:"dims"`
	Analytic     bool    `json:"analytic"`      // Pilot is the toolkit's analytic projection rather than the best one
	ResultWeight float64 `json:"result_weight"` // of the results' share of Pilot's error
	// ViewGroups lists, by their numbers from 1, groups of solvers that get a viewpoint. If nil, each solver gets one.
	ViewGroups [][]int `json:"view_groups,omitempty"`

	Significance      float64 `json:"significance"` // of a correlation that prunes the boundary
	StrongCorrelation float64 `json:"strong_correlation"`

	Classifier Kind         `json:"classifier"`
	Folds      int          `json:"folds"`
	Cubic      bool         `json:"cubic"`
	Weighted   bool         `json:"weighted"`
	FixedSVM   [][2]float64 `json:"fixed_svm,omitempty"` // C and γ by solver; nil to search

	Tracer              Tracer  `json:"footprints"`
	PredictedFootprints bool    `json:"predicted_footprints"` // for LegacyTrace
	MinPurity           float64 `json:"min_purity"`
	MinInstances        int     `json:"min_instances"`  // for Trace3
	MinAreaShare        float64 `json:"min_area_share"` // for Trace3

	WriteCSV     bool `json:"-"`
	WriteFigures bool `json:"-"`

	// Notes name the options of a file that have no effect.
	Notes []string `json:"-"`
}

// DefaultOptions returns the paper's settings up to the projection, and from there on those that predict best.
func DefaultOptions() Options {
	return Options{
		Seed: 1, Goodness: portfolio.Goodness{Epsilon: 0.05, EasyShare: 0.55}, Share: 1, SparseShare: 0.2,
		Clip: true, ClipReach: 5, Normalise: true,
		Thin: true, Redundancy: SameLabels,
		Sift: true, MinCorrelation: 0.3, SiftSignificance: 0.05, Clusters: 10, Restarts: 100,
		Method: BestMethod, Dims: 2, ResultWeight: 1, Significance: 0.05, StrongCorrelation: 0.7,
		Classifier: KNN, Folds: 5,
		Tracer: Trace3, PredictedFootprints: true, MinPurity: 0.6, MinInstances: 4, MinAreaShare: 0.01,
		WriteCSV: true, WriteFigures: true,
	}
}

// paperPurity is the least purity of the paper's footprints.
const paperPurity = 0.55

// PaperOptions returns the settings of Alipour, Muñoz and Smith-Miles (2023).
func PaperOptions() Options {
	o := DefaultOptions()
	o.Method, o.Classifier, o.Tracer, o.MinPurity = Pilot, SVM, LegacyTrace, paperPurity
	return o
}

// methods returns the projections to try. Of equally good ones, the first leads.
func (o Options) methods() []Method {
	if o.Method == BestMethod {
		return []Method{Pilot, Separating}
	}
	return []Method{o.Method}
}

// reach returns how many interquartile ranges a feature may lie from its median.
func (o Options) reach() float64 {
	if o.Clip {
		return o.ClipReach
	}
	return unclipped
}

func (o Options) check() error {
	var errs []error
	if o.Theta != nil && (!(*o.Theta >= 0) || math.IsInf(*o.Theta, 0)) {
		errs = append(errs, usage.Errorf("theta must be a distance of 0 or more, not %g", *o.Theta))
	}
	if o.Dims != 2 && o.Dims != 3 {
		errs = append(errs, usage.Errorf("a space has 2 or 3 dimensions, not %d", o.Dims))
	}
	if o.Dims == 3 && o.Tracer == LegacyTrace {
		errs = append(errs, usage.Errorf("the paper's footprints need two dimensions: give --footprints %s", Trace3))
	}
	if o.Classifier != SVM && (o.Cubic || o.Weighted || len(o.FixedSVM) > 0) {
		errs = append(errs, usage.Errorf("pythia.ispolykrnl, pythia.useweights and pythia.params work only with the classifier %s, not %s", SVM, o.Classifier))
	}
	return errors.Join(errs...)
}
