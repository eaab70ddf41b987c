package learn

import "slices"

// rowsByClass returns the classes that have examples, in rising order, and the rows of each.
func rowsByClass(examples Examples) (classes []int, rows [][]int) {
	all := make([][]int, examples.Classes)
	for row, label := range examples.Labels {
		all[label] = append(all[label], row)
	}
	for class, members := range all {
		if len(members) > 0 {
			classes, rows = append(classes, class), append(rows, members)
		}
	}
	return classes, rows
}

// knownClasses reports whether there are labels, and all are from 0 and below classes.
func knownClasses(labels []int, classes int) bool {
	return len(labels) > 0 && slices.Min(labels) >= 0 && slices.Max(labels) < classes
}
