package learn

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/solverfarm/solverfarm/analysis/internal/simd"
)

// A KernelKind names the form of a kernel.
type KernelKind string

// The kernels, of two points u and v.
const (
	Gaussian KernelKind = "gaussian" // exp(−γ‖u−v‖²)
	Cubic    KernelKind = "cubic"    // (γ u·v + offset)³
	Sigmoid  KernelKind = "sigmoid"  // tanh(γ u·v + offset)
	Linear   KernelKind = "linear"   // γ u·v + offset
)

// A Kernel measures the likeness of two points, whose coordinates should be of order one.
type Kernel struct {
	Kind   KernelKind `json:"kind"`
	Gamma  float64    `json:"gamma"`
	Offset float64    `json:"offset,omitempty"`
}

func (k Kernel) check() error {
	if !slices.Contains([]KernelKind{Gaussian, Cubic, Sigmoid, Linear}, k.Kind) || !(k.Gamma > 0) || math.IsInf(k.Gamma, 0) {
		return errors.New("unknown kernel")
	}
	return nil
}

// pointsAtOnce stay in the first-level cache, with tens of coordinates, while one query after another meets them.
const pointsAtOnce = 8 * simd.PanelSize

// fill sets out to the kernel between query and each point of whole panels.
func (k Kernel) fill(out, panels, query []float32) {
	gamma, offset := float32(k.Gamma), float32(k.Offset)
	if k.Kind == Gaussian {
		simd.Distances(out, panels, query)
		simd.Decay(out, gamma)
		return
	}
	simd.Dots(out, panels, query)
	if k.Kind == Cubic {
		simd.AffineCube(out, gamma, offset)
		return
	}
	simd.Affine(out, gamma, offset)
	if k.Kind == Sigmoid {
		simd.Tanh(out)
	}
}

// A pointSet is stored as panels, for fill.
type pointSet struct {
	panels      []float32
	count, dims int
}

func newPoints(count, dims int, coordinate func(point, axis int) float32) pointSet {
	return pointSet{simd.Panels(count, dims, coordinate), count, dims}
}

func pointsOf(x *mat.Dense, rows []int) pointSet {
	return newPoints(len(rows), x.RawMatrix().Cols, func(i, axis int) float32 { return float32(x.RawRowView(rows[i])[axis]) })
}

func allPoints(x *mat.Dense) pointSet {
	rows, dims := x.Dims()
	return newPoints(rows, dims, func(i, axis int) float32 { return float32(x.At(i, axis)) })
}

func (p pointSet) at(point, axis int) float32 { return p.panels[simd.Place(point, axis, p.dims)] }

func (p pointSet) pick(chosen []int) pointSet {
	return newPoints(len(chosen), p.dims, func(i, axis int) float32 { return p.at(chosen[i], axis) })
}

// padded is the length of a row of kernel values.
func (p pointSet) padded() int { return simd.Padded(p.count, simd.PanelSize) }
