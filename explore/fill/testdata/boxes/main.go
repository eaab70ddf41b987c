// Command boxes is a plugin with its own generator and features. An instance is a box, and its optimum is its area.
package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/solverfarm/solverfarm/plugins"
)

type box struct{ width, height float64 }

func (b box) WriteTo(w io.Writer) (int64, error) {
	n, err := fmt.Fprintln(w, b.width, b.height)
	return int64(n), err
}

type engine struct{ box }

func (e *engine) Load(input plugins.Input) error { e.box = input.Instance.(box); return nil }
func (*engine) Solve(func() bool) error          { return nil }
func (e *engine) Answer() (plugins.Answer, error) {
	return plugins.Answer{Objective: fmt.Sprint(e.width * e.height)}, nil
}

func main() {
	plugins.Serve(plugins.Plugin{
		Solvers: []plugins.Solver{{Name: "area", Problem: "boxes", New: func() plugins.Engine { return &engine{} }}},
		Problems: []plugins.Problem{{
			Name: "boxes",
			Generators: []plugins.Generator{{
				Name:       "flat",
				Parameters: []plugins.Parameter{{Name: "width", Integer: true, Min: 1, Max: 1000}, {Name: "height", Min: 0.1, Max: 1000}},
				Estimate: func(v []float64) (int64, error) {
					if v[1] > v[0] {
						return 0, errors.New("it is not flat")
					}
					return int64(v[0] * v[1]), nil
				},
				Generate: func(v []float64, _ uint64) (plugins.Instance, error) { return box{v[0], v[1]}, nil },
			}},
			FeatureSets: []plugins.FeatureSet{{
				Name: "sides", Features: []string{"width", "height"},
				Compute: func(i plugins.Instance) []float64 { return []float64{i.(box).width, i.(box).height} },
			}},
		}},
	})
}
