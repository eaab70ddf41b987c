// Package compare scores solvers and tests whether one is faster than another.
//
// A run that did not finish is never dropped and never taken for a time. It costs a multiple of the time limit in a
// score, and counts as the limit in a ratio. A run that racing stopped is known only to have needed more than it got, so
// what rests on it is a bound.
package compare

import (
	"encoding/json"
	"math"

	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/runs"
)

// DefaultShift is the the shift of the geometric mean, in seconds, as in Mittelmann's benchmarks.
const DefaultShift = 10

// A Study is the results of some solvers, each of which was run on every instance. Its methods do not change it.
type Study struct {
	Solvers []runs.Solver
	Cells   [][]runs.Cell // by solver and instance
	// Groups numbers the instances from 0, with no gaps. Instances with one number count as one piece of evidence.
	Groups []int

	Measure  table.Measure
	Maximize bool
	Limit    float64 // seconds; it may be 0 only if every cell is solved
	Shift    float64 // seconds
}

// NewStudy reduces each solver's runs on an instance to one cell. See [runs.Set.Shared] for sets with gaps.
func NewStudy(set *runs.Set) *Study { return StudyOfCells(set, set.Cells()) }

// StudyOfCells is [NewStudy] for a set whose runs have been reduced to cells already.
func StudyOfCells(set *runs.Set, cells [][]runs.Cell) *Study {
	return &Study{
		Solvers: set.Solvers, Cells: cells, Groups: set.Groups(),
		Measure: set.Measure, Maximize: set.Maximize, Limit: set.Limit, Shift: DefaultShift,
	}
}

// Len returns the number of instances.
func (s *Study) Len() int { return len(s.Groups) }

// On returns the study of some of the instances.
func (s *Study) On(instances []int) *Study {
	part := *s
	part.Cells = make([][]runs.Cell, len(s.Cells))
	for solver, column := range s.Cells {
		part.Cells[solver] = table.Pick(column, instances)
	}
	part.Groups = make([]int, len(instances))
	numbers := map[int]int{}
	for i, instance := range instances {
		if _, known := numbers[s.Groups[instance]]; !known {
			numbers[s.Groups[instance]] = len(numbers)
		}
		part.Groups[i] = numbers[s.Groups[instance]]
	}
	return &part
}

// A Family is the part of a study that one source of instances makes up.
type Family struct {
	Name      string
	Instances []int // in the whole study
	*Study
}

// Families splits the study of a set. It returns nil if all instances are of one family.
func (s *Study) Families(set *runs.Set) []Family {
	names, numbers := set.Families()
	if len(names) < 2 {
		return nil
	}
	families := make([]Family, len(names))
	for instance, family := range numbers {
		families[family].Instances = append(families[family].Instances, instance)
	}
	for f := range families {
		families[f].Name = names[f]
		families[f].Study = s.On(families[f].Instances)
	}
	return families
}

// better reports whether a is a strictly better value than b.
func (s *Study) better(a, b float64) bool {
	if s.Measure == table.Objective && s.Maximize {
		return a > b
	}
	return a < b
}

// A Number is NaN if it is unknown or does not apply. JSON has null for that, and for an infinity.
type Number float64

var unknown = Number(math.NaN())

// Known reports whether the number is finite.
func (n Number) Known() bool { return !math.IsNaN(float64(n)) && !math.IsInf(float64(n), 0) }

// MarshalJSON writes null for a number that is not known.
func (n Number) MarshalJSON() ([]byte, error) {
	if !n.Known() {
		return []byte("null"), nil
	}
	return json.Marshal(float64(n))
}
