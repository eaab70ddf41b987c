package report

import (
	"encoding/binary"
	"encoding/json"
	"html/template"
	"math"

	"github.com/solverfarm/solverfarm/analysis/plane"
	"github.com/solverfarm/solverfarm/results/table"
)

// An Explorer is a plane of points that the reader can colour, zoom and hover over.
type Explorer struct {
	Names    []string
	Points   []plane.Point
	Layers   []Layer
	Boundary []Outline     // shown on request, with any layer
	Backdrop []plane.Point // drawn in grey, behind the points
	// Optional marks points that are shown only on request, and OptionalName calls them something.
	Optional     []bool
	OptionalName string
}

// float32s packs numbers for a typed array; JSON writes bytes in base 64.
func float32s(values []float64) []byte {
	packed := make([]byte, 0, 4*len(values))
	for _, value := range values {
		packed = binary.LittleEndian.AppendUint32(packed, math.Float32bits(float32(value)))
	}
	return packed
}

func packPoints(points []plane.Point) []byte {
	flat := make([]float64, 0, 2*len(points))
	for _, p := range points {
		flat = append(flat, p[:]...)
	}
	return float32s(flat)
}

// data is safe within a script element, since the JSON encoder escapes < and >.
func (e *Explorer) data() (template.JS, error) {
	type layer struct {
		Layer
		Values []byte `json:"values"`
	}
	order := paintOrder(len(e.Points))
	layers := make([]layer, len(e.Layers))
	for i, l := range e.Layers {
		l.Codes = table.Pick(l.Codes, order)
		layers[i] = layer{l, float32s(table.Pick(l.values, order))}
	}
	optional := make([]byte, len(e.Points))
	for i, is := range table.Pick(e.Optional, order) {
		if is {
			optional[i] = 1
		}
	}
	data, err := json.Marshal(struct {
		Names    []string     `json:"names"`
		Points   []byte       `json:"points"`
		Backdrop []byte       `json:"backdrop"`
		Optional []byte       `json:"optional"`
		Layers   []layer      `json:"layers"`
		Boundary []Outline    `json:"boundary"`
		Markers  []plane.Ring `json:"markers"`
		Grey     Colour       `json:"grey"`
	}{
		table.Pick(e.Names, order), packPoints(table.Pick(e.Points, order)), packPoints(e.Backdrop), optional, layers,
		e.Boundary, []plane.Ring{marker(0), marker(1), marker(2), marker(3)}, Grey,
	})
	return template.JS(data), err
}
