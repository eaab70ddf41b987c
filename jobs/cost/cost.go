// Package cost predicts what a sweep's jobs will cost from those that have been measured.
//
// The logarithm of a job's cost is fitted in two steps, both by ridge regression. The first step is common to all
// jobs, and knows only their estimated memory. The second fits what is left over to the parameters of each
// generator. So a generator that has not run yet is judged by its sizes. Predictions are scaled so that they add up
// to the true total on the jobs seen, in place of Duan's smearing estimate (JASA 78, 1983), because the largest jobs
// decide a total.
package cost

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

const (
	// keptJobs bounds the sample of measured jobs that is kept for each generator.
	keptJobs = 1000
	// ridge pulls the slopes towards their starting values while few sizes have been seen.
	ridge = 0.5
	// leastSeconds keeps the logarithm finite.
	leastSeconds = 1e-6
)

// Job is what is known of a job before it runs.
type Job struct {
	// Generator is empty for an instance from a file.
	Generator string
	Values    []float64
	// Memory is the estimate in bytes, or 0.
	Memory int64
}

func (j Job) size() float64 { return math.Log(float64(max(j.Memory, 1))) }

func (j Job) inputs() []float64 {
	inputs := []float64{j.size()}
	for _, value := range j.Values {
		inputs = append(inputs, math.Asinh(value)) // A logarithm that is also defined for 0 and below.
	}
	return inputs
}

type measured struct {
	Job
	seconds float64
}

type sample struct {
	jobs []measured
	seen int
}

// Samples gathers measured jobs. The zero value is ready for use.
type Samples struct {
	byGenerator map[string]*sample
}

// Add notes what a job cost. It keeps the job's values, which must not change.
func (s *Samples) Add(job Job, seconds float64) {
	if s.byGenerator == nil {
		s.byGenerator = map[string]*sample{}
	}
	kept := s.byGenerator[job.Generator]
	if kept == nil {
		kept = &sample{}
		s.byGenerator[job.Generator] = kept
	}
	kept.seen++
	entry := measured{job, max(seconds, leastSeconds)}
	if len(kept.jobs) < keptJobs {
		kept.jobs = append(kept.jobs, entry)
		return
	}
	place := rand.IntN(kept.seen) // Every job seen so far has the same chance to be in the sample.
	if place < keptJobs {
		kept.jobs[place] = entry
	}
}

// Model predicts costs.
type Model struct {
	common      line
	byGenerator map[string]line
}

// Fit returns nil if no job has been added.
func (s *Samples) Fit() *Model {
	var all []measured
	for _, kept := range s.byGenerator {
		all = append(all, kept.jobs...)
	}
	if len(all) == 0 {
		return nil
	}
	m := &Model{byGenerator: map[string]line{}}
	sizeOnly := func(job Job) []float64 { return []float64{job.size()} }
	// Until other sizes have been seen, cost is taken to be proportional to memory.
	m.common = fitLine(all, sizeOnly, Job.size)
	m.common.slopes[0]++
	for generator, kept := range s.byGenerator {
		m.byGenerator[generator] = fitLine(kept.jobs, Job.inputs, func(job Job) float64 { return m.common.at(sizeOnly(job)) })
	}
	return m
}

// Seconds returns a job's expected cost.
func (m *Model) Seconds(job Job) float64 {
	inputs := job.inputs()
	logarithm := m.common.at(inputs[:1])
	own, seen := m.byGenerator[job.Generator]
	if seen {
		logarithm += own.at(inputs)
	}
	return math.Exp(logarithm)
}

type line struct {
	offset float64
	slopes []float64
}

func (l line) at(inputs []float64) float64 { return l.offset + floats.Dot(l.slopes, inputs) }

// fitLine fits the logarithm of the jobs' costs, less a baseline, to their inputs.
func fitLine(jobs []measured, inputsOf func(Job) []float64, baseline func(Job) float64) line {
	width := len(inputsOf(jobs[0].Job))
	inputs := mat.NewDense(len(jobs), width, nil)
	targets := make([]float64, len(jobs))
	for i, job := range jobs {
		inputs.SetRow(i, inputsOf(job.Job))
		targets[i] = math.Log(job.seconds) - baseline(job.Job)
	}
	fitted := line{slopes: ridgeSlopes(inputs, targets)}

	var total, predicted float64
	for i, job := range jobs {
		total += job.seconds
		predicted += math.Exp(baseline(job.Job) + fitted.at(inputs.RawRowView(i)))
	}
	fitted.offset = math.Log(total / predicted)
	return fitted
}

func ridgeSlopes(inputs *mat.Dense, targets []float64) []float64 {
	rows, width := inputs.Dims()
	centred := mat.NewDense(rows, width, nil)
	for column := range width {
		values := mat.Col(nil, column, inputs)
		floats.AddConst(-stat.Mean(values, nil), values)
		centred.SetCol(column, values)
	}
	var gram mat.Dense
	gram.Mul(centred.T(), centred)
	for column := range width {
		gram.Set(column, column, gram.At(column, column)+ridge)
	}
	var moments, slopes mat.VecDense
	moments.MulVec(centred.T(), mat.NewVecDense(rows, targets))
	_ = slopes.SolveVec(&gram, &moments) // The ridge keeps the matrix from being singular.
	return slopes.RawVector().Data
}
