package report

import (
	"math"
	"slices"

	"github.com/solverfarm/solverfarm/analysis/plane"
	"github.com/solverfarm/solverfarm/analysis/solid"
)

// A Layer is one way to colour the points of a plane. Make one with Categorical or Continuous.
type Layer struct {
	Group    string     `json:"group"` // heads it in the explorer's menu
	Title    string     `json:"title"`
	Legend   []Category `json:"legend"` // by code
	Codes    []uint8    `json:"codes"`  // by point
	Ticks    []Tick     `json:"ticks"`  // only in a continuous layer
	Outlines []Outline  `json:"outlines"`
	Detail   bool       `json:"detail"` // the explorer tells it of a point whichever layer is shown
	values   []float64
}

// A Category is an entry of a legend. Grey ones are drawn behind the others.
type Category struct {
	Name string `json:"name"`
	Style
}

// A Tick labels a place, from 0 to 1, on a continuous scale.
type Tick struct {
	Place float64 `json:"place"`
	Label string  `json:"label"`
}

// An Outline is a region that is drawn with the points.
type Outline struct {
	Name   string       `json:"name"`
	Region plane.Region `json:"region"`
	Colour Colour       `json:"colour"`
	Dashed bool         `json:"dashed"` // and not filled
	// Faces are the surface of a body in three dimensions, whose shadow is the Region. The explorer turns them.
	Faces []solid.Face `json:"-"`
}

// Categorical colours n points by their index in the legend, which has at most 256 entries.
func Categorical(title string, legend []Category, n int, category func(point int) int) Layer {
	layer := Layer{Title: title, Legend: legend, Codes: make([]uint8, n)}
	for i := range n {
		layer.Codes[i] = uint8(category(i))
	}
	return layer
}

// A Scale maps a value to a place on the colour bar. It must rise with the value.
type Scale struct {
	Low, High float64 // the values at the ends
	Transform func(float64) float64
	Whole     bool // only whole numbers occur
}

// ScaleOf spans the values, logarithmically if they cover several powers of ten.
func ScaleOf(columns ...[]float64) Scale {
	s := Scale{Low: math.Inf(1), High: math.Inf(-1), Transform: func(x float64) float64 { return x }}
	smallest := math.Inf(1)
	for _, column := range columns {
		for _, x := range column {
			if !math.IsNaN(x) {
				s.Low, s.High = min(s.Low, x), max(s.High, x)
			}
			if x > 0 {
				smallest = min(smallest, x)
			}
		}
	}
	if s.Low > s.High {
		s.Low, s.High = 0, 0
	}
	if s.Low >= 0 && s.High > 300*smallest {
		s.Transform = func(x float64) float64 { return math.Log(x + smallest) }
	}
	return s
}

// Continuous colours points by a value. NaN is grey, under the given name.
func Continuous(title string, values []float64, scale Scale, missing string) Layer {
	from, to := scale.Transform(scale.Low), scale.Transform(scale.High)
	place := func(x float64) float64 {
		if to <= from {
			return 0.5
		}
		return min(max((scale.Transform(x)-from)/(to-from), 0), 1)
	}
	legend := make([]Category, shades, shades+1)
	for step := range legend {
		legend[step].Colour = shade(step)
	}
	layer := Categorical(title, append(legend, Category{missing, Style{Colour: Grey}}), len(values), func(i int) int {
		if math.IsNaN(values[i]) {
			return shades
		}
		return int(math.Round(place(values[i]) * (shades - 1)))
	})
	layer.values = values
	for _, value := range tickValues(scale, place) {
		if scale.Whole {
			value = math.Round(value)
		}
		label := Number(value)
		if last := len(layer.Ticks) - 1; last < 0 || layer.Ticks[last].Label != label {
			layer.Ticks = append(layer.Ticks, Tick{place(value), label})
		}
	}
	if slices.ContainsFunc(values, func(x float64) bool { return x < scale.Low }) {
		layer.Ticks[0].Label = "≤ " + layer.Ticks[0].Label
	}
	if top := &layer.Ticks[len(layer.Ticks)-1]; slices.ContainsFunc(values, func(x float64) bool { return x > scale.High }) {
		top.Label = "≥ " + top.Label
	}
	return layer
}

// tickValues returns the ends of the scale, and the roundest values near its quarters.
func tickValues(scale Scale, place func(float64) float64) []float64 {
	values := []float64{scale.Low}
	for _, quarter := range []float64{0.25, 0.5, 0.75} {
		low, high := scale.Low, scale.High
		for range 200 {
			if middle := (low + high) / 2; place(middle) < quarter {
				low = middle
			} else {
				high = middle
			}
		}
		for digits := range 3 {
			unit := math.Pow(10, math.Floor(math.Log10(math.Abs(high)))-float64(digits))
			if round := math.Round(high/unit) * unit; math.Abs(place(round)-quarter) < 0.08 {
				values = append(values, round)
				break
			}
		}
	}
	return append(values, scale.High)
}

// With returns the layer under another title, with outlines.
func (l Layer) With(title string, outlines ...Outline) Layer {
	l.Title, l.Outlines = title, outlines
	return l
}

// named returns the legend's entries that have a name and occur.
func (l Layer) named() []Category {
	var occurs [256]bool
	for _, code := range l.Codes {
		occurs[code] = true
	}
	var named []Category
	for code, category := range l.Legend {
		if occurs[code] && category.Name != "" {
			named = append(named, category)
		}
	}
	return named
}
