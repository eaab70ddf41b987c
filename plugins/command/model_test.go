package command

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func checkText(output, formula string) error {
	found, err := findModel([]*source{{isFile: true, Output: printed(output)}})
	if err != nil {
		return err
	}
	if found == nil {
		return errors.New("no model")
	}
	return found.satisfies(strings.NewReader(formula))
}

func TestModels(t *testing.T) {
	const formula = "c a comment\np cnf 3 2\n1 -2 0\n2 3 0\n"
	for _, c := range []struct{ output, formula, want string }{
		{"s SATISFIABLE\nv 1 2\nv -3 0\n", formula, "<nil>"},
		{"SAT\n1 2 -3 0\n", formula, "<nil>"},
		{"\x1b[1mv\x1b[0m\t1 2 0\r\n", "\ufeff" + strings.ReplaceAll(formula, "\n", "\r\n"), "<nil>"},
		{"v 1 2 0\n", "p  cnf 3 2\n 1\n-2 0 2 3 0\n%\n0\n", "<nil>"},
		{"v 0\n", "p cnf 1 1\n1 -1 0\n", "<nil>"},
		{"v -1 2 0\nv 1 2 0\n", formula, "<nil>"},
		{"v -1 2 3 0\n", formula, "clause in line 3"},
		{"v 1 0\n", strings.ReplaceAll(formula, "\n", "\r"), "clause in line 4"},
		{"v 1 0\n", "p cnf 1 1 -1 0\n", "not a DIMACS"},
		{"v 1 0\n", formula, "clause in line 4"},
		{"v 1 0\n", "p cnf 2 2\n1 0\n2", "clause in line 3"},
		{"v 1 0\n", "p cnf 1 2\n1 0\n0\n", "clause in line 3"},
		{"v 1 2 -1 0\n", formula, "both -1 and 1"},
		{"v 1 x2 0\n", formula, `"x2", which is not a literal`},
		{"variables: 3\n", formula, "no model"},
		{"v 1 0\n", "p wcnf 1 1\n5 1 0\n", "not a DIMACS"},
		{"v -1 0\n", "p cnf 2 2\n1 0\nx1 2 0\n", "not a DIMACS"},
	} {
		if got := fmt.Sprint(checkText(c.output, c.formula)); !strings.Contains(got, c.want) {
			t.Errorf("%q on %q: got %s, want %s", c.output, c.formula, got, c.want)
		}
	}
}

func TestModelIsAcceptedExactlyIfItSatisfies(t *testing.T) {
	literal := rapid.SampledFrom([]int{1, -1, 2, -2, 3, -3, 4, -4})
	spell := func(literals []int) string { return strings.Trim(fmt.Sprint(append(literals, 0)), "[]") + "\n" }
	rapid.Check(t, func(t *rapid.T) {
		var values []int
		for variable := 1; variable <= 4; variable++ {
			values = append(values, rapid.SampledFrom([]int{variable, -variable}).Draw(t, "value"))
		}
		formula, want := "p cnf 4 0\n", true
		for _, clause := range rapid.SliceOfN(rapid.SliceOfN(literal, 1, 4), 0, 5).Draw(t, "clauses") {
			formula += spell(clause)
			want = want && slices.ContainsFunc(clause, func(l int) bool { return slices.Contains(values, l) })
		}
		err := checkText("v "+spell(values), formula)
		if (err == nil) != want {
			t.Fatalf("got %v", err)
		}
	})
}

func FuzzModel(f *testing.F) {
	f.Add("v 1 -2 0\n", "p cnf 2 1\n1 2 0\n")
	f.Add("SAT\n-9223372036854775808\n", "p cnf 1 1\n-268435456 0\n%")
	f.Fuzz(func(t *testing.T, output, formula string) {
		if checkText(output, formula) == nil && !strings.Contains(formula, "%") && checkText(output, formula+"\n0\n0\n") == nil {
			t.Error("it satisfies the empty clause")
		}
	})
}
