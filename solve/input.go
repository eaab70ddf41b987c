package solve

import (
	"io"

	"github.com/solverfarm/solverfarm/flow/dimacs"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/plugins/builtin"
)

// input is a file that has been read as far as its problem line, so that a mistaken option is
// refused before the long part.
type input struct {
	io.Closer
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
