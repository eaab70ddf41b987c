// Package parallel spreads independent steps over the cores.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Workers returns the number of steps that can run at once.
func Workers() int { return runtime.GOMAXPROCS(0) }

// For calls step for every i below n. Steps that write only their own results give the same outcome on any number of
// cores.
func For(n int, step func(i int)) {
	Limited(Workers(), n, func(_, i int) { step(i) })
}

// Limited is For on at most so many workers. It tells step which worker, from 0, is calling, for scratch memory.
func Limited(workers, n int, step func(worker, i int)) {
	var next atomic.Int64
	var running sync.WaitGroup
	for worker := range max(1, min(workers, n, Workers())) {
		running.Go(func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				step(worker, i)
			}
		})
	}
	running.Wait()
}

// Chunks calls step on consecutive ranges that together cover 0 to n, for steps too short to hand out singly.
func Chunks(n int, step func(from, to int)) {
	const size = 256
	For((n+size-1)/size, func(i int) { step(i*size, min(n, (i+1)*size)) })
}
