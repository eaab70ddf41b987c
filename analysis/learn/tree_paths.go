package learn

import "slices"

// A Path leads from a tree's root to a class.
type Path struct {
	Steps []Step
	Class int
}

// A Step requires a feature to be above the threshold or, without Above, at most that.
type Step struct {
	Feature   int
	Above     bool
	Threshold float64
}

// Paths lists a tree's decisions, without the splits that change none and the steps that a later one implies.
func (s Splits) Paths(classes int) []Path { return s.pathsFrom(0, nil, classes) }

func (s Splits) pathsFrom(node int32, steps []Step, classes int) []Path {
	n := s.Nodes[node]
	if n.Left == node {
		scores := s.Scores[n.Scores:][:classes]
		return []Path{{steps, slices.Index(scores, slices.Max(scores))}}
	}
	var paths []Path
	for side, above := range []bool{false, true} {
		step := Step{int(n.Feature), above, float64(n.Threshold)}
		needed := slices.DeleteFunc(slices.Clone(steps), func(earlier Step) bool { return earlier.Feature == step.Feature && earlier.Above == above })
		paths = append(paths, s.pathsFrom(n.Left+int32(side), append(needed, step), classes)...)
	}
	if len(paths) == 2 && paths[0].Class == paths[1].Class {
		return []Path{{steps, paths[0].Class}}
	}
	return paths
}
