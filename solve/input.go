package solve

import (
	"github.com/solverfarm/solverfarm/flow/dimacs"
	"github.com/solverfarm/solverfarm/flow/features"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/plugins/builtin"
)

// input is a file that has been read as far as its problem line, so that a mistaken option is
// refused before the long part.
type input struct {
	*dimacs.Reader
	problem plugins.Problem
	read    func() (plugins.Instance, error)
}

func open(path string) (input, error) {
	r, err := dimacs.Open(path)
	if err != nil {
		return input{}, usage.Mark(err)
	}
	problem, read, err := builtin.Detect(r)
	if err != nil {
		r.Close()
		return input{}, usage.Mark(err)
	}
	return input{r, problem, read}, nil
}

// readForFeatures is read, and makes sure that there is memory left to compute the features.
func (in input) readForFeatures() (plugins.Instance, error) {
	instance, err := in.read()
	if err != nil {
		return nil, err
	}
	header, _ := in.Header()
	return instance, features.Footprint.Check(header.Nodes, header.Arcs)
}
