package report

import (
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A legend lies to the right of a plot, where it hides nothing.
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
	for i, entry := range l {
		at := corner.Add(vg.Point{X: vg.Length(i/legendRows) * l.columnWidth(), Y: -legendStep * (vg.Length(i%legendRows) + 0.5)})
		entry.thumbnail(c, at.Add(vg.Point{X: legendIndent - 10}))
		c.FillText(textStyle(legendFont), at.Add(vg.Point{X: legendIndent}), shortName(entry.name))
	}
}

func lineEntry(name string, style draw.LineStyle) legendEntry {
	return legendEntry{name, func(c draw.Canvas, at vg.Point) { c.StrokeLine2(style, at.X-7, at.Y, at.X+7, at.Y) }}
}
