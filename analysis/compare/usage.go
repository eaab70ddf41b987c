package compare

import (
	"math"
	"slices"

	"github.com/solverfarm/solverfarm/results/bundle"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/runs"
)

// A Usage is what a solver needed besides time.
type Usage struct {
	Name string `json:"name"`
	// PeakMemory is the most that any of its runs had, in bytes.
	PeakMemory Number `json:"peak_memory_bytes"`
	// Metrics has the mean of each metric that it reports.
	Metrics map[string]MetricMean `json:"metrics,omitempty"`
}

// A MetricMean is taken over the instances that were solved by all solvers that report the metric, as in Downward Lab.
// On the others, a solver that stopped early would look frugal.
type MetricMean struct {
	Mean      Number `json:"mean"`
	Instances int    `json:"instances"`
}

// Usages returns each solver's usage on all of a set's instances, and in each family.
func (s *Study) Usages(set *runs.Set, families []Family) (whole []Usage, byFamily [][]Usage) {
	parts := [][]int{table.UpTo(s.Len())}
	for _, family := range families {
		parts = append(parts, family.Instances)
	}
	usages := make([][]Usage, len(parts))
	peaks := peakMemories(set)
	for p, instances := range parts {
		for solver, column := range peaks {
			usage := Usage{Name: s.Solvers[solver].Name, PeakMemory: unknown, Metrics: map[string]MetricMean{}}
			for _, i := range instances {
				if column[i] > 0 && !(usage.PeakMemory >= Number(column[i])) {
					usage.PeakMemory = Number(column[i])
				}
			}
			usages[p] = append(usages[p], usage)
		}
	}
	for _, metric := range set.Metrics {
		means := s.cellMeans(set, metric.Values)
		reporters := table.Where(len(means), func(solver int) bool { return means[solver] != nil })
		for p, instances := range parts {
			shared := slices.DeleteFunc(slices.Clone(instances), func(i int) bool {
				return slices.ContainsFunc(reporters, func(solver int) bool { return means[solver][i].Count == 0 })
			})
			for _, solver := range reporters {
				var mean table.Mean
				for _, i := range shared {
					mean.Add(means[solver][i].Sum / means[solver][i].Count)
				}
				usages[p][solver].Metrics[metric.Name] = MetricMean{Number(mean.Sum / mean.Count), len(shared)}
			}
		}
	}
	return usages[0], usages[1:]
}

// peakMemories returns bytes by solver and instance, and 0 where they are unknown. The solvers of a plugin share its
// process, whose peak says nothing of any one of them.
func peakMemories(set *runs.Set) [][]float64 {
	peaks := make([][]float64, len(set.Solvers))
	for solver := range peaks {
		peaks[solver] = make([]float64, len(set.Instances))
	}
	for _, run := range set.Runs {
		if set.Solvers[run.Solver].Timing != bundle.TimingSolve && run.Memory > peaks[run.Solver][run.Instance] {
			peaks[run.Solver][run.Instance] = run.Memory
		}
	}
	return peaks
}

// cellMeans gathers the values of the runs of solved cells. A solver that has none gets nil.
func (s *Study) cellMeans(set *runs.Set, values []float64) [][]table.Mean {
	means := make([][]table.Mean, len(s.Solvers))
	for r, run := range set.Runs {
		if math.IsNaN(values[r]) || s.Cells[run.Solver][run.Instance].Status != runs.OK {
			continue
		}
		if means[run.Solver] == nil {
			means[run.Solver] = make([]table.Mean, s.Len())
		}
		means[run.Solver][run.Instance].Add(values[r])
	}
	return means
}
