package report

import (
	"image"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Bars is a bar chart. The bars lie on their sides, so that long names can be read, and its height follows their number.
type Bars struct {
	Title, XLabel string
	Low, High     float64 // the ends of the axis, which holds zero. What reaches beyond them is cut off.
	Bars          []Bar
	Legend        []Category
}

// A Bar has its name on the left, and its label, such as its value, on the right.
type Bar struct {
	Name, Label string
	Parts       []Part      // end to end from zero
	Interval    *[2]float64 // drawn as whiskers
}

// A Part is a stretch of a bar. Its label is drawn if it fits inside.
type Part struct {
	Value  float64
	Colour Colour
	Label  string
}

const (
	barsWidth  = 2.6 * vg.Inch // without names, labels and legend
	barStep    = 16
	barsFrame  = 48   // height of the title and the axis
	slack      = 1.18 // around text, since a viewer of SVG may fall back on a wider font
	barTextGap = 6
)

func (b Bars) legend() legend {
	var l legend
	for _, category := range b.Legend {
		l = append(l, legendEntry{category.Name, func(c draw.Canvas, at vg.Point) { fillMarker(c, Style{category.Colour, square}, at, 3.5) }})
	}
	return l
}

func (b Bars) textWidths() (names, labels vg.Length) {
	for _, bar := range b.Bars {
		names = max(names, textStyle(legendFont).Width(shortName(bar.Name)))
		labels = max(labels, textStyle(legendFont).Width(shortName(bar.Label)))
	}
	return slack*names + barTextGap, slack*labels + barTextGap
}

func (b Bars) title() string { return b.Title }

func (b Bars) size() vg.Point {
	names, labels := b.textWidths()
	height := max(barStep*vg.Length(len(b.Bars)), legendStep*vg.Length(len(b.Legend)))
	return vg.Point{X: names + barsWidth + labels + slack*b.legend().width() + 2*margin, Y: height + barsFrame + 2*margin}
}

func (b Bars) draw(c draw.Canvas, _ *image.RGBA) {
	p := newPlot(b.Title, b.XLabel, "")
	p.HideY()
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = b.Low, b.High, 0, float64(max(len(b.Bars), 1))
	p.Add(&plotter.Grid{Vertical: gridStyle()})
	names, labels := b.textWidths()
	middle := draw.Crop(c, names, names+barsWidth-c.Size().X, 0, 0)
	p.Draw(middle)
	area := p.DataCanvas(middle)
	toX, toY := p.Transforms(&area)
	x := func(value float64) vg.Length { return toX(min(max(value, b.Low), b.High)) }

	for i, bar := range b.Bars {
		y := toY(float64(len(b.Bars)-i) - 0.5)
		c.FillText(textStyle(legendFont), vg.Point{X: c.Min.X, Y: y}, shortName(bar.Name))
		c.FillText(textStyle(legendFont), vg.Point{X: area.Max.X + barTextGap, Y: y}, shortName(bar.Label))
		b.drawBar(c, bar, x, y)
	}
	c.StrokeLine2(draw.LineStyle{Color: Ink, Width: 0.5}, x(0), area.Min.Y, x(0), area.Max.Y)
	b.legend().draw(c, area.Max.Add(vg.Point{X: labels}))
}

func (b Bars) drawBar(c draw.Canvas, bar Bar, x func(float64) vg.Length, y vg.Length) {
	const half, whisker = 0.36 * barStep, 2.5
	reached := 0.0
	for i, part := range bar.Parts {
		from, to := x(reached), x(reached+part.Value)
		reached += part.Value
		c.SetColor(part.Colour)
		c.Fill(vg.Rectangle{Min: vg.Point{X: min(from, to), Y: y - half}, Max: vg.Point{X: max(from, to), Y: y + half}}.Path())
		if i > 0 { // so that parts can be told apart in grey
			c.StrokeLine2(draw.LineStyle{Color: white, Width: 0.5}, from, y-half, from, y+half)
		}
		if style := textStyle(7); part.Label != "" && style.Width(part.Label)+3 < to-from {
			style.XAlign, style.Color = draw.XCenter, part.Colour.contrast()
			c.FillText(style, vg.Point{X: (from + to) / 2, Y: y}, shortName(part.Label))
		}
	}
	if bar.Interval != nil {
		pen := draw.LineStyle{Color: Ink, Width: 0.8}
		c.StrokeLine2(pen, x(bar.Interval[0]), y, x(bar.Interval[1]), y)
		for _, end := range bar.Interval {
			if b.Low <= end && end <= b.High {
				c.StrokeLine2(pen, x(end), y-whisker, x(end), y+whisker)
			}
		}
	}
}
