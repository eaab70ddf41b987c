package report

import (
	"cmp"
	"image"
	imagedraw "image/draw"
	"math"
	"math/rand/v2"
	"slices"

	"golang.org/x/image/vector"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/solverfarm/solverfarm/analysis/plane"
)

// A Scatter shows one layer of a plane, in a square.
type Scatter struct {
	Points []plane.Point
	Frame  []plane.Point // the view holds these, so that figures with one frame can be compared
	Layer
	AxisNames [2]string // z₁ and z₂ if empty
}

const (
	scatterWidth = figureHeight - 2*margin
	barWidth     = 74
	mostStretch  = 3 // of one axis against the other, to fill the square
)

func (o Outline) lineStyle() draw.LineStyle {
	if o.Dashed {
		return draw.LineStyle{Color: o.Colour, Width: 0.7, Dashes: []vg.Length{3, 2}}
	}
	return draw.LineStyle{Color: o.Colour, Width: 0.7}
}

func (s Scatter) legend() legend {
	var l legend
	for _, category := range s.named() {
		l = append(l, legendEntry{category.Name, func(c draw.Canvas, at vg.Point) { fillMarker(c, category.Style, at, 2.5) }})
	}
	for _, outline := range s.Outlines {
		if outline.Name != "" && len(outline.Region) > 0 {
			l = append(l, lineEntry(outline.Name, outline.lineStyle()))
		}
	}
	return l
}

func (s Scatter) title() string { return s.Title }

func (s Scatter) size() vg.Point {
	return vg.Point{X: scatterWidth + max(s.legend().width(), barWidth) + 2*margin, Y: figureHeight}
}

func (s Scatter) draw(c draw.Canvas, pixels *image.RGBA) {
	low, high := plane.Bounds(s.Frame)
	p := newPlot(s.Title, cmp.Or(s.AxisNames[0], "z₁"), cmp.Or(s.AxisNames[1], "z₂"))
	for i, axis := range []*plot.Axis{&p.X, &p.Y} {
		reach := 0.53 * max(high[i]-low[i], (high[1-i]-low[1-i])/mostStretch, 1e-9)
		axis.Min, axis.Max = (low[i]+high[i])/2-reach, (low[i]+high[i])/2+reach
	}
	left := draw.Crop(c, 0, scatterWidth-c.Size().X, 0, 0)
	size := p.DataCanvas(left).Size()
	left = draw.Crop(left, 0, min(0, size.Y-size.X), 0, min(0, size.X-size.Y))
	p.Draw(left)
	area := p.DataCanvas(left)
	x, y := p.Transforms(&area)
	locate := func(p plane.Point) vg.Point { return vg.Point{X: x(p[0]), Y: y(p[1])} }

	paths := make([]vg.Path, len(s.Outlines))
	for i, outline := range s.Outlines {
		for _, ring := range outline.Region {
			paths[i] = append(paths[i], polygon(ring, locate)...)
		}
		if !outline.Dashed && paths[i] != nil {
			c.SetColor(outline.Colour.withAlpha(0x38))
			c.Fill(paths[i])
		}
	}
	s.drawPoints(c, pixels, locate)
	for i, outline := range s.Outlines {
		// The rings of a body's shadow overlap, and would be drawn as a tangle.
		if paths[i] != nil && outline.Faces == nil {
			c.SetLineStyle(outline.lineStyle())
			c.Stroke(paths[i])
		}
	}
	s.legend().draw(c, area.Max)
	if s.Ticks != nil {
		s.drawBar(c, vg.Point{X: area.Max.X + 10, Y: area.Min.Y}, area.Size().Y-legendStep*vg.Length(len(s.legend()))-6)
	}
}

func (s Scatter) drawBar(c draw.Canvas, corner vg.Point, height vg.Length) {
	const thickness = 8
	for step := range shades {
		c.SetColor(shade(step))
		// Each band reaches the top, so that no seam shows between two.
		c.Fill(vg.Rectangle{Min: corner.Add(vg.Point{Y: height * vg.Length(step) / shades}), Max: corner.Add(vg.Point{X: thickness, Y: height})}.Path())
	}
	for _, tick := range s.Ticks {
		c.FillText(textStyle(legendFont), corner.Add(vg.Point{X: thickness + 3, Y: height * vg.Length(tick.Place)}), tick.Label)
	}
}

func polygon(ring plane.Ring, locate func(plane.Point) vg.Point) vg.Path {
	var path vg.Path
	for i, p := range ring {
		if i == 0 {
			path.Move(locate(p))
		} else {
			path.Line(locate(p))
		}
	}
	path.Close()
	return path
}

func fillMarker(c draw.Canvas, style Style, at vg.Point, radius vg.Length) {
	if style.Marker == 0 {
		c.DrawGlyphNoClip(draw.GlyphStyle{Color: style.Colour, Radius: radius, Shape: draw.CircleGlyph{}}, at)
		return
	}
	c.SetColor(style.Colour)
	c.Fill(polygon(marker(style.Marker), func(p plane.Point) vg.Point {
		return at.Add(vg.Point{X: vg.Length(p[0]), Y: vg.Length(p[1])}.Scale(radius))
	}))
}

// paintOrder is a fixed shuffle, so that no family hides another for coming later in the table.
func paintOrder(n int) []int { return rand.New(rand.NewPCG(1, 1)).Perm(n) }

// drawPoints leaves out points that would be hidden, which keeps vector files small.
func (s Scatter) drawPoints(c draw.Canvas, pixels *image.RGBA, locate func(plane.Point) vg.Point) {
	radius := vg.Length(min(max(9/math.Pow(float64(len(s.Points)), 0.25), 0.6), 2.2))
	var visible []int // from front to back
	covered := map[image.Point]bool{}
	order := paintOrder(len(s.Points))
	for _, grey := range []bool{false, true} {
		for _, i := range order {
			at := locate(s.Points[i]).Scale(1.5 / radius)
			if cell := image.Pt(int(at.X), int(at.Y)); (s.Legend[s.Codes[i]].Colour == Grey) == grey && !covered[cell] {
				covered[cell], visible = true, append(visible, i)
			}
		}
	}
	var stamps [markerCount]*image.Alpha
	for kind := range stamps {
		stamps[kind] = stamp(kind, radius.Dots(dotsPerInch))
	}
	for _, i := range slices.Backward(visible) {
		style, at := s.Legend[s.Codes[i]].Style, locate(s.Points[i])
		if pixels == nil {
			fillMarker(c, style, at, radius)
			continue
		}
		// Copying a ready marker is many times faster than filling its path.
		mask := stamps[style.Marker]
		corner := image.Pt(int(math.Round(at.X.Dots(dotsPerInch))), pixels.Rect.Dy()-int(math.Round(at.Y.Dots(dotsPerInch)))).Sub(mask.Rect.Max.Div(2))
		imagedraw.DrawMask(pixels, mask.Rect.Add(corner), image.NewUniform(style.Colour), image.Point{}, mask, image.Point{}, imagedraw.Over)
	}
}

func stamp(kind int, radius float64) *image.Alpha {
	half := math.Ceil(1.6 * radius)
	raster := vector.NewRasterizer(2*int(half), 2*int(half))
	pen := raster.MoveTo
	for _, p := range marker(kind) {
		pen(float32(half+radius*p[0]), float32(half-radius*p[1]))
		pen = raster.LineTo
	}
	raster.ClosePath()
	mask := image.NewAlpha(raster.Bounds())
	raster.Draw(mask, mask.Rect, image.Opaque, image.Point{})
	return mask
}
