package solve

import (
	"embed"
	"fmt"

	"github.com/solverfarm/solverfarm/analysis/selector"
	"github.com/solverfarm/solverfarm/plugins"
)

// Auto is the solver's name that leaves the choice to the problem's built-in model.
const Auto = "auto"

// models holds what scripts/auto/train.sh wrote.
//
//go:embed models/*.model
var models embed.FS

// AutoSelector reads a problem's built-in model. Outside the training range it keeps to the single best solver,
// since a guess on a large network can run into another solver's quadratic case.
func AutoSelector(problem plugins.Problem) (*Selector, error) {
	model, err := builtinModel(problem.Name)
	if err != nil {
		return nil, fmt.Errorf("the built-in model: %w", err)
	}
	s, err := newSelector(model, problem, "")
	if err != nil {
		return nil, err
	}
	s.fallback = &s.solvers[model.SingleBest]
	return s, nil
}

func builtinModel(problem string) (*selector.Model, error) {
	file, err := models.Open("models/" + problem + ".model")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return selector.Read(file)
}
