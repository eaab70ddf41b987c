package flow

import (
	"bytes"
	"strconv"
)

// Notation says how a network's file wrote it, so that answers can be given in the file's terms.
// Solvers work on the network's whole numbers, and so do the solutions that they return.
// The zero value is for a file of whole numbers whose nodes count from 1.
type Notation struct {
	// FlowDecimals says that capacities, bounds and supplies are the file's times 10^FlowDecimals.
	FlowDecimals int
	// CostDecimals says the same of costs.
	CostDecimals int
	// FromZero says that the file's nodes count from 0.
	FromZero bool
	// Assignment says that the file asks for a perfect matching of the supply and demand nodes.
	Assignment bool
	// Shift is what was added to terminal capacities, in all, so that none is negative.
	// The capacity of every cut is that much above the file's.
	Shift int64
}

// Node returns a node's number in the file.
func (n Notation) Node(node int32) int64 {
	if n.FromZero {
		return int64(node)
	}
	return int64(node) + 1
}

// Amount writes a capacity, a supply or a flow in the file's units.
func (n Notation) Amount(amount int64) string {
	return string(AppendDecimal(nil, amount, n.FlowDecimals))
}

// CutCapacity writes a cut's capacity, or the value of a maximum flow, as it is in the file's network.
func (n Notation) CutCapacity(capacity int64) string {
	return n.Amount(capacity - n.Shift)
}

// TotalCost writes the cost of a flow in the file's units.
func (n Notation) TotalCost(cost int64) string {
	return string(AppendDecimal(nil, cost, n.FlowDecimals+n.CostDecimals))
}

// AppendDecimal appends value / 10^decimals, exactly and with no trailing zeros after the point.
func AppendDecimal(text []byte, value int64, decimals int) []byte {
	for decimals > 0 && value%10 == 0 {
		value /= 10
		decimals--
	}
	if decimals == 0 {
		return strconv.AppendInt(text, value, 10)
	}
	digits := strconv.AppendInt(nil, value, 10)
	if value < 0 {
		text, digits = append(text, '-'), digits[1:]
	}
	zeros := bytes.Repeat([]byte{'0'}, max(decimals+1-len(digits), 0))
	digits = append(zeros, digits...)
	point := len(digits) - decimals
	text = append(text, digits[:point]...)
	text = append(text, '.')
	return append(text, digits[point:]...)
}
