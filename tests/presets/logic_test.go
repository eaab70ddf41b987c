package presets

import (
	"fmt"
	"strings"
	"testing"
)

func pigeonCNF(holes int) string {
	variables, clauses := pigeons(holes)
	text := fmt.Sprintf("p cnf %d %d\n", variables, len(clauses))
	for _, clause := range clauses {
		text += strings.Trim(fmt.Sprint(clause), "[]") + " 0\n"
	}
	return text
}

var cnfFiles = map[string]string{
	"true.cnf": "p cnf 2 1\n1 0\n", "yes.cnf": "p cnf 2 2\n1 2 0\n-1 0\n", "no.cnf": pigeonCNF(4), "hard.cnf": pigeonCNF(20), "bad.cnf": "p cnf 2 1\n1 x 0\n",
}

const conflicts = `( conflicts=\d+)?`

func TestSat(t *testing.T) {
	for program, c := range map[string]struct{ version, giveUp, gaveUp string }{
		"minisat":        {"", `"-cpu-lim=1"`, "unsolved"},
		"cadical":        {`\S+`, `"-c", "10"`, "unsolved"},
		"picosat":        {`\d+`, `"-l", "10"`, "unsolved"},
		"cryptominisat5": {`CryptoMiniSat version [\d.]+`, `"--maxconfl", "10"`, "unsolved"},
	} {
		t.Run(program, func(t *testing.T) {
			plain := fmt.Sprintf("preset = 'sat'\nrun = [%q, '{instance}']", program)
			limited := fmt.Sprintf("preset = 'sat'\nrun = [%q, %s, '{instance}']", program, c.giveUp)
			check(t, program, c.version, cnfFiles,
				example{plain, ample, map[string]string{"yes.cnf": "ok SATISFIABLE" + conflicts, "no.cnf": "ok UNSATISFIABLE" + conflicts, "bad.cnf": "crash"}},
				example{plain, "0.2s", map[string]string{"hard.cnf": "timeout" + conflicts}},
				example{limited, ample, map[string]string{"hard.cnf": c.gaveUp + conflicts}},
			)
		})
	}
}

func TestAFalseModelIsWrong(t *testing.T) {
	check(t, "sh", ".*", cnfFiles, example{
		"preset = 'sat'\nversion = []\n" + `run = ["sh", "-c", "echo s SATISFIABLE; echo v 1 2 0"]`, ample,
		map[string]string{"true.cnf": "ok SATISFIABLE", "yes.cnf": "wrong SATISFIABLE"},
	})
}

func pigeonSMT(holes int) string {
	variables, clauses := pigeons(holes)
	text := "(set-logic QF_UF)\n"
	for variable := range variables {
		text += fmt.Sprintf("(declare-const x%d Bool)\n", variable+1)
	}
	for _, clause := range clauses {
		text += "(assert (or"
		for _, literal := range clause {
			if literal > 0 {
				text += fmt.Sprintf(" x%d", literal)
			} else {
				text += fmt.Sprintf(" (not x%d)", -literal)
			}
		}
		text += "))\n"
	}
	return text + "(check-sat)\n"
}

func TestSmt(t *testing.T) {
	files := map[string]string{
		"yes.smt2":  "(set-logic QF_LIA)(declare-const x Int)(assert (> x 1))(check-sat)\n",
		"typo.smt2": "(set-logic QF_LIA)(declare-const x Int)(assert (> x 1))(assert (< y 0))(check-sat)\n",
		"no.smt2":   pigeonSMT(3), "hard.smt2": pigeonSMT(16),
	}
	for program, giveUp := range map[string]string{"z3": "-t:50", "cvc5": "--tlimit-per=50"} {
		t.Run(program, func(t *testing.T) {
			plain := fmt.Sprintf("preset = 'smt'\nrun = [%q, '{instance}']", program)
			limited := fmt.Sprintf("preset = 'smt'\nrun = [%q, %q, '{instance}']", program, giveUp)
			check(t, program, `.*version \d.*`, files,
				example{plain, ample, map[string]string{"yes.smt2": "ok sat", "no.smt2": "ok unsat", "typo.smt2": "crash"}},
				example{plain, "0.3s", map[string]string{"hard.smt2": "timeout"}},
				example{limited, ample, map[string]string{"hard.smt2": "unsolved"}},
			)
		})
	}
}

// pigeonWCNF leaves as few pigeons as it can without a hole: one.
func pigeonWCNF(holes int) string {
	variables, clauses := pigeons(holes)
	text := fmt.Sprintf("p wcnf %d %d 99\n", variables, len(clauses))
	for _, clause := range clauses {
		weight := 99
		if clause[0] > 0 {
			weight = 1
		}
		text += fmt.Sprintf("%d %s 0\n", weight, strings.Trim(fmt.Sprint(clause), "[]"))
	}
	return text
}

func TestClasp(t *testing.T) {
	files := map[string]string{
		"yes.cnf": cnfFiles["yes.cnf"], "no.cnf": cnfFiles["no.cnf"], "hard.cnf": cnfFiles["hard.cnf"], "bad.cnf": cnfFiles["bad.cnf"],
		"small.wcnf": pigeonWCNF(3), "hard.wcnf": pigeonWCNF(20),
		// Choose a or b, at the costs 2 and 3.
		"choice.aspif": "asp 1 0 0\n1 1 2 1 2 0 0\n1 0 0 0 2 -1 -2\n2 0 2 1 2 2 3\n0\n",
	}
	const counted = ` conflicts=\d+`
	check(t, "clasp", `3\.[\d.]+`, files,
		example{"preset = 'clasp'", ample, map[string]string{
			"yes.cnf": "ok SATISFIABLE" + counted, "no.cnf": "ok UNSATISFIABLE" + counted, "bad.cnf": "crash" + conflicts,
			"small.wcnf": "ok 1" + counted, "choice.aspif": "ok 2" + counted,
		}},
		example{"preset = 'clasp'", "0.3s", map[string]string{"hard.cnf": "timeout", "hard.wcnf": `timeout \d+`}},
		example{"preset = 'clasp'\nrun = ['clasp', '--stats', '--solve-limit=500', '{instance}']", ample,
			map[string]string{"hard.cnf": "unsolved" + counted, "hard.wcnf": `unsolved \d+` + counted}},
	)
}

func TestMiniZinc(t *testing.T) {
	const distinct = "array[1..20] of var 1..%d: x; constraint forall(i, j in 1..20 where i < j)(x[i] != x[j]);\n"
	files := map[string]string{
		"best.mzn":     "var 1..9: x; var 1..9: y; constraint x + y <= 11; solve maximize x * y;\n",
		"yes.mzn":      "var 1..9: x; constraint x * x = 49; solve satisfy;\n",
		"no.mzn":       "var 1..9: x; var 1..9: y; constraint x * y = 47; solve satisfy;\n",
		"bad.mzn":      "var 1..9 x\n",
		"hard.mzn":     fmt.Sprintf(distinct, 19) + "solve satisfy;\n",
		"hard-min.mzn": fmt.Sprintf(distinct, 30) + "solve minimize sum(x);\n",
	}
	const counted = ` nodes=\d+`
	limited := "preset = 'minizinc'\n" + `run = ["minizinc", "--json-stream", "--output-mode", "json", "--output-objective", "-i", "-s", ` +
		`"--fzn-flags", "-node 1000", "{instance}"]`
	check(t, "minizinc", `2\.[\d.]+`, files,
		example{"preset = 'minizinc'", ample, map[string]string{
			"best.mzn": "ok 30" + counted, "yes.mzn": "ok SATISFIABLE" + counted, "no.mzn": "ok UNSATISFIABLE" + counted, "bad.mzn": "crash",
		}},
		example{"preset = 'minizinc'", "1s", map[string]string{"hard.mzn": "timeout", "hard-min.mzn": `timeout \d+`}},
		example{limited, ample, map[string]string{"hard.mzn": "unsolved" + counted, "hard-min.mzn": `unsolved \d+` + counted}},
	)
}
