package isa

import "github.com/solverfarm/solverfarm/analysis/judge"

// Names from package judge.
type (
	Goodness = judge.Goodness
	Labels   = judge.Labels
	Average  = judge.Average
)

// None is judge.None.
const None = judge.None

// Functions from package judge.
var (
	Label     = judge.Label
	Indicator = judge.Indicator
	count     = judge.Count
	flagsOf   = judge.Flags
	lowest    = judge.Lowest
)
