package report

import (
	"fmt"
	"image"
	"image/png"
	"io"
	"math"
	"strings"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/solverfarm/solverfarm/internal/usage"
)

// A Format is a figure's file format, and its extension.
type Format string

// The formats.
const (
	PNG Format = "png"
	PDF Format = "pdf"
	SVG Format = "svg"
)

// ParseFormats reads names of formats, or "none".
func ParseFormats(names []string) ([]Format, error) {
	var formats []Format
	seen := map[Format]bool{"none": true}
	for _, name := range names {
		switch format := Format(strings.ToLower(name)); {
		case seen[format]:
		case format == PNG, format == PDF, format == SVG:
			formats, seen[format] = append(formats, format), true
		default:
			return nil, usage.Unknown("figure format", name, []string{"png", "pdf", "svg", "none"})
		}
	}
	return formats, nil
}

const (
	dotsPerInch      = 300
	pageDotsPerInch  = 120
	chartDotsPerInch = 135
	figureHeight     = 3.5 * vg.Inch // a column of a journal
	margin           = 4             // points
)

// A Figure is a Scatter, a Chart or Bars.
type Figure interface {
	title() string
	size() vg.Point // with the margins
	// draw also gets the canvas's pixels, if it has any.
	draw(c draw.Canvas, pixels *image.RGBA)
}

// WriteFigure renders a figure.
func WriteFigure(w io.Writer, figure Figure, format Format) error {
	paint := func(c vg.CanvasSizer, pixels *image.RGBA) {
		figure.draw(draw.Crop(draw.New(c), margin, -margin, margin, -margin), pixels)
	}
	size := figure.size()
	switch format {
	case PDF:
		c := vgpdf.New(size.X, size.Y)
		paint(mendedPDF{c}, nil)
		_, err := c.WriteTo(w)
		return err
	case SVG:
		c := vgsvg.New(size.X, size.Y)
		paint(c, nil)
		var svg strings.Builder
		if _, err := c.WriteTo(&svg); err != nil {
			return err
		}
		// Few machines have Liberation Sans, and the others have the same widths.
		_, err := io.WriteString(w, strings.ReplaceAll(svg.String(), "font-family:Liberation Sans;", "font-family:Liberation Sans,Arial,Helvetica,sans-serif;"))
		return err
	}
	c := vgimg.NewWith(vgimg.UseWH(size.X, size.Y), vgimg.UseDPI(dotsPerInch))
	pixels, _ := c.Image().(*image.RGBA)
	paint(c, pixels)
	return (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(w, c.Image())
}

func textStyle(size vg.Length) text.Style {
	return text.Style{
		Color: Ink, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size},
		YAlign: draw.YCenter, Handler: plot.DefaultTextHandler,
	}
}

// printable keeps a user's name to one short line that is valid in XML.
func printable(name string, most int) string { return Shorten(oneLine(name), most) }

func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}

// Abridge keeps a user's name to one line of so many letters. It keeps both ends, since names often differ in the last.
func Abridge(name string, most int) string {
	runes := []rune(oneLine(name))
	if len(runes) <= most {
		return string(runes)
	}
	tail := most * 2 / 5
	return string(runes[:most-tail-1]) + "…" + string(runes[len(runes)-tail:])
}

// shortName fits a name into a figure. It keeps the end, where one solver's settings differ, and the mark of an
// unchecked solver.
func shortName(label string) string {
	name := strings.TrimSuffix(label, uncheckedMark)
	return Abridge(name, 32) + label[len(name):]
}

func newPlot(title, xLabel, yLabel string) *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	p.Title.Text, p.Title.TextStyle.Font, p.Title.Padding = printable(title, 52), textStyle(9.5).Font, 5
	p.X.Label.Text, p.Y.Label.Text = xLabel, yLabel
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Tick.Label.Font = textStyle(9).Font, textStyle(8).Font
		axis.Padding, axis.Tick.Length, axis.Label.Padding = 0, 3, 2
		axis.Tick.Marker = plot.TickerFunc(roundTicks)
	}
	return p
}

func gridStyle() draw.LineStyle { return draw.LineStyle{Color: Colour(0xe8e8e8), Width: 0.5} }

// roundTicks labels four to eight multiples of a round step.
func roundTicks(low, high float64) []plot.Tick {
	step := math.Pow(10, math.Floor(math.Log10((high-low)/8)))
	for _, factor := range []float64{2, 2.5, 2} {
		if (high-low)/step > 8 {
			step *= factor
		}
	}
	var ticks []plot.Tick
	for i := range 9 {
		if value := (math.Ceil(low/step) + float64(i)) * step; value <= high+1e-9*step {
			ticks = append(ticks, plot.Tick{Value: min(value, high), Label: fmt.Sprintf("%.6g", value)})
		}
	}
	return ticks
}
