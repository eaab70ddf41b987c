// Package runs holds single runs of solvers on instances, which is what comparisons work on, and reads tables of them.
package runs

import (
	"fmt"
	"math"
	"strings"

	"github.com/solverfarm/solverfarm/results/table"
)

// MaxRuns bounds the runs of a set. Larger input is refused while it is read.
const MaxRuns = 20_000_000

// A Set is the runs of some solvers on some instances.
type Set struct {
	Name string
	Date string // when it was measured, where the input says so once for all runs
	// Measure says whether a run's Seconds or its Objective is compared.
	Measure  table.Measure
	Maximize bool // a greater objective is better
	Clock    Clock
	Limit    float64 // seconds for one run; 0 if unknown

	Instances []Instance
	Solvers   []Solver
	Hosts     []string
	Origins   []Origin
	Runs      []Run
	// Metrics hold a value for each run, and NaN where it has none.
	Metrics []table.Column
	// Incumbents holds, by index in Runs, the solutions that a run found, in the order of time.
	Incumbents map[int][]Incumbent

	// Notes are what a reader of any result should know about the input.
	Notes []string
}

// A Clock says what a run's Seconds count. Some inputs do not say, and have the zero value.
type Clock string

// The clocks.
const (
	CPU  Clock = "CPU"
	Wall Clock = "wall"
)

// An Instance is one input of the solvers.
type Instance struct {
	Name, Family string
	Task         string // tells apart instances of one name, such as a program that is checked for two properties
	Hash         string // of its content; "" if unknown
	// ParameterSet is equal for the repetitions of one parameter set, and "" for an instance that stands alone.
	ParameterSet string
	Generator    string
	Parameters   []Parameter
}

// A Parameter is a generator's parameter that is a number.
type Parameter struct {
	Name  string
	Value float64
}

// A Solver is one program with one setting, as one input measured it.
type Solver struct {
	Name string
	// Series is equal for solvers that differ only in Cores, and "" if unknown.
	Series    string
	Cores     int
	Version   string   // covers its code and its settings; "" if unknown
	Unchecked bool     // nothing verified its answers
	Timing    string   // the span that its clock covers; "" if unknown
	CPUModels []string // sorted

	// Column is its name in its own input, where Name may be longer to tell inputs apart.
	Column string
	// Sitting is equal for solvers whose runs were interleaved, and "" if that is unknown.
	Sitting string
	// Drift is how the machine's speed has changed since its runs were measured, as new over old time; 0 if unknown.
	Drift float64
}

// A Run is one solver's attempt at one instance.
type Run struct {
	Instance, Solver int32
	Number           int32 // from 1; 0 if the input does not count them
	Host             int32 // in Set.Hosts, or NoHost
	Origin           int32 // in Set.Origins, or NoOrigin
	Status           Status
	// Seconds is a time only if the status is OK. Otherwise it says when the run ended, and may be NaN.
	Seconds   float64
	Objective float64 // NaN if the run gave no number
	Memory    float64 // peak, in bytes; NaN if unknown
	Reason    string  // why it is not OK
}

// An Origin is where the logs of an instance's runs are.
type Origin struct {
	Bundle   string // its path
	Instance string // its name there
}

// These stand for a host that the input does not name, and for an input that has no logs.
const (
	NoHost   = -1
	NoOrigin = -1
)

// An Incumbent is a run's best solution from some moment on.
type Incumbent struct{ Seconds, Objective float64 }

// NewRun returns a run of which nothing but the status and the seconds is known.
func NewRun(instance, solver int, status Status, seconds float64) Run {
	return Run{
		Instance: int32(instance), Solver: int32(solver), Host: NoHost, Origin: NoOrigin,
		Status: status, Seconds: seconds, Objective: math.NaN(), Memory: math.NaN(),
	}
}

// SolverNames returns the solvers' names.
func (s *Set) SolverNames() []string {
	names := make([]string, len(s.Solvers))
	for i, solver := range s.Solvers {
		names[i] = solver.Name
	}
	return names
}

// Notef adds a note.
func (s *Set) Notef(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

// CheckSize refuses a set that is past a limit.
func (s *Set) CheckSize() error {
	switch {
	case len(s.Runs) > MaxRuns:
		return fmt.Errorf("more than the limit of %d runs", MaxRuns)
	case len(s.Instances) > table.MaxRows:
		return fmt.Errorf("more than the limit of %d instances", table.MaxRows)
	case len(s.Solvers) > table.MaxSolvers:
		return fmt.Errorf("more than the limit of %d solvers", table.MaxSolvers)
	case len(s.Instances)*len(s.Solvers) > MaxRuns:
		return fmt.Errorf("more than the limit of %d pairs of an instance and a solver", MaxRuns)
	}
	return nil
}

// Names numbers names in the order in which they first come.
type Names struct {
	List    []string
	indices map[string]int
}

// Index returns a name's number, and whether the name is new. It copies a new name, which may be part of a long line.
func (n *Names) Index(name string) (index int, isNew bool) {
	if last := len(n.List) - 1; last >= 0 && n.List[last] == name { // Tables repeat a name on neighbouring rows.
		return last, false
	}
	index, known := n.indices[name]
	if known {
		return index, false
	}
	if n.indices == nil {
		n.indices = map[string]int{}
	}
	name = strings.Clone(name)
	n.indices[name] = len(n.List)
	n.List = append(n.List, name)
	return len(n.List) - 1, true
}

// Families numbers the instances' families in the order in which they first come, and returns each instance's number.
func (s *Set) Families() (names []string, numbers []int) {
	var families Names
	numbers = make([]int, len(s.Instances))
	for i, instance := range s.Instances {
		numbers[i], _ = families.Index(instance.Family)
	}
	return families.List, numbers
}

// Groups numbers the instances from 0, so that the repetitions of one parameter set share a number.
func (s *Set) Groups() []int {
	groups := make([]int, len(s.Instances))
	bySet := map[string]int{}
	count := 0
	for i, instance := range s.Instances {
		group, known := bySet[instance.ParameterSet]
		if !known {
			group = count
			count++
		}
		if !known && instance.ParameterSet != "" {
			bySet[instance.ParameterSet] = group
		}
		groups[i] = group
	}
	return groups
}
