package jobs

import (
	"fmt"
	"time"

	"github.com/expr-lang/expr/ast"
)

// Limits on the loops in a sweep's expressions, such as map and count. Three of them within each other would take years.
const (
	maxLoopSteps = 10_000_000
	// maxLoopTime is for the loops of one evaluation whose steps are few but long, such as a sum over a long list in each.
	maxLoopTime = 5 * time.Second
)

// budget counts the steps of all loops in a sweep's expressions.
type budget struct {
	steps   int
	started time.Time // of the first step in this evaluation, or zero
}

func (b *budget) restartClock() { b.started = time.Time{} }

func (b *budget) step(...any) (any, error) {
	b.steps++
	switch {
	case b.steps > maxLoopSteps:
		return nil, fmt.Errorf("the sweep's loops take more than %d steps", maxLoopSteps)
	case b.started.IsZero():
		b.started = time.Now()
	case b.steps%16 == 0 && time.Since(b.started) > maxLoopTime:
		return nil, fmt.Errorf("its loops take more than %v", maxLoopTime)
	}
	return true, nil
}

// countedLoops makes the body of every loop call $step first.
type countedLoops struct{}

func (countedLoops) Visit(node *ast.Node) {
	if body, isLoop := (*node).(*ast.PredicateNode); isLoop {
		step := &ast.CallNode{Callee: &ast.IdentifierNode{Value: "$step"}}
		body.Node = &ast.SequenceNode{Nodes: []ast.Node{step, body.Node}}
	}
}
