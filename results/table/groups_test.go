package table

import (
	"fmt"
	"slices"
	"testing"
)

func TestManyMarkedRepetitionsStayTogether(t *testing.T) {
	var names []string
	for i := range 240 {
		names = append(names, fmt.Sprintf("graph%d_seed=%d", i%3, i))
	}
	if sets := slices.Compact(slices.Sorted(slices.Values(GuessParameterSets(names)))); len(sets) != 3 {
		t.Errorf("%d parameter sets", len(sets))
	}
}

func TestGroups(t *testing.T) {
	table := &Table{Instances: []string{"a_1(x)", "a_2(y)", "b-seed=7.cnf", "b-seed=8.cnf", "c", "twin", "n_1", "n_2", "n_3", "n_4"}}
	table.Features = []Column{{"f", []float64{1, 2, 3, 4, 5, 5, 6, 7, 8, 9}}}
	if got := table.Groups(); !slices.Equal(got, []int{0, 0, 1, 1, 2, 2, 3, 4, 5, 6}) {
		t.Errorf("groups %v", got)
	}
}
