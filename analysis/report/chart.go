package report

import (
	"image"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Chart shows lines.
type Chart struct {
	Title, XLabel, YLabel string
	LogX                  bool
	Percent               bool // the vertical axis runs from 0 to 100
	Lines                 []Line
}

// A Line joins finite points. One with a single point shows as a marker.
type Line struct {
	Name string
	X, Y []float64
	Style
	Dots bool // mark every point
}

const chartWidth = 4.2 * vg.Inch

// lineStyle varies the dashes with the marker, so that colour is not the only difference.
func (l Line) lineStyle() draw.LineStyle {
	dashes := [markerCount][]vg.Length{nil, {5, 1.5}, {1.5, 1.5}, {5, 1.5, 1.5, 1.5}}
	return draw.LineStyle{Color: l.Colour, Width: 1.3, Dashes: dashes[l.Marker]}
}

func (ch Chart) legend() legend {
	var l legend
	for _, line := range ch.Lines {
		if len(line.X) == 1 {
			l = append(l, legendEntry{line.Name, func(c draw.Canvas, at vg.Point) { fillMarker(c, line.Style, at, 3) }})
		} else if line.Name != "" {
			l = append(l, lineEntry(line.Name, line.lineStyle()))
		}
	}
	return l
}

func (ch Chart) title() string { return ch.Title }

func (ch Chart) size() vg.Point {
	return vg.Point{X: chartWidth + ch.legend().width() + 2*margin, Y: figureHeight}
}

func (ch Chart) draw(c draw.Canvas, _ *image.RGBA) {
	p := newPlot(ch.Title, ch.XLabel, ch.YLabel)
	p.X.Padding, p.Y.Padding = 4, 4
	if ch.LogX {
		p.X.Scale, p.X.Tick.Marker = plot.LogScale{}, plot.TickerFunc(logTicks)
	}
	if ch.Percent {
		p.Y.Min, p.Y.Max = 0, 100
	}
	p.Add(&plotter.Grid{Vertical: gridStyle(), Horizontal: gridStyle()})
	for _, line := range ch.Lines {
		points := make(plotter.XYs, len(line.X))
		for i := range points {
			points[i] = plotter.XY{X: line.X[i], Y: line.Y[i]}
		}
		p.Add(&plotter.Line{XYs: points, LineStyle: line.lineStyle()})
	}
	left := draw.Crop(c, 0, chartWidth-c.Size().X, 0, 0)
	p.Draw(left)
	area := p.DataCanvas(left)
	x, y := p.Transforms(&area)
	for _, line := range ch.Lines {
		for i := range line.X {
			if at := (vg.Point{X: x(line.X[i]), Y: y(line.Y[i])}); len(line.X) == 1 {
				fillMarker(c, line.Style, at, 3.5)
			} else if line.Dots {
				fillMarker(c, line.Style, at, 1.8)
			}
		}
	}
	ch.legend().draw(c, area.Max)
}

// logTicks labels 1, 2 and 5 of each decade on a short axis, and at most six powers of ten on a long one.
func logTicks(low, high float64) []plot.Tick {
	decades := math.Log10(high / low)
	multiples := []float64{1}
	if decades < 3 {
		multiples = []float64{1, 2, 5}
	}
	var ticks []plot.Tick
	for power := math.Floor(math.Log10(low)); power <= math.Log10(high); power += max(1, math.Ceil(decades/5)) {
		for _, multiple := range multiples {
			if value := multiple * math.Pow(10, power); low <= value && value <= high {
				ticks = append(ticks, plot.Tick{Value: value, Label: Number(value)})
			}
		}
	}
	return ticks
}
