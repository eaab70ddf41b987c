package presets

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// twoVariables minimises cost × (x + y), where 2x + 2y stands in a relation to a number. Both are from 0 to 9, unless x is free to grow.
func twoVariables(whole bool, cost int, relation string, number int, boundOfX string) string {
	columns := fmt.Sprintf(" x cost %d row 2\n y cost %[1]d row 2\n", cost)
	if whole {
		columns = " M1 'MARKER' 'INTORG'\n" + columns + " M2 'MARKER' 'INTEND'\n"
	}
	return fmt.Sprintf("NAME small FREE\nROWS\n N cost\n %s row\nCOLUMNS\n%sRHS\n rhs row %d\nBOUNDS\n %s\n UP bnd y 9\nENDATA\n", relation, columns, number, boundOfX)
}

// marketSplit is a problem of Cornuéjols and Dawande's kind: solutions are easy to find, and the bound stays at 0.
func marketSplit() string {
	const rows, columns = 7, 60
	random := rand.New(rand.NewPCG(1, 2))
	var declared, whole, slack, sides, bounds strings.Builder
	sums := make([]int, rows)
	for column := range columns {
		for row := range rows {
			weight := 1 + random.IntN(99)
			sums[row] += weight
			fmt.Fprintf(&whole, " x%d r%d %d\n", column, row, weight)
		}
		fmt.Fprintf(&bounds, " UP bnd x%d 1\n", column)
	}
	for row, sum := range sums {
		fmt.Fprintf(&declared, " E r%d\n", row)
		fmt.Fprintf(&slack, " s%d cost 1 r%[1]d 1\n", row)
		fmt.Fprintf(&sides, " rhs r%d %d\n", row, sum/2)
	}
	return fmt.Sprintf("NAME split FREE\nROWS\n N cost\n%sCOLUMNS\n M1 'MARKER' 'INTORG'\n%s M2 'MARKER' 'INTEND'\n%sRHS\n%sBOUNDS\n%sENDATA\n",
		&declared, &whole, &slack, &sides, &bounds)
}

var mipFiles = map[string]string{
	"optimal":       twoVariables(true, 1, "G", 3, "UP bnd x 9"),
	"odd":           twoVariables(true, 1, "E", 3, "UP bnd x 9"),
	"far":           twoVariables(true, 1, "E", 99, "UP bnd x 9"),
	"unbounded":     twoVariables(true, -1, "G", 3, "PL bnd x"),
	"lp":            twoVariables(false, 1, "G", 3, "UP bnd x 9"),
	"lp-far":        twoVariables(false, 1, "E", 99, "UP bnd x 9"),
	"lp-unbounded":  twoVariables(false, -1, "G", 3, "PL bnd x"),
	"hard":          marketSplit(),
	"not-a-problem": "garbage\n",
}

// finished is what all MIP solvers give on the files that they finish. optimal is the line of the one with an optimum.
func finished(optimal string) map[string]string {
	return map[string]string{
		"optimal": optimal, "lp": `ok 1\.50*( bound=1\.5)?`, "not-a-problem": "crash",
		"odd": "ok infeasible( .*)?", "far": "ok infeasible( nodes=0)?", "lp-far": "ok infeasible( nodes=0)?",
		"unbounded": "ok unbounded( nodes=0)?", "lp-unbounded": "ok unbounded( nodes=0)?",
	}
}

const incumbent = `[1-9][\d.e+]*`

func TestCbc(t *testing.T) {
	with := func(arguments string) string {
		return `preset = "cbc"` + "\n" + `run = ["cbc", "{instance}", ` + arguments + `, "solve"]`
	}
	check(t, "cbc", `2\.[\d.]+`, mipFiles,
		example{`preset = "cbc"`, ample, finished(`ok 2\.0+ nodes=\d+ bound=2`)},
		example{`preset = "cbc"`, "1s", map[string]string{"hard": `timeout ` + incumbent + ` nodes=\d+ bound=\S+`}},
		example{with(`"sec", "{timeout}"`), short, map[string]string{"hard": `timeout ` + incumbent + `( .*)?`}},
		example{with(`"maxNodes", "10"`), ample, map[string]string{"hard": `unsolved ` + incumbent + ` nodes=\d+ bound=0`}},
	)
}

func TestGlpk(t *testing.T) {
	with := func(arguments string) string {
		return `preset = "glpk"` + "\n" + `run = ["glpsol", "--freemps", "{instance}", ` + arguments + `]`
	}
	check(t, "glpsol", `\d\.\d+`, mipFiles,
		example{`preset = "glpk"`, ample, finished(`ok 2 nodes=\d+ bound=2`)},
		example{`preset = "glpk"`, short, map[string]string{"hard": `timeout ` + incumbent + ` nodes=\d+ bound=0`}},
		example{with(`"--tmlim", "{timeout}"`), "1s", map[string]string{"hard": `timeout ` + incumbent + ` nodes=\d+ bound=0`}},
		example{with(`"--mipgap", "1.5"`), ample, map[string]string{"hard": `unsolved ` + incumbent + ` nodes=\d+ bound=0`}},
	)
}

func TestLpSolve(t *testing.T) {
	with := func(arguments string) string {
		return `preset = "lp_solve"` + "\n" + `run = ["lp_solve", "-S1", "-v4", "-fmps", "{instance}", ` + arguments + `]`
	}
	check(t, "lp_solve", `5\.[\d.]+`, mipFiles,
		example{`preset = "lp_solve"`, ample, finished(`ok 2(\.0+)? nodes=\d+`)},
		example{`preset = "lp_solve"`, short, map[string]string{"hard": `timeout ` + incumbent + ` nodes=\d+`}},
		example{with(`"-timeout", "{timeout}"`), "1s", map[string]string{"hard": `timeout ` + incumbent + ` nodes=\d+`}},
		example{with(`"-f"`), ample, map[string]string{"hard": `unsolved ` + incumbent + ` nodes=\d+`}},
	)
}
