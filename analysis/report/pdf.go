package report

import (
	"image/color"
	"strings"
	"unicode"

	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgpdf"
)

// mendedPDF works around two faults of vgpdf.
type mendedPDF struct{ *vgpdf.Canvas }

// SetColor passes channels that are not multiplied by alpha, which vgpdf would do a second time.
func (c mendedPDF) SetColor(paint color.Color) {
	if translucent, ok := paint.(color.NRGBA); ok {
		paint = color.RGBA(translucent)
	}
	c.Canvas.SetColor(paint)
}

// FillString draws text beyond ASCII as outlines, because vgpdf garbles it.
func (c mendedPDF) FillString(face font.Face, at vg.Point, text string) {
	if !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		c.Canvas.FillString(face, at, text)
		return
	}
	const em = 1024
	point := func(p fixed.Point26_6) vg.Point {
		return at.Add(vg.Point{X: vg.Length(p.X), Y: -vg.Length(p.Y)}.Scale(face.Font.Size / (64 * em)))
	}
	for _, r := range text {
		glyph, _ := face.Face.GlyphIndex(nil, r) // an unknown letter is drawn as a box
		segments, _ := face.Face.LoadGlyph(nil, glyph, fixed.I(em), nil)
		var path vg.Path
		var pen vg.Point
		for _, s := range segments {
			first := point(s.Args[0])
			switch s.Op {
			case sfnt.SegmentOpMoveTo:
				path.Move(first)
				pen = first
			case sfnt.SegmentOpQuadTo:
				end := point(s.Args[1])
				path.CubeTo(pen.Add(first.Scale(2)).Scale(1.0/3), end.Add(first.Scale(2)).Scale(1.0/3), end)
				pen = end
			default:
				path.Line(first)
				pen = first
			}
		}
		if path != nil {
			c.Fill(path)
		}
		at.X += face.Width(string(r))
	}
}
