package report

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/solverfarm/solverfarm/analysis/plane"
)

// A Colour is 0xRRGGBB.
type Colour uint32

// Colours that readers with any common colour blindness can tell apart (Okabe and Ito 2008), and neutrals.
const (
	Blue       Colour = 0x0072b2
	Orange     Colour = 0xe69f00
	Green      Colour = 0x009e73
	Purple     Colour = 0xcc79a7
	Sky        Colour = 0x56b4e9
	Vermillion Colour = 0xd55e00
	Ink        Colour = 0x222222
	Grey       Colour = 0xc4c4c4
	white      Colour = 0xffffff
)

func (c Colour) withAlpha(alpha uint8) color.NRGBA {
	return color.NRGBA{R: uint8(c >> 16), G: uint8(c >> 8), B: uint8(c), A: alpha}
}

// RGBA makes a Colour a color.Color.
func (c Colour) RGBA() (r, g, b, a uint32) { return c.withAlpha(0xff).RGBA() }

// contrast returns the colour for text on this one.
func (c Colour) contrast() Colour {
	if color.GrayModel.Convert(c).(color.Gray).Y < 0x80 {
		return white
	}
	return Ink
}

// A Style is how a category is drawn.
type Style struct {
	Colour Colour `json:"colour"`
	Marker int    `json:"marker"`
}

// DistinctStyles is the number of categories that StyleOf tells apart.
const DistinctStyles = 7 * markerCount

// StyleOf returns the i-th style. Both colour and marker change from one to the next, so figures survive printing in grey.
func StyleOf(i int) Style { return Style{palette[i%len(palette)], i % markerCount} }

var palette = []Colour{Blue, Orange, Green, Purple, Sky, Vermillion, Ink}

// SolverStyles gives each solver its style. It goes by the names alone, so that a solver looks the same in every report
// on the same solvers, however they are ordered or ranked there.
func SolverStyles(names []string) map[string]Style {
	styles := map[string]Style{}
	for i, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		styles[name] = StyleOf(i)
	}
	return styles
}

// Dashes returns the pattern of a line of this style, in points. Each colour has its own.
func (s Style) Dashes() []vg.Length {
	patterns := [][]vg.Length{nil, {5, 1.5}, {1.2, 1.2}, {5, 1.2, 1.2, 1.2}, {2.5, 2.5}, {8, 1.2, 1.2, 1.2, 1.2, 1.2}, {10, 2}}
	return patterns[max(slices.Index(palette, s.Colour), 0)]
}

const (
	markerCount = 4
	square      = 2
)

// marker returns a disc, a triangle, a square or a diamond, with the area of the unit disc.
func marker(kind int) plane.Ring {
	corners := [markerCount]int{16, 3, 4, 4}[kind]
	start := [markerCount]float64{0, math.Pi / 2, math.Pi / 4, 0}[kind]
	step := 2 * math.Pi / float64(corners)
	radius := math.Sqrt(step / math.Sin(step))
	ring := make(plane.Ring, corners)
	for i := range ring {
		sin, cos := math.Sincos(start + float64(i)*step)
		ring[i] = plane.Point{radius * cos, radius * sin}
	}
	return ring
}

// shades is the number of steps of the continuous scale.
const shades = 64

// shade runs from dark blue to yellow with steadily rising lightness, through points of viridis (Smith and van der Walt 2015).
func shade(step int) Colour {
	stops := [...]Colour{0x440154, 0x3b528b, 0x21918c, 0x5ec962, 0xfde725}
	place := float64(step) / (shades - 1) * float64(len(stops)-1)
	below := min(int(place), len(stops)-2)
	var mixed Colour
	for shift := 0; shift < 24; shift += 8 {
		from, to := float64(stops[below]>>shift&0xff), float64(stops[below+1]>>shift&0xff)
		mixed |= Colour(math.Round(from+(place-float64(below))*(to-from))) << shift
	}
	return mixed
}
