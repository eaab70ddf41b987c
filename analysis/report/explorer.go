package report

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"html/template"
	"math"
	"slices"

	"github.com/solverfarm/solverfarm/analysis/plane"
	"github.com/solverfarm/solverfarm/analysis/solid"
	"github.com/solverfarm/solverfarm/results/table"
)

// An Explorer is a plane of points that the reader can colour, zoom and hover over, and turn if they have depths.
type Explorer struct {
	Names    []string
	Points   []plane.Point
	Layers   []Layer
	Boundary []Outline     // shown on request, with any layer
	Backdrop []plane.Point // drawn in grey, behind the points

	// Depths are the points' third coordinates, and nil in a plane. With them, Boundary and Backdrop show only from the front.
	Depths     []float64
	Viewpoints []Viewpoint // offered in a menu; the first is the front
}

// A Viewpoint is a direction from which to look at points in three dimensions.
type Viewpoint struct {
	Name string     `json:"name"`
	View solid.View `json:"view"`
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

func packFaces(faces []solid.Face) []byte {
	var flat []float64
	for _, face := range faces {
		for _, corner := range face {
			flat = append(flat, corner[:]...)
		}
	}
	return float32s(flat)
}

// data is safe within a script element, since the JSON encoder escapes < and >.
func (e *Explorer) data() (template.JS, error) {
	type layer struct {
		Layer
		Values []byte `json:"values"`
		Bodies []int  `json:"bodies"` // by outline
	}
	order := paintOrder(len(e.Points))
	var bodies [][]byte
	layers := make([]layer, len(e.Layers))
	for i, l := range e.Layers {
		l.Codes = table.Pick(l.Codes, order)
		layers[i] = layer{Layer: l, Values: float32s(table.Pick(l.values, order))}
		for _, outline := range l.Outlines {
			packed := packFaces(outline.Faces)
			// Several layers show the same footprint, which is stored once.
			place := slices.IndexFunc(bodies, func(body []byte) bool { return bytes.Equal(body, packed) })
			if place < 0 {
				place = len(bodies)
				bodies = append(bodies, packed)
			}
			layers[i].Bodies = append(layers[i].Bodies, place)
		}
	}
	data, err := json.Marshal(struct {
		Names      []string     `json:"names"`
		Points     []byte       `json:"points"`
		Backdrop   []byte       `json:"backdrop"`
		Layers     []layer      `json:"layers"`
		Boundary   []Outline    `json:"boundary"`
		Markers    []plane.Ring `json:"markers"`
		Grey       Colour       `json:"grey"`
		Depths     []byte       `json:"depths"`
		Bodies     [][]byte     `json:"bodies"`
		Viewpoints []Viewpoint  `json:"viewpoints"`
	}{
		table.Pick(e.Names, order), packPoints(table.Pick(e.Points, order)), packPoints(e.Backdrop), layers,
		e.Boundary, []plane.Ring{marker(0), marker(1), marker(2), marker(3)}, Grey,
		float32s(table.Pick(e.Depths, order)), bodies, e.Viewpoints,
	})
	return template.JS(data), err
}
