package isa

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/solverfarm/solverfarm/analysis/plane"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/metadata"
)

// SpaceFile holds the Space in the folder of an analysis. SpaceFormat is the version of its layout.
const (
	SpaceFile   = "space.json"
	SpaceFormat = 1
)

// A Space is all that is needed to place new instances and predict for them.
type Space struct {
	Format     int                `json:"format"`
	Name       string             `json:"name"`
	Problem    string             `json:"problem,omitempty"`
	Measure    table.Measure      `json:"measure"`
	Maximize   bool               `json:"maximize"`
	FeatureSet string             `json:"feature_set"`
	Goodness   portfolio.Goodness `json:"goodness"`
	Solvers    []string           `json:"solvers"`
	Unchecked  []string           `json:"unchecked,omitempty"` // solvers whose answers nothing verified
	// PredictedFootprints says that the footprints follow the classifiers, not the measurements.
	PredictedFootprints bool `json:"predicted_footprints"`

	Features   []Scaler   `json:"features"`
	Projection Projection `json:"projection"`
	Selector   Selector   `json:"selector"`

	Boundary       plane.Ring    `json:"boundary"`
	PrunedBoundary plane.Ring    `json:"pruned_boundary"`
	Footprints     Footprints    `json:"footprints"`
	Landmarks      []plane.Point `json:"landmarks"` // a sample of the instances that it was made from
}

// LoadSpace reads the space in the folder of an analysis.
func LoadSpace(dir string) (*Space, error) {
	path := filepath.Join(dir, SpaceFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, usage.Errorf("%s is not a folder that 'solverfarm isa' wrote: %w", dir, err)
	}
	var s Space
	err = json.Unmarshal(data, &s)
	if s.Format != 0 && s.Format != SpaceFormat {
		return nil, usage.Errorf("%s has format %d, and this program reads format %d: run 'solverfarm isa' again", path, s.Format, SpaceFormat)
	}
	if err == nil {
		err = s.check()
	}
	if err != nil {
		return nil, usage.Errorf("%s is damaged: %w", path, err)
	}
	return &s, nil
}

func (s *Space) check() error {
	solvers := len(s.Solvers)
	switch {
	case s.Format == 0:
		return errors.New("no format version")
	case len(s.Features) < 2 || len(s.Projection) != len(s.Features):
		return errors.New("the projection does not match the features")
	case slices.ContainsFunc(s.Features, func(f Scaler) bool { return f.Low > f.High || f.BoxCox != nil && f.BoxCox.Deviation <= 0 }):
		return errors.New("a feature has no range")
	case len(s.Selector.Classifiers) != solvers || len(s.Footprints.Good) != solvers || len(s.Footprints.Best) != solvers,
		s.Selector.Fallback < 0 || s.Selector.Fallback >= solvers:
		return errors.New("the classifiers and footprints do not match the solvers")
	case min(s.Selector.Deviation[0], s.Selector.Deviation[1]) <= 0:
		return errors.New("the plane has no scale")
	}
	for _, classifier := range s.Selector.Classifiers {
		if classifier.SVM == nil {
			return errors.New("a classifier is missing")
		}
		if err := classifier.SVM.Check(2); err != nil {
			return err
		}
	}
	return nil
}

// CheckFits refuses a table that is known to differ from the one that the space was made from.
func (s *Space) CheckFits(t *table.Table) error {
	return t.CheckLike(table.Origin{Problem: s.Problem, FeatureSet: s.FeatureSet, Measure: s.Measure, Maximize: s.Maximize}, "space")
}

// A Placement is a table's rows in a space.
type Placement struct {
	Table     *table.Table
	Features  []table.Column // those that the space uses, raw
	Processed [][]float64    // likewise, processed
	Points    []plane.Point
	Outside   []bool // a feature lies outside the range that the space was made from, and was clamped to it
}

// Place projects a table's rows. Features are matched by name.
func (s *Space) Place(t *table.Table) (*Placement, error) {
	p := &Placement{Table: t, Outside: make([]bool, t.Len())}
	names := t.FeatureNames()
	for _, scaler := range s.Features {
		f := table.IndexOf(names, scaler.Name)
		if f < 0 {
			return nil, usage.Errorf("%s lacks the column %s%s, which the space uses", t.Name, metadata.FeaturePrefix, scaler.Name)
		}
		p.Features = append(p.Features, table.Column{Name: scaler.Name, Values: t.Features[f].Values})
		for i, x := range t.Features[f].Values {
			p.Outside[i] = p.Outside[i] || x < scaler.Min || x > scaler.Max
		}
	}
	p.Processed = scale(s.Features, p.Features)
	p.Points = s.Projection.Apply(p.Processed)
	return p, nil
}
