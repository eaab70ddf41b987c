package tune_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

const (
	instanceCount = 60
	limit         = time.Second
	penalty       = 10
)

// A scenario is a solver with a space and a family of instances.
type scenario struct {
	name, preset, extension string
	// run has the placeholders {parameters} and {instance}.
	run               []string
	space, defaultRow string
	instance          func(*rand.Rand) string
}

// The search was designed without a look at the last of these.
var scenarios = []scenario{
	{
		name: "cadical", preset: "sat", extension: "cnf", run: []string{"cadical", "-q", "{parameters}", "{instance}"},
		space: `chrono "--chrono=" c (0, 1, 2)
elim "--elim=" c (0, 1)
phase "--phase=" c (0, 1)
probe "--probe=" c (0, 1)
reduceint "--reduceint=" i,log (10, 10000)
reducetarget "--reducetarget=" i (10, 100)
rephase "--rephase=" c (0, 1)
restart "--restart=" c (0, 1)
restartint "--restartint=" i,log (1, 1000) | restart == "1"
scorefactor "--scorefactor=" i (500, 1000)
stabilize "--stabilize=" c (0, 1)
stabilizeonly "--stabilizeonly=" c (0, 1) | stabilize == "1"
subsume "--subsume=" c (0, 1)
vivify "--vivify=" c (0, 1)
walk "--walk=" c (0, 1)
`,
		defaultRow: "1 1 1 1 300 75 1 1 2 950 1 0 1 1 1",
		instance:   func(rng *rand.Rand) string { return randomSAT(rng, 175) },
	},
	{
		name: "clasp", preset: "clasp", extension: "cnf", run: []string{"clasp", "{parameters}", "{instance}"},
		space: `heuristic "--heuristic=" c (Berkmin, Vmtf, Vsids, Unit, None)
sign "--sign-def=" c (asp, pos, neg, rnd)
restarts "--restarts=" c ("no", "L,60", "L,1000", "x,100,1.5", "D,100,0.7")
progress "--save-progress=" i (0, 200)
random "--rand-freq=" r (0, 0.1)
strengthen "--strengthen=" c (no, local, recursive)
otfs "--otfs=" c (0, 1, 2)
glue "--del-glue=" i (0, 8)
prepro "--sat-prepro=" c (no, 1, 2, 3)
`,
		defaultRow: `Vsids asp "x,100,1.5" 0 0 recursive 0 2 2`,
		instance:   func(rng *rand.Rand) string { return randomSAT(rng, 200) },
	},
	{
		name: "cbc", preset: "cbc", extension: "mps", run: []string{"cbc", "-import", "{instance}", "{parameters}", "-solve"},
		space: `gomory "-gomory " c (off, root, ifmove, on)
knapsack "-knapsack " c (off, root, ifmove, on)
mixed "-mixed " c (off, root, ifmove, on)
probing "-probing " c (off, root, ifmove, on)
twomir "-two " c (off, root, ifmove, on)
pump "-feas " c (off, on)
rins "-rins " c (off, on)
preprocess "-preprocess " c (off, on, sos)
strong "-strong " i (0, 20)
trust "-trust " i (0, 20)
`,
		defaultRow: "ifmove ifmove ifmove on root on on sos 5 10",
		instance:   func(rng *rand.Rand) string { return knapsacks(rng, 20, 3) },
	},
	{
		name: "glpk", preset: "glpk", extension: "mps", run: []string{"glpsol", "--freemps", "{instance}", "{parameters}", "--write", "solution.txt"},
		space: `branch "--" c (first, last, mostf, drtom, pcost)
backtrack "--" c (dfs, bfs, bestp, bestb)
presolve "--" c (intopt, nointopt)
scale "--" c (scale, noscale)
basis "--" c (std, adv, bib)
gomory "" c ("", "--gomory")
mir "" c ("", "--mir")
cover "" c ("", "--cover")
clique "" c ("", "--clique")
pump "" c ("", "--fpump")
`,
		defaultRow: `drtom bestb intopt scale adv "" "" "" "" ""`,
		instance:   func(rng *rand.Rand) string { return knapsacks(rng, 48, 7) },
	},
	{
		name: "minisat", preset: "sat", extension: "cnf", run: []string{"minisat", "{parameters}", "{instance}"},
		space: `luby "-" c (luby, no-luby)
first "-rfirst=" i,log (10, 10000)
growth "-rinc=" r (1.1, 4)
decay "-var-decay=" r (0.7, 0.999)
clauses "-cla-decay=" r (0.7, 0.9999)
random "-rnd-freq=" r (0, 0.2)
start "-" c (rnd-init, no-rnd-init)
saving "-phase-saving=" c (0, 1, 2)
minimise "-ccmin-mode=" c (0, 1, 2)
elim "-" c (elim, no-elim)
asymm "-" c (asymm, no-asymm)
`,
		defaultRow: "luby 100 2 0.95 0.999 0 no-rnd-init 2 2 elim no-asymm",
		instance:   func(rng *rand.Rand) string { return colouring(rng, 120, 4, 570) },
	},
}

// defaults is irace's table of initial settings.
func (s scenario) defaults() string {
	var names []string
	for line := range strings.Lines(s.space) {
		names = append(names, strings.Fields(line)[0])
	}
	return strings.Join(names, " ") + "\n" + s.defaultRow + "\n"
}

// randomSAT makes a 3-SAT formula just above the threshold of satisfiability.
func randomSAT(rng *rand.Rand, variables int) string {
	var text strings.Builder
	clauses := variables * 44 / 10
	fmt.Fprintln(&text, "p cnf", variables, clauses)
	for range clauses {
		for _, variable := range rng.Perm(variables)[:3] {
			fmt.Fprint(&text, (variable+1)*(1-2*rng.IntN(2)), " ")
		}
		fmt.Fprintln(&text, 0)
	}
	return text.String()
}

// colouring asks whether a random graph's nodes can take so few colours that neighbours differ.
func colouring(rng *rand.Rand, nodes, colours, edges int) string {
	var text strings.Builder
	fmt.Fprintln(&text, "p cnf", nodes*colours, nodes+edges*colours)
	for node := range nodes {
		for colour := range colours {
			fmt.Fprint(&text, node*colours+colour+1, " ")
		}
		fmt.Fprintln(&text, 0)
	}
	for range edges {
		ends := rng.Perm(nodes)[:2]
		for colour := range colours {
			fmt.Fprintln(&text, -(ends[0]*colours + colour + 1), -(ends[1]*colours + colour + 1), 0)
		}
	}
	return text.String()
}

// knapsacks makes a multidimensional knapsack problem, whose profits follow the weights.
func knapsacks(rng *rand.Rand, items, rows int) string {
	var names, columns, sides, bounds strings.Builder
	totals := make([]int, rows)
	for item := range items {
		profit := rng.IntN(50)
		for row := range rows {
			weight := 1 + rng.IntN(100)
			totals[row] += weight
			profit += weight / rows
			fmt.Fprintf(&columns, "    x%-7d  r%-7d  %d\n", item, row, weight)
		}
		fmt.Fprintf(&columns, "    x%-7d  profit    %d\n", item, -profit)
		fmt.Fprintf(&bounds, " BV bound     x%d\n", item)
	}
	for row, total := range totals {
		fmt.Fprintf(&names, " L  r%d\n", row)
		fmt.Fprintf(&sides, "    side      r%-7d  %d\n", row, total/2)
	}
	return fmt.Sprintf("NAME          knapsack\nROWS\n N  profit\n%sCOLUMNS\n%sRHS\n%sBOUNDS\n%sENDATA\n", &names, &columns, &sides, &bounds)
}
