package load

import (
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/runs"
)

// A Pair is the runs of two solvers, A and B, on the instances that they share.
type Pair struct {
	*runs.Set
	// Controls are the solvers that both inputs measured with the same code and settings, each as a pair of its own.
	// What they gain or lose is the machine's doing.
	Controls []*runs.Set
}

// ReadPair reads two arguments as Runs does, but without metrics. The solver may be left out where there is only one to mean.
func ReadPair(options RunOptions, a, b string) (*Pair, error) {
	options.noMetrics = true
	pathA, nameA := splitSolver(a)
	pathB, nameB := splitSolver(b)
	setA, err := readInput(pathA, options)
	if err != nil {
		return nil, err
	}
	setB := setA
	if pathB != pathA {
		setB, err = readInput(pathB, options)
	}
	if err != nil {
		return nil, err
	}
	inputA, inputB := input{setA, pathA}, input{setB, pathB}
	if nameA == "" && nameB == "" {
		nameA = onlyChanged(setA, setB)
	}
	solverA, err := inputA.chooseSolver(nameA, nameB)
	if err != nil {
		return nil, err
	}
	solverB, err := inputB.chooseSolver(nameB, nameA)
	if err != nil {
		return nil, err
	}
	set, err := pairOf(inputA, inputB, solverA, solverB)
	if err != nil {
		return nil, err
	}
	pair := &Pair{Set: set}
	for _, solver := range setA.Solvers {
		other := slices.IndexFunc(setB.Solvers, func(s runs.Solver) bool { return s.Name == solver.Name && s.Version == solver.Version })
		if pathA == pathB || solver.Version == "" || other < 0 {
			continue
		}
		if control, err := pairOf(inputA, inputB, solver.Name, solver.Name); err == nil {
			pair.Controls = append(pair.Controls, control)
		}
	}
	return pair, nil
}

// onlyChanged returns the one solver that both sets have or, of several, the one whose version differs; or else "".
func onlyChanged(a, b *runs.Set) string {
	var shared, changed []string
	for _, solver := range a.Solvers {
		other := slices.Index(b.SolverNames(), solver.Name)
		if other < 0 {
			continue
		}
		shared = append(shared, solver.Name)
		if b.Solvers[other].Version != solver.Version {
			changed = append(changed, solver.Name)
		}
	}
	if len(changed) == 1 {
		return changed[0]
	}
	if len(shared) == 1 {
		return shared[0]
	}
	return ""
}

// chooseSolver returns the solver that an argument names, or the input's only one, or that of the other argument.
func (in input) chooseSolver(named, other string) (string, error) {
	names := in.SolverNames()
	switch {
	case named != "":
		return named, nil
	case len(names) == 1:
		return names[0], nil
	case table.IndexOf(names, other) >= 0:
		return other, nil
	}
	return "", usage.Errorf("%s has several solvers (%s): name one, as in %s:%s", in.path, strings.Join(names, ", "), in.path, names[0])
}

func pairOf(a, b input, solverA, solverB string) (*runs.Set, error) {
	setA, err := keepSolvers(a.Set, a.path, solverA)
	if err != nil {
		return nil, err
	}
	setB, err := keepSolvers(b.Set, b.path, solverB)
	if err != nil {
		return nil, err
	}
	joined, err := joinRuns([]input{{setA, a.path}, {setB, b.path}}, keepApart)
	if err != nil {
		return nil, err
	}
	return finishRuns(joined)
}
