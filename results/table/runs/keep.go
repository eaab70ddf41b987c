package runs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/results/table"
)

// Keep returns the set of the given instances and solvers, in that order. A solver may be given twice.
func (s *Set) Keep(instances, solvers []int) *Set {
	kept := *s
	kept.Instances = table.Pick(s.Instances, instances)
	kept.Solvers = table.Pick(s.Solvers, solvers)
	kept.Notes = slices.Clone(s.Notes)

	instancePlaces := slices.Repeat([]int32{-1}, len(s.Instances))
	for place, instance := range instances {
		instancePlaces[instance] = int32(place)
	}
	solverPlaces := make([][]int32, len(s.Solvers))
	for place, solver := range solvers {
		solverPlaces[solver] = append(solverPlaces[solver], int32(place))
	}
	count := 0
	for _, run := range s.Runs {
		if instancePlaces[run.Instance] >= 0 {
			count += len(solverPlaces[run.Solver])
		}
	}
	kept.Runs = make([]Run, 0, count)
	kept.Incumbents = map[int][]Incumbent{}
	origins := make([]int, 0, count)
	for r, run := range s.Runs {
		run.Instance = instancePlaces[run.Instance]
		if run.Instance < 0 {
			continue
		}
		for _, place := range solverPlaces[run.Solver] {
			run.Solver = place
			if incumbents := s.Incumbents[r]; incumbents != nil {
				kept.Incumbents[len(kept.Runs)] = incumbents
			}
			kept.Runs = append(kept.Runs, run)
			origins = append(origins, r)
		}
	}
	kept.Metrics = nil
	for _, metric := range s.Metrics {
		kept.Metrics = append(kept.Metrics, table.Column{Name: metric.Name, Values: table.Pick(metric.Values, origins)})
	}
	return &kept
}

// Shared returns the set of the instances on which every solver was run, and notes how many others there were.
// On those, a solver would be charged for runs that it never got.
func (s *Set) Shared() *Set {
	cells := s.Cells()
	shared := RunByAll(cells, len(s.Instances))
	if len(shared) == len(s.Instances) {
		return s
	}
	var lacking []string
	for solver, column := range cells {
		notRun := table.Where(len(column), func(i int) bool { return column[i].Status == NotRun })
		if len(notRun) > 0 {
			lacking = append(lacking, fmt.Sprintf("%s lacks %d", s.Solvers[solver].Name, len(notRun)))
		}
	}
	kept := s.Keep(shared, table.UpTo(len(s.Solvers)))
	kept.Notef("Only the %d of %d instances on which every solver was run are compared (%s).", len(shared), len(s.Instances), strings.Join(lacking, ", "))
	return kept
}
