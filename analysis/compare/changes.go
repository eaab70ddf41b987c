package compare

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/runs"
)

// mostListed bounds the instances that are listed as having gained most, and as having lost most.
const mostListed = 5

// Changes is the comparison of two solvers in full.
type Changes struct {
	Comparison
	Measure table.Measure `json:"measure"`
	Limit   float64       `json:"timeout_seconds"`
	Scores  [2]Score      `json:"scores"` // A's and B's

	// SignP and WilcoxonP are those of two other usual tests on the same differences, and SolvedP is that of McNemar's
	// exact test on what only one of them solved. None decides the verdict, and all are unknown under racing.
	SignP     Number `json:"p_sign"`
	WilcoxonP Number `json:"p_wilcoxon"`
	SolvedP   Number `json:"p_solved"`

	Families []FamilyChange `json:"families"`
	// Gained and Lost are the instances that both solved on which B did best and worst against A.
	Gained []InstanceChange `json:"gained"`
	Lost   []InstanceChange `json:"lost"`
	// Statuses are all instances whose status differs, the gravest for B first.
	Statuses []InstanceChange `json:"status_changes"`
	Notes    []string         `json:"notes"`
}

// A FamilyChange is the comparison on one family, corrected for the number of families.
type FamilyChange struct {
	Family string `json:"family"`
	Corrected
}

// An InstanceChange is one instance's two cells. A value is unknown unless its status is ok.
type InstanceChange struct {
	Instance string      `json:"instance"`
	StatusA  runs.Status `json:"status_a"`
	StatusB  runs.Status `json:"status_b"`
	A        Number      `json:"a"`
	B        Number      `json:"b"`
	Ratio    Number      `json:"ratio"`
}

// ChangesOf sets the second solver of a set against the first. See DriftBetween for the controls, which may be nil.
func ChangesOf(set *runs.Set, controls []*runs.Set) Changes {
	study := NewStudy(set)
	drift := DriftBetween(set.Solvers[0], set.Solvers[1], controls)
	scores, _ := study.Scores()
	c := Changes{
		Comparison: study.compareCells(0, 1), Measure: set.Measure, Limit: set.Limit, Scores: [2]Score(scores),
		Families: []FamilyChange{}, Notes: append([]string{}, set.Notes...),
	}
	c.AllowFor(drift)

	families := study.Families(set)
	comparisons := make([]Comparison, len(families))
	for f, family := range families {
		comparisons[f] = family.compareCells(0, 1)
		comparisons[f].AllowFor(drift)
	}
	for f, corrected := range Correct(comparisons) {
		c.Families = append(c.Families, FamilyChange{families[f].Name, corrected})
	}
	logRatios, _ := study.logRatios(0, 1)
	c.addOtherTests(study, logRatios)
	c.addInstances(set, study, logRatios)
	return c
}

func (c *Changes) addOtherTests(study *Study, logRatios []float64) {
	c.SignP, c.WilcoxonP, c.SolvedP = unknown, unknown, unknown
	if c.Bound != "" {
		return
	}
	differences := study.groupMeans(logRatios)
	c.SignP, c.WilcoxonP = Number(signTestOf(differences)), Number(Wilcoxon(differences))
	solvedMore := make([]float64, study.Len())
	for i := range solvedMore {
		if study.Cells[1][i].Status == runs.OK {
			solvedMore[i]++
		}
		if study.Cells[0][i].Status == runs.OK {
			solvedMore[i]--
		}
	}
	c.SolvedP = Number(signTestOf(study.groupMeans(solvedMore)))
}

func signTestOf(differences []float64) float64 {
	positive := floats.Count(func(d float64) bool { return d > 0 }, differences)
	negative := floats.Count(func(d float64) bool { return d < 0 }, differences)
	return SignTest(positive, negative)
}

func (c *Changes) addInstances(set *runs.Set, study *Study, logRatios []float64) {
	c.Gained, c.Lost, c.Statuses = []InstanceChange{}, []InstanceChange{}, []InstanceChange{}
	for i, instance := range set.Instances {
		a, b := study.Cells[0][i], study.Cells[1][i]
		change := InstanceChange{instance.Name, a.Status, b.Status, solvedValue(a), solvedValue(b), unknown}
		if a.Status != b.Status {
			c.Statuses = append(c.Statuses, change)
			continue
		}
		change.Ratio = Number(math.Exp(logRatios[i]))
		if a.Status == runs.OK && logRatios[i] < 0 {
			c.Gained = append(c.Gained, change)
		} else if a.Status == runs.OK && logRatios[i] > 0 {
			c.Lost = append(c.Lost, change)
		}
	}
	slices.SortStableFunc(c.Gained, func(x, y InstanceChange) int { return cmp.Compare(x.Ratio, y.Ratio) })
	slices.SortStableFunc(c.Lost, func(x, y InstanceChange) int { return cmp.Compare(y.Ratio, x.Ratio) })
	slices.SortStableFunc(c.Statuses, func(x, y InstanceChange) int {
		return cmp.Or(cmp.Compare(y.StatusB, x.StatusB), cmp.Compare(x.StatusA, y.StatusA))
	})
	c.Gained, c.Lost = c.Gained[:min(len(c.Gained), mostListed)], c.Lost[:min(len(c.Lost), mostListed)]
}

func solvedValue(cell runs.Cell) Number {
	if cell.Status != runs.OK {
		return unknown
	}
	return Number(cell.Value)
}
