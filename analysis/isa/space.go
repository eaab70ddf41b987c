package isa

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/solverfarm/solverfarm/analysis/plane"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/analysis/solid"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/metadata"
)

// SpaceFile holds the Space in the folder of an analysis. SpaceFormat is the version of its layout.
const (
	SpaceFile   = "space.json"
	SpaceFormat = 2
)

// A Space is all that is needed to place new instances and predict for them.
type Space struct {
	Format     int           `json:"format"`
	Name       string        `json:"name"`
	Problem    string        `json:"problem,omitempty"`
	Measure    table.Measure `json:"measure"`
	Maximize   bool          `json:"maximize"`
	FeatureSet string        `json:"feature_set"`
	// FeatureVersion is that of the extractor, or "" if unknown.
	FeatureVersion string             `json:"feature_version,omitempty"`
	Goodness       portfolio.Goodness `json:"goodness"`
	Solvers        []string           `json:"solvers"`
	Unchecked      []string           `json:"unchecked,omitempty"` // solvers whose answers nothing verified
	// PredictedFootprints says that the footprints follow the classifiers, not the measurements.
	PredictedFootprints bool `json:"predicted_footprints"`

	Method     Method     `json:"method"`
	Features   []Scaler   `json:"features"`
	Projection Projection `json:"projection"`
	Selector   Selector   `json:"selector"`

	// A space of three dimensions has these too. Its first two axes are the best view of all solvers, and its
	// boundaries, Footprints and Landmarks are what that view shows.
	Depth      []float64               `json:"depth,omitempty"` // each feature's coefficient on the third axis
	Bodies     *Footprints[solid.Body] `json:"bodies,omitempty"`
	Viewpoints []Viewpoint             `json:"viewpoints,omitempty"`

	Boundary       plane.Ring               `json:"boundary"`
	PrunedBoundary plane.Ring               `json:"pruned_boundary"`
	Footprints     Footprints[plane.Region] `json:"footprints"`
	Landmarks      []plane.Point            `json:"landmarks"` // a sample of the instances that it was made from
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
	if s.Format > SpaceFormat {
		return nil, usage.Errorf("%s has format %d, and this program reads up to %d: use a newer solverfarm", path, s.Format, SpaceFormat)
	}
	if s.Format == 1 {
		s.Method, s.Selector.Kind = Pilot, SVM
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
	case s.Format < 1:
		return errors.New("no format version")
	case len(s.Features) < 2 || len(s.Projection) != len(s.Features):
		return errors.New("the projection does not match the features")
	case slices.ContainsFunc(s.Features, func(f Scaler) bool { return f.Low > f.High || f.BoxCox != nil && f.BoxCox.Deviation <= 0 }):
		return errors.New("a feature has no range")
	case len(s.Footprints.Good) != solvers || len(s.Footprints.Best) != solvers:
		return errors.New("the footprints do not match the solvers")
	case !s.depthFits():
		return errors.New("the third axis does not match the features and the solvers")
	}
	return s.Selector.check(s.Dims(), solvers)
}

func (s *Space) depthFits() bool {
	if s.Depth == nil {
		return s.Bodies == nil && s.Viewpoints == nil
	}
	solvers := len(s.Solvers)
	unknownSolver := func(v Viewpoint) bool {
		return len(v.Solvers) == 0 || slices.Min(v.Solvers) < 0 || slices.Max(v.Solvers) >= solvers
	}
	return len(s.Depth) == len(s.Features) && s.Bodies != nil && len(s.Bodies.Good) == solvers && len(s.Bodies.Best) == solvers &&
		!slices.ContainsFunc(s.Bodies.list(), func(b solid.Body) bool { return !b.Valid() }) &&
		!slices.ContainsFunc(s.Viewpoints, unknownSolver)
}

// Dims returns the number of axes.
func (s *Space) Dims() int {
	if s.Depth == nil {
		return 2
	}
	return 3
}

// Coefficients returns, for each feature, its coefficient on every axis.
func (s *Space) Coefficients() [][]float64 {
	rows := make([][]float64, len(s.Projection))
	for f, arm := range s.Projection {
		rows[f] = arm[:]
		if s.Depth != nil {
			rows[f] = append(rows[f], s.Depth[f])
		}
	}
	return rows
}

// CheckFits refuses a table that is known to differ from the one that the space was made from.
func (s *Space) CheckFits(t *table.Table) error {
	origin := table.Origin{Problem: s.Problem, FeatureSet: s.FeatureSet, FeatureVersion: s.FeatureVersion, Measure: s.Measure, Maximize: s.Maximize}
	return t.CheckLike(origin, "space")
}

// A Placement is a table's rows in a space.
type Placement struct {
	Table     *table.Table
	Features  []table.Column // those that the space uses, raw
	Processed [][]float64    // likewise, processed
	Points    []plane.Point
	Depths    []float64 // on the third axis; nil without one
	Outside   []bool    // a feature lies outside the range that the space was made from, and was clamped to it
}

// Axes returns the coordinates by axis.
func (p *Placement) Axes() [][]float64 {
	if p.Depths == nil {
		return coordinates(p.Points)
	}
	return append(coordinates(p.Points), p.Depths)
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
	if s.Depth != nil {
		p.Depths = project(p.Processed, matrixOf([][]float64{s.Depth}))[0]
	}
	return p, nil
}
