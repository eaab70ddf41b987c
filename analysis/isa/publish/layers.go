package publish

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/solverfarm/solverfarm/analysis/plane"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/analysis/report"
	"github.com/solverfarm/solverfarm/results/table"
)

// mostFeatures bounds the features that are shown of the space's, and of the others.
const mostFeatures = 24

func neutral(name string) report.Category {
	return report.Category{Name: name, Style: report.Style{Colour: report.Grey}}
}

func twoWay(title string, yes, no report.Category, flags []bool) report.Layer {
	return report.Categorical(title, []report.Category{yes, no}, len(flags), func(i int) int {
		if flags[i] {
			return 0
		}
		return 1
	})
}

// verdict is blue for yes and orange for no, as in the toolkit.
func verdict(title, yes, no string, flags []bool) report.Layer {
	return twoWay(title, report.Category{Name: yes, Style: report.StyleOf(0)}, report.Category{Name: no, Style: report.StyleOf(1)}, flags)
}

func (v view) sourceLayer() report.Layer {
	legend, codes := []report.Category{neutral("other sources")}, map[string]int{}
	for i, source := range v.sources {
		legend, codes[source] = append(legend, report.Category{Name: report.SourceLabel(source), Style: report.StyleOf(i)}), i+1
	}
	if v.Table.Sources == nil {
		return report.Categorical("Source", []report.Category{{Name: "not given", Style: report.StyleOf(0)}}, v.Table.Len(), func(int) int { return 0 })
	}
	return report.Categorical("Source", legend, v.Table.Len(), func(i int) int { return codes[v.Table.Sources[i]] })
}

// choiceLayer shows an index into solvers, or portfolio.None.
func choiceLayer(title, none string, solvers []solver, choices []int) report.Layer {
	legend := []report.Category{neutral(none)}
	for _, s := range solvers {
		legend = append(legend, report.Category{Name: s.label, Style: s.style})
	}
	return report.Categorical(title, legend, len(choices), func(i int) int { return choices[i] + 1 })
}

func (v view) bestLayer() report.Layer {
	return choiceLayer("Best solver", "none finished", v.measured(), v.Labels.Best)
}

func (v view) pickLayer() report.Layer {
	return choiceLayer("Predicted solver", "none predicted good", v.modelled(), v.Predicted.Pick)
}

func (v view) bestFootprints() []report.Outline {
	var outlines []report.Outline
	for _, s := range v.modelled() {
		outlines = append(outlines, report.Outline{Region: v.Space.Footprints.Best[s.model], Faces: v.surfaces.Best[s.model], Colour: s.style.Colour})
	}
	return outlines
}

func (v view) goodFootprint(s solver) []report.Outline {
	if s.model == portfolio.None {
		return nil
	}
	return []report.Outline{{Name: "footprint", Region: v.Space.Footprints.Good[s.model], Faces: v.surfaces.Good[s.model], Colour: report.Blue}}
}

func (v view) boundary() []report.Outline {
	return []report.Outline{
		{Name: "boundary", Region: plane.Region{v.Space.Boundary}, Colour: report.Ink, Dashed: true},
		{Name: "likely boundary", Region: plane.Region{v.Space.PrunedBoundary}, Colour: report.Vermillion, Dashed: true},
	}
}

func (v view) goodLayer(s solver) report.Layer {
	return verdict(s.label+", measured", "good", "not good", v.Labels.Good[s.column])
}

func (v view) predictedLayer(s solver) report.Layer {
	return verdict(s.label+", predicted", "good", "not good", v.Predicted.Good[s.model])
}

func (v view) performanceLayer(s solver, scale report.Scale) report.Layer {
	return report.Continuous(s.label+", "+report.Unit(v.Table.Measure), v.Table.Solvers[s.column].Values, scale, "no result")
}

// commonScale serves all solvers, so that their colours can be compared.
func (v view) commonScale() report.Scale {
	var columns [][]float64
	for _, s := range v.Table.Solvers {
		columns = append(columns, s.Values)
	}
	return report.ScaleOf(columns...)
}

func (v view) goodCountLayer() report.Layer {
	scale := report.ScaleOf([]float64{0, float64(len(v.Table.Solvers))})
	scale.Whole = true
	return report.Continuous("Number of good solvers", wholeNumbers(v.Labels.GoodCount, 0), scale, "")
}

func (v view) easyLayer() report.Layer {
	title := fmt.Sprintf("Over %.4g%% of the solvers are good", 100*v.Space.Goodness.EasyShare)
	footprint := report.Outline{Name: "hard footprint", Region: v.Space.Footprints.Hard, Faces: v.surfaces.Hard, Colour: report.Orange}
	return verdict(title, "yes (easy)", "no (hard)", v.Labels.Easy).With(title, footprint)
}

func (v view) outsideLayer() report.Layer {
	return inGroup("Instances", twoWay("Range of the space",
		report.Category{Name: "outside", Style: report.StyleOf(1)}, report.Category{Name: "within", Style: report.StyleOf(0)}, v.Outside))[0]
}

// spaceFeatureLayers colour the features that move a point most as the projection sees them, and label them with raw values.
func (v view) spaceFeatureLayers() []report.Layer {
	var layers []report.Layer
	for _, f := range v.strongestFeatures(mostFeatures) {
		scaler := v.Space.Features[f]
		scale := report.Scale{Low: scaler.Low, High: scaler.High, Transform: scaler.Apply}
		layers = append(layers, report.Continuous(scaler.Name, v.Features[f].Values, scale, "missing"))
	}
	return layers
}

// strongestFeatures returns at most so many of the space's features, those with the largest coefficients first.
func (v view) strongestFeatures(most int) []int {
	coefficients := v.Space.Coefficients()
	features := table.UpTo(len(coefficients))
	slices.SortStableFunc(features, func(f, g int) int {
		return cmp.Compare(floats.Norm(coefficients[g], 2), floats.Norm(coefficients[f], 2))
	})
	return features[:min(most, len(features))]
}

func (v view) otherFeatureLayers() []report.Layer {
	var layers []report.Layer
	for _, feature := range v.Table.Features {
		used := slices.ContainsFunc(v.Features, func(f table.Column) bool { return f.Name == feature.Name })
		if !used && len(layers) < mostFeatures {
			layers = append(layers, report.Continuous(feature.Name, feature.Values, report.ScaleOf(feature.Values), "missing"))
		}
	}
	return layers
}

func wholeNumbers(values []int, plus int) []float64 {
	numbers := make([]float64, len(values))
	for i, value := range values {
		numbers[i] = float64(value + plus)
	}
	return numbers
}

func inGroup(group string, layers ...report.Layer) []report.Layer {
	for i := range layers {
		layers[i].Group = group
	}
	return layers
}

func detail(layer report.Layer) report.Layer {
	layer.Detail = true
	return layer
}

func (v view) explorer() *report.Explorer {
	outlined := func(layer report.Layer, outlines []report.Outline) report.Layer {
		return layer.With(layer.Title, outlines...)
	}
	overview := []report.Layer{detail(outlined(v.pickLayer(), v.bestFootprints()))}
	var bySolver []report.Layer
	if v.Labels != nil {
		overview = append([]report.Layer{detail(outlined(v.bestLayer(), v.bestFootprints()))}, overview[0], v.goodCountLayer(), v.easyLayer())
	}
	scale := v.commonScale()
	for _, s := range v.solvers {
		if s.column != portfolio.None {
			performance := v.performanceLayer(s, scale)
			performance.Detail = len(v.solvers) <= 12
			bySolver = append(bySolver, performance, outlined(v.goodLayer(s), v.goodFootprint(s)))
		}
		if s.model != portfolio.None {
			bySolver = append(bySolver, outlined(v.predictedLayer(s), v.goodFootprint(s)))
		}
	}
	return &report.Explorer{
		Names: v.Table.Instances, Points: v.Points, Boundary: v.boundary(), Depths: v.Depths, Viewpoints: v.viewpoints(),
		Layers: slices.Concat(
			inGroup("Who wins", overview...), inGroup("Instances", detail(v.sourceLayer())), inGroup("Solvers", bySolver...),
			inGroup("Features of the space", v.spaceFeatureLayers()...), inGroup("Other features", v.otherFeatureLayers()...),
		),
	}
}
