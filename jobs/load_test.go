package jobs_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/jobs/sweep"
	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/plugins/builtin"
)

const (
	top = "problem = \"maxflow\"\nsolvers = [\"hipr\"]\n"
	ak  = "[[instances]]\ngenerator = \"ak\"\nparams = { k = 4, cap = 10 }\n"
)

var planner = plugins.NewService(builtin.Plugin())

func rmf(params string) string {
	return "[[instances]]\ngenerator = \"rmf\"\nparams = { c1 = 1, c2 = 10, " + params + " }\n"
}

func write(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
		t.Fatal(err)
	}
	return path
}

func tryLoad(t *testing.T, dir, text string) (*jobs.Loaded, error) {
	t.Helper()
	spec, err := sweep.Read(write(t, dir, "sweep.toml", text))
	if err != nil {
		return nil, err
	}
	return loadSpec(t, spec)
}

func loadSpec(t *testing.T, spec *sweep.Spec) (*jobs.Loaded, error) {
	return jobs.Load(t.Context(), spec, planner, jobs.Options{})
}

func load(t *testing.T, dir, text string) *jobs.Loaded {
	t.Helper()
	loaded, err := tryLoad(t, dir, text)
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func names(loaded *jobs.Loaded) (list []string) {
	for job := range loaded.Plan.Jobs() {
		list = append(list, loaded.Sweep.InstanceName(loaded.Plan.Instance(job)))
	}
	return list
}

func TestMistakesAreRefusedWithTheirPlace(t *testing.T) {
	command := "problem = \"maxflow\"\nsolvers = [\"mine\"]\n" + ak + "[commands.mine]\n"
	for text, want := range map[string]string{
		top + "timout = \"1s\"\n" + ak:                                  `:3: unknown key "timout": did you mean "timeout"`,
		top + ak + "repetition = 2\n":                                   `:6: unknown key "repetition": did you mean "repetitions"`,
		top + ak + "runs = 2\n":                                         `:6: the key "runs" belongs at the top`,
		top + "runs = \"five\"\n" + ak:                                  `:3: runs must be a whole number`,
		top + "runs = 2.5\n" + ak:                                       `:3: runs must be a whole number`,
		top + "runs = 0\n" + ak:                                         `:3: runs must not be 0`,
		top + "runs = 1\nruns = 2\n" + ak:                               `:4: `,
		top + "timeout = \"soon\"\n" + ak:                               `:3: timeout must be a time`,
		top + "cutoff = 1\n" + ak:                                       `:3: cutoff must be from 1.25`,
		top + "cutoff = nan\n" + ak:                                     `:3: cutoff must be from 1.25`,
		top + "name = \"../up\"\n" + ak:                                 `:3: the sweep name "../up"`,
		top + "features = \"publised\"\n" + ak:                          `:3: unknown feature set "publised": did you mean "published"`,
		top + "never_cut = [\"ns\"]\n" + ak:                             `:3: unknown solver "ns"`,
		top + "maximize = true\n" + ak:                                  `:3: maximize needs`,
		top:                                                             `needs at least one [[instances]]`,
		top + "[instances]\ngenerator = \"ak\"\n":                       `:3: `,
		"problem = \"maxflw\"\nsolvers = [\"hipr\"]\n" + ak:             `:1: unknown problem "maxflw": did you mean "maxflow"`,
		"problem = \"maxflow\"\nsolvers = [\"HIPR\"]\n" + ak:            `:2: unknown solver "HIPR": did you mean "hipr"`,
		"problem = \"maxflow\"\nsolvers = \"hipr\"\n" + ak:              `:2: solvers must be a list`,
		top + ak + "[[instances]]\ngenerator = \"rfm\"\n":               `:7: unknown generator "rfm"`,
		top + ak + rmf("a = 2, bb = 2"):                                 `:8: unknown parameter "bb": did you mean "b"`,
		top + rmf("a = 2"):                                              `:5: parameter b of rmf: it needs a value`,
		top + rmf("a = -1, b = 2"):                                      `:5: parameter a of rmf: it must be from`,
		top + rmf(`a = 2, b = "a +"`):                                   `:5: parameter b of rmf: in the expression "a +"`,
		top + rmf(`a = 2, b = "aa"`):                                    `unknown parameter "aa": did you mean "a"`,
		top + rmf(`a = 2, b = "a / 0"`):                                 `is not a number below 2^53`,
		top + rmf(`a = 2, b = "4294967296 * 4294967296 + 2"`):           `is not a number below 2^53`,
		top + rmf(`a = "b", b = "a"`):                                   `in a circle`,
		top + rmf(`a = ["8..4", 2], b = 2`):                             `it gives no value`,
		command + "run = [\"cat\", \"--alpha={alpha}\"]\ncheck = false": `:7: the placeholder {alpha} has no value`,
		top + rmf(`a = true, b = 2`):                                    `true is not a number`,
		top + rmf(`a = "2..20000", b = "2..20000"`):                     `the lists multiply to`,
		top + rmf(`a = 30000, b = 30000`):                               `:5: rmf with a=30000 b=30000`,
		top + rmf(`a = 2, b = 2`) + "where = \"a\"\n":                   `:6: in the expression "a": it gives 2, not true or false`,
		top + rmf(`a = 2, b = 2`) + "where = \"a > 5\"\n":               `:6: no parameter set is left`,
		top + rmf(`a = 2, b = [2,3]`) + "repetitions = 9000000":         `more than 10000000 instances`,
		top + ak + "memory = 16\n":                                      `:6: "16" is not a size with a unit`,
		top + "[[instances]]\nfiles = \"*.max\"\n":                      `:4: the pattern "*.max": it matches no file`,
		top + "[[instances]]\nfiles = \".\"\n":                          `it is a folder`,
		top + ak + "files = \"x\"\n":                                    `:3: an [[instances]] table has either`,
		top + ak + "[settings.hipr]\nalpha = 1\n":                       `:7: unknown setting of hipr "alpha"`,
		command + "run = [\"./absent\"]\n":                              `:7: cannot run "./absent"`,
		command + "run = [\"cat {instance}\"]\n":                        `no shell is used`,
		command + "run = [\"cat\"]\n":                                   `:6: commands.mine needs an objective`,
		command + "run = [\"cat\"]\nobjective = 'flow'\n":               `:8: the pattern 'flow' needs exactly one (group)`,
		command + "run = [\"cat\", \"{instanc}\"]\ncheck = false":       `:7: unknown placeholder {instanc}`,
		strings.Replace(command, `"mine"`, `"mine", "hipr"`, 1) + "run = [\"cat\"]\ncheck = false": `timing = "process"`,
		top + strings.Repeat("# padding\n", 60_000):                                                `at most 512 KiB`,
	} {
		if _, err := tryLoad(t, t.TempDir(), text); !usage.Is(err) || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "sweep.toml") {
			t.Errorf("%.300s\ngave %v\nwant %s", text, err, want)
		}
	}
}

func TestExpansion(t *testing.T) {
	for tables, want := range map[string]string{
		rmf(`a = [2, 3], b = ["a", "a * a"]`):                                                      "2x2#1 2x4#1 3x3#1 3x9#1",
		rmf(`a = "2..1001", b = "flatten([[2], 3..4])"`) + `where = "a == 3"`:                      "3x2#1 3x3#1 3x4#1",
		rmf(`a = 4, b = "2 + 2 * (a % 1.5)"`):                                                      "4x4#1",
		rmf(`a = "b + 1", b = "2..3"`):                                                             "3x2#1 4x3#1",
		rmf(`a = "1000^(1/3)", b = "0.29 * 100"`):                                                  "10x29#1",
		rmf(`a = [2.9, 2, "5 / 2"], b = "2^1..2^2"`):                                               "2x2#1 2x3#1 2x4#1",
		rmf(`a = "map(1..2, 2^#)", b = "sqrt(a) + 1"`):                                             "2x2#1 4x3#1",
		rmf(`a = "0..4", b = 2.5`) + `where = "a % b == 0 && a > 1"`:                               "2x2#1 4x2#1",
		rmf(`a = 2, b = 2`) + "repetitions = 2\n" + rmf(`a = [2, 3], b = 2`) + "repetitions = 3\n": "2x2#1 2x2#2 2x2#3 3x2#1 3x2#2 3x2#3",
	} {
		loaded := load(t, t.TempDir(), top+tables)
		var got []string
		for job := range loaded.Plan.Jobs() {
			instance := loaded.Plan.Instance(job)
			got = append(got, fmt.Sprintf("%vx%v#%d", instance.Values[0], instance.Values[1], instance.Repetition))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s\ngave %v, want %s", tables, got, want)
		}
	}
	if got := names(load(t, t.TempDir(), top+ak+"repetitions = 5\n")); !slices.Equal(got, []string{"ak_k=4_cap=10_1"}) {
		t.Errorf("a deterministic generator gave %v", got)
	}
}

func TestFileAsPeopleSaveIt(t *testing.T) {
	clean := top + "timeout = \"90s\"\n" + rmf("a = 2, b = 3")
	wide := "\xff\xfe"
	for _, unit := range utf16.Encode([]rune(clean)) {
		wide += string([]byte{byte(unit), byte(unit >> 8)})
	}
	want := load(t, t.TempDir(), clean)
	for _, text := range []string{
		"\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), wide, "# caf\xe9\n" + clean,
		strings.Replace(clean, "solvers", "Solvers", 1), strings.Replace(clean, `"90s"`, "90", 1), strings.Replace(clean, "90s", "1m 30s", 1),
	} {
		if got := load(t, t.TempDir(), text); got.Sweep.PlanHash != want.Sweep.PlanHash || got.Sweep.Columns[0].Key != want.Sweep.Columns[0].Key {
			t.Errorf("%q gives another sweep", text)
		}
	}
}

// Published bundles name these seeds, so they must come out the same in every later version.
func TestSeedsNeverChange(t *testing.T) {
	loaded := load(t, t.TempDir(), top+rmf("a = 2, b = 3")+"repetitions = 2\n")
	got := []uint64{loaded.Plan.Instance(0).Seed, loaded.Plan.Instance(1).Seed, jobs.RunSeed(1, "name", 0)}
	if want := []uint64{1691023271, 1714024005, 1316845196}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestIdentityIgnoresPosition(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(r *rapid.T) {
		keys, owners := map[string]jobs.Key{}, map[jobs.Key]string{}
		for range 2 {
			text, wanted := top, map[string]bool{}
			for range rapid.IntRange(1, 3).Draw(r, "tables") {
				sides, repetitions := rapid.SliceOfN(rapid.IntRange(2, 6), 1, 5).Draw(r, "a"), rapid.IntRange(1, 3).Draw(r, "repetitions")
				text += rmf("b = 2, a = "+strings.ReplaceAll(fmt.Sprint(sides), " ", ",")) + fmt.Sprintf("repetitions = %d\n", repetitions)
				for _, side := range sides {
					for repetition := range repetitions {
						wanted[fmt.Sprintf("rmf_a=%d_b=2_c1=1_c2=10_%d", side, repetition+1)] = true
					}
				}
			}
			loaded := load(t, dir, text)
			stored, err := jobs.DecodePlan(loaded.Sweep, loaded.PlanBlob)
			if err != nil || stored.Jobs() != len(wanted) {
				r.Fatalf("%d jobs, want %d (%v)", stored.Jobs(), len(wanted), err)
			}
			for job, name := range names(loaded) {
				key := stored.Key(job)
				if known, seen := keys[name]; !wanted[name] || seen && known != key || !seen && owners[key] != "" {
					r.Fatalf("%s is unwanted, repeated, or has a key that is not its own", name)
				}
				keys[name], owners[key], wanted[name] = key, name, false
			}
		}
	})
}

func TestFiles(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "odd [name]")
	for _, name := range []string{"in/b.max", "in/a.max", "in/deep/c.max", "in/._a.max", "in/x[1].txt"} {
		write(t, dir, name, "p max 2 1\nn 1 s\nn 2 t\na 1 2 3\n")
	}
	text := top + "[[instances]]\nfiles = [\"in/**/*.max\", \"./in/a.max\", \"in/x[1].txt\"]\n"
	before := load(t, dir, text)
	if got := strings.Join(names(before), " "); got != "in/a.max in/b.max in/deep/c.max in/x[1].txt" {
		t.Errorf("got %s", got)
	}
	write(t, dir, "in/b.max", "p max 2 1\nn 1 s\nn 2 t\na 1 2 4\n")
	if after := load(t, dir, text); after.Plan.Key(0) != before.Plan.Key(0) || after.Plan.Key(1) == before.Plan.Key(1) {
		t.Error("a key does not follow its file's content alone")
	}
}

func TestColumnKeyFollowsOnlyWhatAffectsTheResult(t *testing.T) {
	const base = "problem = \"maxflow\"\nsolvers = [\"mine\"]\n#top\n" + ak +
		"[commands.mine]\nrun = [\"sh\", \"solver.sh\", \"--options=options\", \"{beta}\", \"{alpha}\"]\nfiles = \"lib/*\"\nobjective = '(.+)'\n#command\n[settings.mine]\nalpha = 1\nbeta = { file = \"tuning\" }\n"
	key := func(from, to, file string) uint64 {
		dir := t.TempDir()
		write(t, dir, "solver.sh", "echo 1")
		for _, name := range []string{"lib/table", "options", "tuning"} {
			write(t, dir, name, "1")
		}
		write(t, dir, file, "changed")
		return load(t, dir, strings.Replace(base, from, to, 1)).Sweep.Columns[0].Key
	}
	original := key("", "", "other")
	for _, edit := range []struct {
		from, to, file string
		same           bool
	}{
		{"#top", "name = \"other\"\ntolerance = 0.1\ncpu = \"any\"\nfeatures = \"published\"", "other", true},
		{"#command", "check = false", "other", true},
		{"alpha = 1", "alpha = [1, 2]", "other", true},
		{"k = 4", "k = 5", "other", true},
		{"alpha = 1", "alpha = 2", "other", false},
		{"#top", "runs = 6", "other", true},
		{"#top", "timeout = 5\nmemory_limit = \"1GB\"", "other", true},
		{"#top", "cutoff = 2", "other", true},
		{"#top", "seed = 2", "other", true},
		{"#top", "cores = 2", "other", false},
		{"#command", "exit_codes = [10]", "other", true},
		{"#command", "seconds = '(.)'", "other", false},
		{"", "", "solver.sh", false},
		{"", "", "lib/table", false},
		{"", "", "options", false},
		{"", "", "tuning", false},
	} {
		if same := key(edit.from, edit.to, edit.file) == original; same != edit.same {
			t.Errorf("%+v: same is %v", edit, same)
		}
	}
	for placeholder, top := range map[string]string{"{seed}": "seed = 2", "{timeout}": "timeout = 5"} {
		told := strings.Replace(base, "--options=options", placeholder, 1)
		if key(base, told, "other") == key(base, strings.Replace(told, "#top", top, 1), "other") {
			t.Errorf("a solver that is given %s keeps its runs under %s", placeholder, top)
		}
	}
}

func TestParametersMayBeNamedLikeFunctions(t *testing.T) {
	loaded := load(t, t.TempDir(), top+`[[instances]]
generator = "mine"
where     = "len * max <= 8 && len([len]) == 1"
params    = { len = [2, 3], max = "max(len, 4)", log = "len - 1", count = "log + log(1)" }
[generators.mine]
run = ["echo", "{len}", "{max}", "{log}", "{count}"]
`)
	if got := names(loaded); len(got) != 1 || !slices.Equal(slices.Sorted(strings.SplitSeq(got[0], "_")), []string{"1", "count=1", "len=2", "log=1", "max=4", "mine"}) {
		t.Errorf("the instances are %q", got)
	}
}
