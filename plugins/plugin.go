package plugins

import (
	"io"

	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// Plugin is everything that one process offers.
type Plugin struct {
	Problems []Problem
	Solvers  []Solver
}

// Version returns text that changes whenever the code behind it does. It is asked for only when
// needed. A nil Version stands for the hash of the plugin's executable.
type Version func() string

// Solver describes an algorithm for one problem.
type Solver struct {
	Name, Problem, Summary string
	Version                Version
	// Counters names the values of [Answer.Counters].
	Counters []string
	// Metrics names the values of [Answer.Metrics].
	Metrics []string
	// Settings names what a sweep may put in [Input.Settings].
	Settings []string
	// New makes an engine. One engine serves many runs and instances, so it may keep its buffers.
	New func() Engine
}

// Engine does one run in three steps, of which only Solve is timed.
type Engine interface {
	// Load builds the solver's data structures from the untouched instance and touches its workspace.
	// It does no algorithmic work, and keeps nothing of an earlier solution.
	Load(input Input) error
	// Solve goes from initialisation to a complete feasible solution. It calls stop every few
	// thousand operations, and returns at once, with any error or none, when that reports true.
	// Goroutines and processes that it starts have ended when it returns. Any of the goroutines may call stop.
	Solve(stop func() bool) error
	// Answer reads out the solution and checks it if it can. An error makes the run wrong.
	// After a stop it is called only when a sweep compares solution quality; an empty Answer
	// then says that there is no solution yet.
	Answer() (Answer, error)
}

// Input is what a run works on.
type Input struct {
	// Instance comes from this plugin's [Problem] of that name. If it has none, it is a [File].
	// Runs share it, so it must not be changed.
	Instance Instance
	// Seed is for randomised solvers, and differs from run to run.
	Seed     uint64
	Settings map[string]string
	// Cores is the number of cores that the run has, and so of the goroutines that can work at once.
	Cores int
	// SkipCheck says that the whole process is timed, so that Answer should leave checking to the worker.
	SkipCheck bool
}

// Outcome says whether an instance has an optimum.
type Outcome = pluginpb.Outcome

// The outcomes of a solve.
const (
	Optimal    = pluginpb.Outcome_OPTIMAL
	Infeasible = pluginpb.Outcome_INFEASIBLE
	Unbounded  = pluginpb.Outcome_UNBOUNDED
)

// Answer is what a run found.
type Answer struct {
	Outcome Outcome
	// Objective is text so that large integers stay exact. Numbers are compared as numbers.
	Objective string
	// Reason says why there is no optimum.
	Reason string
	// Certified says that code which shares nothing with the solver has checked a certificate.
	Certified bool
	// Counters are copied, so the engine may use the slice again.
	Counters []int64
	// Metrics are figures that may have fractions, such as a gap. NaN is a missing value. They are copied too.
	Metrics []float64
}

// Instance is one input in memory. WriteTo writes the plain file that other solvers read.
type Instance interface {
	io.WriterTo
}

// Problem makes and describes instances. A plugin that only brings a solver for somebody else's
// problem may give Name and Read, so that each instance is parsed once and not for every run.
type Problem struct {
	Name, Summary string
	// Version follows Read and the checking of answers.
	Version Version
	// Read reads a file, or the member of it that Inspect listed. Its errors name file and line.
	Read func(path, member string) (Instance, error)
	// Inspect lists a file's instances without reading them whole. If it is nil or fails,
	// the file is one instance of unknown size.
	Inspect    func(path string) ([]Member, error)
	Generators []Generator
	// FeatureSets has the default first.
	FeatureSets []FeatureSet
	// Reference names the solver whose certified answer others are checked against.
	// Without one, the solvers' answers must agree.
	Reference string
}

// Member is an instance in a file.
type Member struct {
	// Name is empty unless the file is an archive.
	Name string
	// Memory is the bytes needed to read it and run any one solver.
	Memory int64
}

// Generator makes instances from parameter values, which come in the order of Parameters.
type Generator struct {
	Name, Summary string
	Version       Version
	Parameters    []Parameter
	// Deterministic says that the seed has no effect.
	Deterministic bool
	// Estimate refuses values that do not go together, and otherwise returns the bytes needed to
	// make the instance and run any one solver. It is called for up to millions of sets, and may be nil.
	Estimate func(values []float64) (memory int64, err error)
	Generate func(values []float64, seed uint64) (Instance, error)
}

// Parameter is a generator's numeric input, from Min to Max inclusive.
type Parameter struct {
	Name, Summary string
	Integer       bool
	Min, Max      float64
	// Default is nil if a value must be given.
	Default *float64
}

// FeatureSet describes an instance by numbers.
type FeatureSet struct {
	Name     string
	Version  Version
	Features []string
	// Compute returns a new slice with one value per feature; NaN is a missing value.
	Compute func(Instance) []float64
}
