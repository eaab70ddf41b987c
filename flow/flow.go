package flow

import "errors"

// Arc leads from Tail to Head. Nodes count from 0.
type Arc struct {
	Tail, Head int32
	Capacity   int64
}

// Network is a maximum-flow instance. Loops, parallel arcs and zero capacities are allowed.
// Nothing in this library changes a Network that it is given.
type Network struct {
	Nodes        int
	Source, Sink int32
	Arcs         []Arc
	Notation     Notation
}

// ErrStopped is returned by a solver whose stop function told it to give up.
var ErrStopped = errors.New("flow: solver stopped")
