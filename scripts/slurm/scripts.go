// Package scripts embeds the sbatch scripts beside it, which also work when they are given to sbatch by hand.
package scripts

import _ "embed"

// Workers is a job array of workers for a running coordinator.
//
//go:embed workers.sbatch
var Workers string

// Sweep is a whole sweep in one allocation.
//
//go:embed sweep.sbatch
var Sweep string
