package isa

import (
	"errors"
	"math"

	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/results/table"
)

const (
	// widestMargin is never exceeded by a difference of two chances, so it always leads to the fallback.
	widestMargin = 1
	// manyRows are too many for a projection's few coefficients to fit their noise, so it need not be fitted again.
	// One fold beside so many is also evidence enough.
	manyRows = 1500
)

// A departure is a row on which the classifiers prefer another solver to the fallback.
type departure struct {
	lead  float64 // of that solver's chance over the fallback's
	gain  int     // 1 if only that solver was good, and -1 if only the fallback was
	group int
}

// chooseMargin sets how sure the classifiers must be before the selector leaves its fallback. It judges that by
// cross-validation within the table that trained them. The paper's rule for the SVM has no chances, and no margin.
func (s *Space) chooseMargin(t *table.Table, o Options) error {
	if o.Classifier == SVM {
		return nil
	}
	labels, groups := portfolio.Label(t, o.Goodness), t.Groups()
	folds := learn.GroupedFolds(groups, labels.Best, innerFolds, o.random(marginStream))
	if folds.Count() < innerFolds {
		s.Selector.Margin = widestMargin
		return nil
	}
	fallback := s.Selector.Fallback
	var departures []departure
	for fold := range folds.Count() {
		train, test := folds.Split(fold)
		chances, err := s.heldOutChances(t.Rows(train), t.Rows(test), o)
		if errors.Is(err, errFlat) {
			continue // A fold that has no space gives no evidence.
		}
		if err != nil {
			return err
		}
		for i, pick := range likeliest(chances).Final {
			row, lead := test[i], chances[pick][i]-chances[fallback][i]
			switch pickIsGood, fallbackIsGood := labels.Good[pick][row], labels.Good[fallback][row]; {
			case pickIsGood && !fallbackIsGood:
				departures = append(departures, departure{lead, 1, groups[row]})
			case fallbackIsGood && !pickIsGood:
				departures = append(departures, departure{lead, -1, groups[row]})
			}
		}
		if len(train) >= manyRows {
			break
		}
	}
	s.Selector.Margin = bestMargin(departures)
	return nil
}

// heldOutChances returns the chances for the test rows, by a space like this one that learns from the training rows.
func (s *Space) heldOutChances(train, test *table.Table, o Options) ([][]float64, error) {
	inner := new(*s)
	if train.Len() < manyRows {
		var err error
		inner, err = fitAxes(train, excerptFor(train, s.Method, o), s.Method, o)
		if err != nil {
			return nil, err
		}
	}
	if err := inner.trainClassifiers(train, innerFolds, o); err != nil {
		return nil, err
	}
	placement, err := inner.Place(test)
	if err != nil {
		return nil, err
	}
	return inner.Selector.chances(placement.Axes()), nil
}

// bestMargin returns the margin whose gain, less one standard error over parameter sets, is largest and above zero.
func bestMargin(departures []departure) float64 {
	best, most := float64(widestMargin), 0.0
	for _, margin := range []float64{0, 0.1, 0.2, 0.3, 0.5, 0.7} {
		gains := map[int]int{}
		for _, d := range departures {
			if d.lead > margin {
				gains[d.group] += d.gain
			}
		}
		sum, squares := 0, 0
		for _, gain := range gains {
			sum += gain
			squares += gain * gain
		}
		if assured := float64(sum) - math.Sqrt(float64(squares)); assured > most {
			best, most = margin, assured
		}
	}
	return best
}
