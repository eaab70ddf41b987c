package publish

import (
	"fmt"
	"strings"

	"github.com/solverfarm/solverfarm/analysis/isa"
	"github.com/solverfarm/solverfarm/analysis/plane"
	"github.com/solverfarm/solverfarm/analysis/report"
	"github.com/solverfarm/solverfarm/analysis/solid"
	"github.com/solverfarm/solverfarm/results/table"
)

func surfacesOf(space *isa.Space) isa.Footprints[[]solid.Face] {
	solvers := len(space.Solvers)
	surfaces := isa.Footprints[[]solid.Face]{Good: make([][]solid.Face, solvers), Best: make([][]solid.Face, solvers)}
	if bodies := space.Bodies; bodies != nil {
		surfaces.Hard = bodies.Hard.Surface()
		for s := range solvers {
			surfaces.Good[s] = bodies.Good[s].Surface()
			surfaces.Best[s] = bodies.Best[s].Surface()
		}
	}
	return surfaces
}

// viewpoints returns those of the explorer's menu, or nil in a plane.
func (v view) viewpoints() []report.Viewpoint {
	if v.Depths == nil {
		return nil
	}
	menu := []report.Viewpoint{{Name: "all solvers", View: solid.Front()}}
	for _, viewpoint := range v.Space.Viewpoints {
		menu = append(menu, report.Viewpoint{Name: v.nameOf(viewpoint), View: viewpoint.View})
	}
	return menu
}

func (v view) nameOf(viewpoint isa.Viewpoint) string {
	return report.List(table.Pick(v.Space.Solvers, viewpoint.Solvers), 3)
}

// viewpointFigures show each viewpoint. That of all solvers is the front, which the other figures show.
func (v view) viewpointFigures() []report.FigureFile {
	var names []string
	for _, viewpoint := range v.Space.Viewpoints {
		names = append(names, strings.Join(table.Pick(v.Space.Solvers, viewpoint.Solvers[:min(3, len(viewpoint.Solvers))]), "+"))
	}
	var figures []report.FigureFile
	for i, stem := range report.FileStems(names) {
		build := func() report.Figure { return v.seenFrom(v.Space.Viewpoints[i]) }
		figures = append(figures, report.FigureFile{Stem: "viewpoint_" + stem, Build: build})
	}
	return figures
}

// seenFrom shows where a lone solver is good, or else who is best, with the footprints of the viewpoint's solvers.
func (v view) seenFrom(viewpoint isa.Viewpoint) report.Scatter {
	eye, bodies := viewpoint.View, v.Space.Bodies
	points := make([]plane.Point, len(v.Points))
	for i, p := range v.Points {
		points[i] = eye.Show(solid.Point{p[0], p[1], v.Depths[i]})
	}
	var layer report.Layer
	var outlines []report.Outline
	if first := v.solvers[viewpoint.Solvers[0]]; len(viewpoint.Solvers) == 1 {
		layer = v.predictedLayer(first)
		if first.column >= 0 {
			layer = v.goodLayer(first)
		}
		outlines = []report.Outline{{Name: "footprint", Region: bodies.Good[first.model].Shadow(eye), Faces: v.surfaces.Good[first.model], Colour: report.Blue}}
	} else {
		layer = v.pickLayer()
		if v.Labels != nil {
			layer = v.bestLayer()
		}
		for _, s := range viewpoint.Solvers {
			outlines = append(outlines, report.Outline{Region: bodies.Best[s].Shadow(eye), Faces: v.surfaces.Best[s], Colour: v.solvers[s].style.Colour})
		}
	}
	return report.Scatter{
		Points: points, Frame: points, Layer: layer.With("Best view of "+v.nameOf(viewpoint), outlines...),
		AxisNames: [2]string{directionName(eye[0]), directionName(eye[1])},
	}
}

func directionName(d solid.Point) string {
	name := fmt.Sprintf("%.2f z₁ +%.2f z₂ +%.2f z₃", d[0], d[1], d[2])
	return strings.NewReplacer("+-", "− ", "+", "+ ", "-", "−").Replace(name)
}
