// Package parallel spreads a pass over a network's arcs across the cores that the process may use.
package parallel

import (
	"runtime"
	"sync"
)

const (
	// MostParts is where memory, not the number of cores, limits such a pass.
	MostParts = 4
	// leastPart is the number of arcs that repays waking a core.
	leastPart = 1 << 16
)

// Parts returns into how many parts a pass over that many arcs is best cut.
func Parts(arcs int) int {
	if arcs < 2*leastPart {
		return 1
	}
	return min(arcs/leastPart, runtime.GOMAXPROCS(0), MostParts)
}

// Range returns one of equal parts of the indices below size.
func Range(size, part, parts int) (first, end int) {
	return size * part / parts, size * (part + 1) / parts
}

// Job is work in parts. Unlike a closure, it can be handed over without allocating.
type Job interface{ Do(part int) }

// Run does all parts of a job at once, and waits for them.
func Run(job Job, parts int) {
	if parts == 1 {
		job.Do(0)
		return
	}
	var running sync.WaitGroup
	for part := range parts {
		running.Go(func() { job.Do(part) })
	}
	running.Wait()
}
