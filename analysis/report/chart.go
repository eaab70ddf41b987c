package report

import (
	"cmp"
	"image"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Chart shows lines and points. It is as wide as a journal's column, with the legend below.
type Chart struct {
	Title, XLabel, YLabel string
	LogX, LogY            bool
	Percent               bool // the vertical axis runs from 0 to 100
	FromZero              bool // the vertical axis starts at 0
	Square                bool // both axes span the same values and the same length
	Lines                 []Line
	// Border labels a place at the far end of both axes, for points that have no value.
	Border *Border
}

// A Border is a place on an axis with a word in place of a number.
type Border struct {
	At    float64
	Label string
}

// A Line joins finite points, which are above zero on a logarithmic axis. One with a single point shows as a marker.
type Line struct {
	Name string
	X, Y []float64
	Style
	Dots  bool // mark every point
	Loose bool // mark every point, and do not join them
	Steps bool // keep each height until the next point
	Guide bool // thin and unmarked, to read the others by
}

const (
	columnWidth  = 3.3 * vg.Inch
	chartHeight  = 2.4 * vg.Inch
	squareHeight = 2.7 * vg.Inch
	longestLabel = 40 // letters
	// markersPerLine is enough to tell lines apart in grey.
	markersPerLine = 5
)

func (l Line) isMarks() bool { return l.Loose || len(l.X) == 1 && !l.Guide }

// lineStyle varies the dashes with the colour, so that colour is not the only difference.
func (l Line) lineStyle() draw.LineStyle {
	if l.Guide {
		return draw.LineStyle{Color: l.Colour, Width: 0.6, Dashes: l.Dashes()}
	}
	return draw.LineStyle{Color: l.Colour, Width: 1.1, Dashes: l.Dashes()}
}

func (ch Chart) legend() legend {
	var l legend
	for _, line := range ch.Lines {
		if line.Name == "" {
			continue
		}
		l = append(l, legendEntry{line.Name, func(c draw.Canvas, at vg.Point) {
			if !line.isMarks() {
				c.StrokeLine2(line.lineStyle(), at.X-10, at.Y, at.X+8, at.Y)
			}
			if !line.Guide {
				fillMarker(c, line.Style, at.Add(vg.Point{X: -1}), 2.2)
			}
		}})
	}
	return l
}

func (ch Chart) title() string { return cmp.Or(ch.Title, ch.YLabel+" against "+ch.XLabel) }

func (ch Chart) plotHeight() vg.Length {
	if ch.Square {
		return squareHeight
	}
	return chartHeight
}

func (ch Chart) size() vg.Point {
	return vg.Point{X: columnWidth, Y: ch.plotHeight() + ch.legend().heightBelow(columnWidth-2*margin) + 2*margin}
}

func (ch Chart) draw(c draw.Canvas, _ *image.RGBA) {
	p := ch.axes()
	top := draw.Crop(c, 0, -4, c.Size().Y-ch.plotHeight(), -2)
	if ch.Square {
		size := p.DataCanvas(top).Size()
		top = draw.Crop(top, 0, min(0, size.Y-size.X), 0, min(0, size.X-size.Y))
	}
	p.Draw(top)
	area := p.DataCanvas(top)
	ch.drawLabels(top, area.Center())
	x, y := placer(p.X, ch.LogX, area.X), placer(p.Y, ch.LogY, area.Y)
	looseCount := 0
	for _, line := range ch.Lines {
		if line.Loose {
			looseCount += len(line.X)
		}
	}
	for i, line := range ch.Lines {
		points := make([]vg.Point, len(line.X))
		for j := range points {
			points[j] = vg.Point{X: x(line.X[j]), Y: y(line.Y[j])}
		}
		if line.isMarks() {
			drawMarks(c, line.Style, points, pointRadius(looseCount))
		} else {
			line.draw(c, points, (float64(i)+0.5)/float64(len(ch.Lines)))
		}
	}
	ch.legend().drawBelow(c, vg.Point{X: c.Min.X, Y: top.Min.Y}, c.Size().X)
}

func (ch Chart) axes() *plot.Plot {
	// The labels only get their room here, since gonum would shrink a logarithmic axis to fit one.
	p := newPlot(ch.Title, " ", " ")
	p.X.Padding, p.Y.Padding = 4, 4
	for _, line := range ch.Lines {
		widen(&p.X, line.X...)
		widen(&p.Y, line.Y...)
	}
	if ch.Percent {
		widen(&p.Y, 0, 100)
	}
	if ch.FromZero {
		widen(&p.Y, 0)
	}
	if ch.Border != nil {
		widen(&p.X, ch.Border.At)
	}
	if ch.Square {
		widen(&p.X, p.Y.Min, p.Y.Max)
		p.Y.Min, p.Y.Max = p.X.Min, p.X.Max
	}
	ch.setScale(&p.X, ch.LogX)
	ch.setScale(&p.Y, ch.LogY)
	p.Add(&plotter.Grid{Vertical: gridStyle(), Horizontal: gridStyle()})
	return p
}

// placer returns where on the canvas a value lies. gonum's own takes three logarithms for each.
func placer(axis plot.Axis, logarithmic bool, place func(share float64) vg.Length) func(float64) vg.Length {
	scaled := func(value float64) float64 { return value }
	if logarithmic {
		scaled = math.Log
	}
	low, span := scaled(axis.Min), scaled(axis.Max)-scaled(axis.Min)
	return func(value float64) vg.Length { return place((scaled(value) - low) / span) }
}

func (ch Chart) drawLabels(c draw.Canvas, centre vg.Point) {
	style := textStyle(9)
	style.XAlign, style.YAlign = draw.XCenter, draw.YBottom
	c.FillText(style, vg.Point{X: centre.X, Y: c.Min.Y}, Abridge(ch.XLabel, longestLabel))
	style.Rotation, style.YAlign = math.Pi/2, draw.YTop
	c.FillText(style, vg.Point{X: c.Min.X, Y: centre.Y}, Abridge(ch.YLabel, longestLabel))
}

func widen(axis *plot.Axis, values ...float64) {
	for _, value := range values {
		if !math.IsInf(value, 0) {
			axis.Min, axis.Max = min(axis.Min, value), max(axis.Max, value)
		}
	}
}

func (ch Chart) setScale(axis *plot.Axis, logarithmic bool) {
	if axis.Min > axis.Max {
		axis.Min, axis.Max = 1, 10
	}
	if logarithmic {
		axis.Scale, axis.Tick.Marker = plot.LogScale{}, plot.TickerFunc(logTicks)
	}
	if logarithmic && axis.Max < 1.01*axis.Min {
		axis.Min, axis.Max = axis.Min/2, axis.Max*2
	} else if axis.Min == axis.Max {
		axis.Max++
	}
	if ch.Border == nil {
		return
	}
	numbers := axis.Tick.Marker
	axis.Tick.Marker = plot.TickerFunc(func(low, high float64) []plot.Tick {
		ticks := slices.DeleteFunc(numbers.Ticks(low, high), func(tick plot.Tick) bool { return axis.Norm(tick.Value) > 0.86 })
		return append(ticks, plot.Tick{Value: ch.Border.At, Label: ch.Border.Label})
	})
}

// draw spreads the markers along the line. The phase, from 0 to 1, keeps those of lines that overlap apart.
func (l Line) draw(c draw.Canvas, points []vg.Point, phase float64) {
	if len(points) < 2 {
		return
	}
	path := thinned(points)
	if l.Steps {
		path = stepped(path)
	}
	c.StrokeLines(l.lineStyle(), path)
	switch {
	case l.Guide:
	case l.Dots:
		drawMarks(c, l.Style, points, 1.8)
	default:
		drawMarks(c, l.Style, spreadAlong(path, phase), 1.9)
	}
}

// thinned leaves out points that are too near the one before to be seen, which keeps files small.
func thinned(points []vg.Point) []vg.Point {
	const visible = 0.4
	kept := []vg.Point{points[0]}
	for _, point := range points[1 : len(points)-1] {
		if distance(point, kept[len(kept)-1]) >= visible {
			kept = append(kept, point)
		}
	}
	return append(kept, points[len(points)-1])
}

func distance(a, b vg.Point) float64 { return math.Abs(float64(a.X-b.X)) + math.Abs(float64(a.Y-b.Y)) }

func stepped(points []vg.Point) []vg.Point {
	steps := []vg.Point{points[0]}
	for i, point := range points[1:] {
		steps = append(steps, vg.Point{X: point.X, Y: points[i].Y}, point)
	}
	return steps
}

func spreadAlong(path []vg.Point, phase float64) []vg.Point {
	length := 0.0
	for i := range path[1:] {
		length += distance(path[i], path[i+1])
	}
	spacing := max(length/markersPerLine, 1)
	var spread []vg.Point
	ahead := phase * spacing
	for i, to := range path[1:] {
		from := path[i]
		stretch := distance(from, to)
		for ; ahead < stretch; ahead += spacing {
			spread = append(spread, from.Add(to.Sub(from).Scale(vg.Length(ahead/stretch))))
		}
		ahead -= stretch
	}
	return spread
}

// pointRadius shrinks with the number of points.
func pointRadius(points int) vg.Length {
	return vg.Length(min(max(7/math.Pow(float64(points), 0.25), 1), 2.4))
}

// drawMarks leaves out points that an earlier one hides.
func drawMarks(c draw.Canvas, style Style, points []vg.Point, radius vg.Length) {
	covered := image.NewAlpha(image.Rect(0, 0, int(c.Max.X/radius)+1, int(c.Max.Y/radius)+1))
	for _, point := range points {
		x, y := int(point.X/radius), int(point.Y/radius)
		if covered.AlphaAt(x, y).A > 0 {
			continue
		}
		covered.SetAlpha(x, y, color.Alpha{A: 1})
		fillMarker(c, style, point, radius)
	}
}

// logTicks labels 1, 2 and 5 of each decade on a short axis, and at most eight powers of ten on a long one.
func logTicks(low, high float64) []plot.Tick {
	decades := math.Log10(high / low)
	if decades < 0.8 {
		return roundTicks(low, high)
	}
	multiples := []float64{1}
	if decades < 2.4 {
		multiples = []float64{1, 2, 5}
	}
	var ticks []plot.Tick
	for power := math.Floor(math.Log10(low)); power <= math.Log10(high); power += max(1, math.Ceil(decades/7)) {
		for _, multiple := range multiples {
			if value := multiple * math.Pow(10, power); low <= value && value <= high {
				ticks = append(ticks, plot.Tick{Value: value, Label: Number(value)})
			}
		}
	}
	return ticks
}
