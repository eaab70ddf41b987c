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

// AutoSelector reads a problem's built-in model.
func AutoSelector(problem plugins.Problem) (*Selector, error) {
	model, err := builtinModel(problem.Name)
	if err != nil {
		return nil, fmt.Errorf("the built-in model: %w", err)
	}
	return newSelector(model, problem, "")
}

func builtinModel(problem string) (*selector.Model, error) {
	file, err := models.Open("models/" + problem + ".model")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return selector.Read(file)
}
