package jobs_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/jobs/sweep"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// demo has a comment on each line where a test may put keys.
const demo = `problem = "demo"
solvers = ["mine"]
#top
[[instances]]
files = "in/*/task.txt"
#instances
[commands.mine]
run = ["./solver", "{instance}"]
objective = 'answer (\S+)'
#command
`

const solverScript = "#!/bin/sh\necho answer 1\necho version 2.5\n"

func demoFolder(t *testing.T) string {
	dir := t.TempDir()
	for _, name := range []string{"solver", "v1/solver", "v2/solver"} {
		write(t, dir, name, solverScript+"# "+name)
	}
	for _, name := range []string{"in/a/task.txt", "in/a/domain.txt", "in/b/task.txt", "in/b/domain.txt", "fast"} {
		write(t, dir, name, name)
	}
	return dir
}

func edit(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(demo) }

func TestMistakesInTheKeysForRealSolvers(t *testing.T) {
	dir := demoFolder(t)
	write(t, dir, "bad.toml", "\nsolved = '('")
	write(t, dir, "odd.toml", "\n\nthreads = 2")
	write(t, dir, "bad.solu", "=opt= a/task 1\n=opt= b/task one\n")
	write(t, dir, "other.solu", "=opt= other 1\n")
	write(t, dir, "max.solu", "=best= a/task 5\n=bestdual= a/task 9\n")
	for _, c := range [][3]string{
		{"#top", "cores = 0", `:3: cores must be from 1`},
		{"#top", "cores = []", `:3: cores is an empty list`},
		{"#top", "cores = [2, 2]", `:3: cores has 2 twice`},
		{"#top", "cores = [1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31,32,33]", `:3: a sweep can have at most 32`},
		{"#top", "logs = 'some'", `:3: unknown logs "some"`},
		{"#top", "measure = 'walltime'", `:3: unknown measure "walltime": did you mean "wall"?`},
		{"#top", "abs_tolerance = -1", `:3: abs_tolerance must be at least 0`},
		{"#top", "answers = 'bad.solu'", `bad.solu:2: the value "one"`},
		{"#top", "answers = 'absent.csv'", `absent.csv: no such file`},
		{"#top", "answers = 'other.solu'", `:3: the answers file names none of the sweep's instances, such as "in/a/task.txt"`},
		{"#top", "answers = 'max.solu'", `max.solu:1: the best value of "a/task" is better than its bound: is maximize = false right`},
		{"#instances", `with.rules = "{folder}/{stem}.rules"`, `:6: "in/a/task.txt" lacks its companion: there is no file "in/a/task.rules"`},
		{"#instances", `with.rules = "{foldr}/x"`, `:6: unknown placeholder "foldr": did you mean "folder"?`},
		{"#instances", `with.seed = "fast"`, `:6: {seed} is a placeholder already`},
		{"#instances", `with = { a = "v1/solver", b = "v2/solver" }`, `:6: "v1/solver" and "v2/solver" have one name`},
		{"#instances", `source = "{dir}"`, `:6: the placeholder {dir} has no value`},
		{"#instances", "[[instances]]\nfiles = 'in/a/task.txt'\nwith.a = 'fast'", `:7: an earlier table gives "in/a/task.txt" other companions`},
		{"#command", "env.D = '{d}'\n[[instances]]\nfiles = 'fast'\nwith.d = 'solver'", `:4: commands.mine uses {d}, but this table's with does not`},
		{"#command", "metrics.Status = '(.)'", `:10: runs.csv already has a column "Status"`},
		{"#command", "metrics.'=x' = '(.)'", `:10: the metric name "=x"`},
		{"#command", "metrics.nodes = '(a)(b)|(c)'", `:10: the pattern '(a)(b)|(c)' needs exactly one (group)`},
		{"#command", "solved = '('", `:10: error parsing regexp`},
		{"#command", "outputs = '../x'", `:10: the output "../x" must be within`},
		{"#command", "preset = 'cadical'", `:10: unknown preset "cadical": did you mean "sat"?`},
		{"#command", "preset = 'lpsolve'", `did you mean "lp_solve"?`},
		{"#command", "preset = 'gurobi'", `:10: unknown preset "gurobi" (known: cbc, `},
		{"#command", "preset = './bad.toml'", `bad.toml:2: error parsing regexp`},
		{"#command", "preset = './odd.toml'", `odd.toml:3: unknown key "threads": did you mean "cores"?`},
		{"#command", "version = ['-v']\nversion_pattern = 'release (.*)'", `:10: asked for its version, it printed no line`},
		{"#command", "env.A = '{core}'", `:10: unknown placeholder {core}: did you mean {cores}?`},
		{"#command", "env.A = '{cores}'\n[settings.mine]\ncores = 2", `:12: cores is not a setting`},
		{"#command", "env.A = '{a}'\n[settings.mine]\na = [['x']]", `:12: a list of arguments can only replace a whole argument`},
		{"#command", "env.A = '{a}'\n[settings.mine]\na = { file = 'absent' }", `:12: there is no file absent`},
	} {
		_, err := tryLoad(t, dir, edit(c[0], c[1]))
		if !usage.Is(err) || !strings.Contains(err.Error(), c[2]) || !strings.Contains(err.Error(), "sweep.toml:") {
			t.Errorf("%s\ngave %v\nwant %s", c[1], err, c[2])
		}
	}
}

func TestRunawayExpressionsAreRefused(t *testing.T) {
	for formula, want := range map[string]string{
		"let r=1..20000; count(r, count(r, count(r, #<0)>0)>0)": "loops take more than",
		"len(reduce(1..40, #acc + #acc, 'x'))":                  "it has text in it",
		"len(reduce(1..40, #acc + #acc, string(1)))":            "string",
		"reduce(1..60, [#acc, #acc], [])":                       "more than 20000000 values",
		"len(flatten(reduce(1..60, [#acc, #acc], [])))":         "more than 20000000 values",
		"let r=1..1000000; map(1..1000, r)":                     "more than 20000000 values",
	} {
		_, err := tryLoad(t, t.TempDir(), top+rmf(`b = 2, a = "`+formula+`"`))
		if !usage.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %s", formula, err, want)
		}
	}
}

func commandOf(loaded *jobs.Loaded, column *farmpb.Column) *farmpb.SolverCommand {
	commands := loaded.Sweep.Providers[column.Provider].GetCommands().Solvers
	return commands[slices.IndexFunc(commands, func(c *farmpb.SolverCommand) bool { return c.Name == column.RunName() })]
}

func TestSettingsAndCoresGiveColumns(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(demoFolder(t))
	loaded := load(t, dir, edit(`"./solver", "{instance}"`, `"./{build}/solver", "{flags}", "-t{cores}", "{mode}"`, "#command", `cores = [1, 2]
[settings.mine]
build = ["v1", "v2"]
flags = [[], { name = "deep", value = ["--depth", "{seed}"] }]
mode  = "fast"`))
	columns, keys := loaded.Sweep.Columns, map[uint64]bool{}
	for _, column := range columns {
		keys[column.Key] = true
	}
	if len(keys) != 8 || !loaded.Sweep.ByWall {
		t.Fatalf("%d different columns, by wall time: %v", len(keys), loaded.Sweep.ByWall)
	}
	for at, want := range map[int]string{
		0: "mine_build=v1_flags=none_cores=1 1 [/v1/solver -t{cores} {mode}] map[cores:1 mode:fast]",
		7: "mine_build=v2_flags=deep_cores=2 2 [/v2/solver {flags.1} {flags.2} -t{cores} {mode}] map[cores:2 flags.1:--depth flags.2:{seed} mode:fast]",
	} {
		column := columns[at]
		command := commandOf(loaded, column)
		got := strings.ReplaceAll(fmt.Sprintln(column.Name, column.Width(), command.Program.Arguments, command.Values), dir, "")
		if got != want+"\n" || column.Seeded {
			t.Errorf("got  %swant %s, and no seed", got, want)
		}
	}
	if load(t, dir, edit("#top", "cores = 2\nmeasure = 'time'")).Sweep.ByWall || load(t, dir, edit("#top", "cores = 2", "#command", "cores = 1")).Sweep.ByWall {
		t.Error("wall time is compared against the sweep's wish, or without a wide solver")
	}
}

func TestReadingIsApartFromRunning(t *testing.T) {
	dir := demoFolder(t)
	original := load(t, dir, demo).Sweep.Columns[0]
	for keys, want := range map[string]string{
		"solved = 'x'": "reading", "unsolved = 'x'": "reading", "failed = 'x'": "reading", "timed_out = 'x'": "reading",
		"infeasible = 'x'": "reading", "unbounded = 'x'": "reading", "metrics.n = '(x)'": "reading", "words.a = 'b'": "reading",
		"exit_codes = [0, 10]": "reading", "check_model = true": "reading", "[validator]\nrun = ['true']": "reading",
		"outputs = 'x'": "version", "output_limit = '1MB'": "version",
		"version = ['-v']": "", "check = false": "",
	} {
		column, got := load(t, dir, edit("#command", keys)).Sweep.Columns[0], ""
		if column.Reading != original.Reading {
			got += "reading"
		}
		if column.Version != original.Version {
			got += "version"
		}
		if got != want {
			t.Errorf("%s changes %q, want %q", keys, got, want)
		}
	}
	told := load(t, dir, edit(`"{instance}"`, `"{timeout}"`, "#command", "env.SEED = '{seed}'")).Sweep.Columns[0]
	if original.Seeded || original.ToldTimeout || !told.Seeded || !told.ToldTimeout {
		t.Errorf("the columns are %v and %v", original, told)
	}
}

func TestCompanionsSourcesAndAnswers(t *testing.T) {
	dir := demoFolder(t)
	write(t, dir, "known.csv", "instance,answer,best\nb/task,,7\na/task,infeasible,\nelsewhere,1,\n")
	text := edit("*/task.txt", "*/*.txt", "#top", "answers = 'known.csv'\nmaximize = true", "#instances", "with.domain = '{folder}/domain.txt'\nsource = 'set {folder}'")
	loaded := load(t, dir, text)
	if got := strings.Join(names(loaded), " "); got != "in/a/task.txt in/b/task.txt" {
		t.Fatalf("the instances are %s", got)
	}
	first, second := loaded.Plan.Instance(0), loaded.Plan.Instance(1)
	companion := second.File.Companions[0]
	if second.File.Source != "set b" || companion.Placeholder != "domain" || !strings.HasSuffix(companion.Path, "in/b/domain.txt") || len(companion.Hash) != 32 {
		t.Errorf("the second file is %v", second.File)
	}
	if first.Known.GetAnswer().Text() != "infeasible" || second.Known.GetAnswer() != nil || second.Known.GetBest() != 7 {
		t.Errorf("known are %v and %v", first.Known, second.Known)
	}
	if !loaded.Sweep.Columns[0].Unchecked {
		t.Error("a lone solver counts as checked, although one answer is not known")
	}
}

func TestALabsOwnPreset(t *testing.T) {
	dir := demoFolder(t)
	write(t, dir, "lab/ours.toml", `objective = 'other (\S+)'
solved = 'answer'
tolerance = 1e-4
metrics = { nodes = 'n (\d+)', gap = 'g (\S+)' }
version = ["--version"]
version_pattern = 'version (\S+)'`)
	text := edit("#command", "preset = './lab/ours.toml'\nmetrics = { gap = '', cuts = 'c (.)' }")
	loaded := load(t, dir, text)
	column := loaded.Sweep.Columns[0]
	command := commandOf(loaded, column)
	got := fmt.Sprintln(command.Objective, command.Solved, column.Metrics, column.VersionText, loaded.Sweep.Tolerance, loaded.Sweep.AbsTolerance)
	if want := `answer (\S+) answer [cuts nodes] 2.5 0.0001 1e-09`; got != want+"\n" {
		t.Errorf("got %s, want %s", got, want)
	}
	if exact := load(t, dir, strings.Replace(text, "#top", "tolerance = 0", 1)).Sweep; exact.Tolerance != 0 || exact.AbsTolerance != 0 {
		t.Errorf("the sweep's own tolerance became %v and %v", exact.Tolerance, exact.AbsTolerance)
	}
}

func TestASpecBuiltInCode(t *testing.T) {
	spec := &sweep.Spec{
		Problem: "maxflow", Solvers: []string{"hipr"},
		Instances: []sweep.Instances{{Generator: "ak", Params: map[string]sweep.Param{"k": sweep.Numbers(4, 5)}}},
	}
	loaded, err := loadSpec(t, spec)
	if err != nil || loaded.Sweep.Name != "sweep" || loaded.Sweep.Runs != 5 || loaded.Plan.Jobs() != 2 {
		t.Fatalf("got %v (%v)", loaded, err)
	}
	if again := load(t, t.TempDir(), string(loaded.Sweep.Source)); again.Sweep.PlanHash != loaded.Sweep.PlanHash {
		t.Errorf("its file gives other instances:\n%s", loaded.Sweep.Source)
	}
	spec.Timeout = -1
	_, err = loadSpec(t, spec)
	if !usage.Is(err) || !strings.HasPrefix(err.Error(), "the sweep: timeout: ") {
		t.Errorf("got %v", err)
	}
}
