package report

import (
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A legend lies to the right of a plot or below it, where it hides nothing.
type legend []legendEntry

type legendEntry struct {
	name      string
	thumbnail func(c draw.Canvas, centre vg.Point)
}

const (
	legendFont   = 8
	legendIndent = 24 // from the plot to the names
	legendRows   = 24
	legendStep   = 9.5
	legendGap    = 5
)

func (l legend) columnWidth() vg.Length {
	var widest vg.Length
	for _, entry := range l {
		widest = max(widest, textStyle(legendFont).Width(shortName(entry.name)))
	}
	return legendIndent + widest
}

func (l legend) width() vg.Length {
	return l.columnWidth() * vg.Length((len(l)+legendRows-1)/legendRows)
}

func (l legend) draw(c draw.Canvas, corner vg.Point) {
	l.drawColumns(c, corner, legendRows, l.columnWidth())
}

func (l legend) drawColumns(c draw.Canvas, corner vg.Point, rows int, step vg.Length) {
	for i, entry := range l {
		at := corner.Add(vg.Point{X: vg.Length(i/rows) * step, Y: -legendStep * (vg.Length(i%rows) + 0.5)})
		entry.thumbnail(c, at.Add(vg.Point{X: legendIndent - 10}))
		c.FillText(textStyle(legendFont), at.Add(vg.Point{X: legendIndent}), shortName(entry.name))
	}
}

func lineEntry(name string, style draw.LineStyle) legendEntry {
	return legendEntry{name, func(c draw.Canvas, at vg.Point) { c.StrokeLine2(style, at.X-7, at.Y, at.X+7, at.Y) }}
}

// rowsBelow is the number of rows of a legend that lies below a plot of the given width.
func (l legend) rowsBelow(width vg.Length) int {
	columns := max(1, int(width/(l.columnWidth()+legendGap)))
	return (len(l) + columns - 1) / columns
}

func (l legend) heightBelow(width vg.Length) vg.Length {
	if len(l) == 0 {
		return 0
	}
	return legendGap + legendStep*vg.Length(l.rowsBelow(width))
}

// drawBelow centres the legend in the width that starts at the corner.
func (l legend) drawBelow(c draw.Canvas, corner vg.Point, width vg.Length) {
	if len(l) == 0 {
		return
	}
	rows, step := l.rowsBelow(width), l.columnWidth()+legendGap
	indent := (width - step*vg.Length((len(l)+rows-1)/rows)) / 2
	l.drawColumns(c, corner.Add(vg.Point{X: indent, Y: -legendGap}), rows, step)
}
