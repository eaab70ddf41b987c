package generate

import "math/bits"

// addMasses shares out a total among the supplies, in proportion to positive weights and with nothing lost to rounding.
func addMasses(supply []int64, total int64, weight func(node int) int64) {
	upTo := make([]uint64, len(supply))
	var sum uint64
	for node := range supply {
		sum += uint64(weight(node))
		upTo[node] = sum
	}
	sign, given := total>>63|1, uint64(0)
	for node := range supply {
		high, low := bits.Mul64(uint64(sign*total), upTo[node])
		due, _ := bits.Div64(high, low, sum)
		supply[node] += sign * int64(due-given)
		given = due
	}
}
