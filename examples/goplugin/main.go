// Command goplugin adds one maximum-flow solver to solverfarm: Edmonds and Karp's shortest augmenting paths.
package main

import (
	"math"
	"slices"
	"strconv"

	"github.com/solverfarm/solverfarm/flow/dimacs"
	"github.com/solverfarm/solverfarm/plugins"
)

func main() {
	plugins.Serve(plugins.Plugin{Solvers: []plugins.Solver{{
		Name: "edmonds-karp", Problem: "maxflow", Counters: []string{"paths"},
		New: func() plugins.Engine { return &engine{} },
	}}})
}

// engine keeps arcs in pairs: arc^1 is the reverse of arc.
type engine struct {
	source, sink     int32
	leaving          [][]int32
	head             []int32
	residual         []int64
	reachedBy, queue []int32
	value, paths     int64
}

// Load is not timed. It builds the graph and touches the workspace.
func (e *engine) Load(input plugins.Input) error {
	net, err := dimacs.ReadMaxFlow(string(input.Instance.(plugins.File)))
	if err != nil {
		return err
	}
	*e = engine{source: net.Source, sink: net.Sink, leaving: make([][]int32, net.Nodes)}
	for i, arc := range net.Arcs {
		e.leaving[arc.Tail] = append(e.leaving[arc.Tail], int32(2*i))
		e.leaving[arc.Head] = append(e.leaving[arc.Head], int32(2*i+1))
		e.head, e.residual = append(e.head, arc.Head, arc.Tail), append(e.residual, arc.Capacity, 0)
	}
	e.reachedBy, e.queue = slices.Repeat([]int32{-1}, net.Nodes), slices.Repeat([]int32{-1}, net.Nodes)
	return nil
}

// Solve is timed.
func (e *engine) Solve(stop func() bool) error {
	for !stop() && e.findPath() {
		amount := int64(math.MaxInt64)
		for node := e.sink; node != e.source; node = e.head[e.reachedBy[node]^1] {
			amount = min(amount, e.residual[e.reachedBy[node]])
		}
		for node := e.sink; node != e.source; node = e.head[e.reachedBy[node]^1] {
			e.residual[e.reachedBy[node]] -= amount
			e.residual[e.reachedBy[node]^1] += amount
		}
		e.value, e.paths = e.value+amount, e.paths+1
	}
	return nil
}

func (e *engine) findPath() bool {
	for node := range e.reachedBy {
		e.reachedBy[node] = -1
	}
	e.queue = append(e.queue[:0], e.source)
	for i := 0; i < len(e.queue) && e.reachedBy[e.sink] < 0; i++ {
		for _, arc := range e.leaving[e.queue[i]] {
			if next := e.head[arc]; e.residual[arc] > 0 && e.reachedBy[next] < 0 && next != e.source {
				e.reachedBy[next], e.queue = arc, append(e.queue, next)
			}
		}
	}
	return e.reachedBy[e.sink] >= 0
}

// Answer is not timed. The farm checks it against the certified answer.
func (e *engine) Answer() (plugins.Answer, error) {
	return plugins.Answer{Objective: strconv.FormatInt(e.value, 10), Counters: []int64{e.paths}}, nil
}
