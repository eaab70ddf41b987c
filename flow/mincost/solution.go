package mincost

// Status is the kind of answer that a network has.
type Status int

// The statuses. A network that is infeasible is not also unbounded.
const (
	Unsolved Status = iota
	Optimal
	Infeasible
	Unbounded
)

func (s Status) String() string {
	return [...]string{"unsolved", "optimal", "infeasible", "unbounded"}[s]
}

// Solution is an answer with its certificate, which Check verifies.
type Solution struct {
	Status Status
	// Reason says why there is no optimum.
	Reason string

	// Cost is the least total cost.
	Cost int64
	// Flow has an entry for every arc: an optimal flow or, if Unbounded, a feasible one.
	Flow []int64
	// Potential proves optimality: an arc is at its lower bound if
	// cost + Potential[tail] - Potential[head] is positive, and at its capacity if that is negative.
	Potential []int64
	// Cut proves infeasibility: the net supply of these nodes cannot cross their boundary.
	Cut []int32
	// Cycle proves unboundedness: these arcs, in order, have no upper bound and a negative total cost.
	Cycle []int32
}
