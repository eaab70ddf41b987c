// Package tune_test sets tune beside irace and random search, and measures how busy it keeps a farm.
// Run it with -bench . -benchtime 1x -timeout 3h. The flags -seeds, -budget and -scored give the size.
package tune_test

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/solverfarm/solverfarm/explore/tune/space"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/tests/farmtest"
)

var (
	seeds  = flag.Int("seeds", 5, "the searches of each tuner in each scenario")
	budget = flag.Duration("budget", 40*time.Second, "irace's CPU budget; tune and random search get half")
	scored = flag.Int("scored", 100, "the new instances on which the winners are scored")
	keep   = flag.String("keep", "", "a folder that keeps the result of each search, which is then not made again")
)

const iracePath = "/usr/lib/R/site-library/irace/bin/irace"

// tuned is the result of a search, with the names that tune's summary has.
type tuned struct {
	Arguments []string `json:"arguments"`
	Spent     float64  `json:"spent_seconds"`
	Training  []string `json:"training_instances"`
}

// A contest is one scenario's searches.
type contest struct {
	scenario
	farm *farmtest.Farm
	// kept is the folder of the searches' results.
	kept string
}

var tuners = []string{"irace", "random", "tune"}

// BenchmarkPeers gives the median PAR10 of each tuner's winners, on instances that none of them saw.
// Target: with half of irace's budget, tune's is no worse than irace's.
func BenchmarkPeers(b *testing.B) {
	testenv.Tool(b, iracePath)
	for _, s := range scenarios {
		b.Run(s.name, func(b *testing.B) {
			testenv.Tool(b, s.run[0])
			c := contest{s, farmtest.New(b), cmp.Or(*keep, b.TempDir())}
			s.write(b, c.farm)
			for seed := 1; seed <= *seeds; seed++ {
				for _, tuner := range tuners {
					b.Run(fmt.Sprint(tuner, seed), func(b *testing.B) { b.ReportMetric(c.result(b, tuner, seed).Spent, "spent-s") })
				}
			}
			b.Run("scores", c.score)
		})
	}
}

// result searches, unless that has been done.
func (c contest) result(b *testing.B, tuner string, seed int) (result tuned) {
	path := filepath.Join(c.kept, fmt.Sprintf("%s-%s-%d.json", c.name, tuner, seed))
	stored, err := os.ReadFile(path)
	if err == nil {
		testenv.Must(b, json.Unmarshal(stored, &result))
		return result
	}
	switch tuner {
	case "default": // A search without a budget returns the default, and tells the training instances.
		result = runTune(b, c.farm, c.name, 0, time.Nanosecond)
	case "tune":
		result = runTune(b, c.farm, c.name, seed, *budget/2)
	case "irace":
		result = c.runIrace(b, c.farm, c.training(b), seed)
	case "random":
		parameters := testenv.Sure(space.Read(space.Files{Space: c.farm.Path("parameters.txt"), Default: c.farm.Path("default.txt")}))
		result = c.searchRandomly(parameters, c.training(b), seed)
	}
	testenv.Must(b, os.WriteFile(path, testenv.Sure(json.Marshal(result)), 0o600))
	return result
}

func (c contest) training(b *testing.B) (paths []string) {
	for _, name := range c.result(b, "default", 0).Training {
		paths = append(paths, c.farm.Path(name))
	}
	return paths
}

// score runs all winners on one new instance after another, in a random order, so that drift falls on all alike.
func (c contest) score(b *testing.B) {
	winners := []tuned{c.result(b, "default", 0)}
	for _, tuner := range tuners {
		for seed := 1; seed <= *seeds; seed++ {
			winners = append(winners, c.result(b, tuner, seed))
		}
	}
	costs := make([]float64, len(winners))
	for i := range *scored {
		rng := rand.New(rand.NewPCG(uint64(i), 1))
		name := "scored/instance." + c.extension
		c.farm.Write(name, c.instance(rng))
		for _, w := range rng.Perm(len(winners)) {
			costs[w] += 1000 * c.par10(winners[w].Arguments, c.farm.Path(name)) / float64(*scored)
		}
	}
	b.ReportMetric(costs[0], "default-ms")
	for i, tuner := range tuners {
		own := costs[1+i**seeds:][:*seeds]
		b.Logf("%s by seed: %.1f ms", tuner, own)
		b.ReportMetric(testenv.Median(own), tuner+"-ms")
	}
}

func (s scenario) write(b *testing.B, f *farmtest.Farm) {
	for i := range instanceCount {
		f.Write(fmt.Sprintf("i%d.%s", i, s.extension), s.instance(rand.New(rand.NewPCG(uint64(i), 0))))
	}
	f.Write("parameters.txt", s.space)
	f.Write("default.txt", s.defaults())
	run, err := json.Marshal(s.run)
	testenv.Must(b, err)
	f.Write("sweep.toml", fmt.Sprintf("problem = 'bench'\nsolvers = ['%s']\nruns = 1\ntimeout = '%v'\n[[instances]]\nfiles = '*.%s'\n"+
		"[commands.%[1]s]\npreset = '%[4]s'\nrun = %[5]s\n", s.name, limit, s.extension, s.preset, run))
}

func runTune(b *testing.B, f *farmtest.Farm, solver string, seed int, budget time.Duration) (result tuned) {
	cmd := f.Command("tune", "sweep.toml", "--solver", solver, "--space", "parameters.txt", "--default", "default.txt",
		"--budget", budget.String(), "--seed", strconv.Itoa(seed), "--out", fmt.Sprint("tuned", seed), "--slots", "1", "--figures", "none", "--json")
	var messages strings.Builder
	cmd.Stderr = &messages
	output, err := cmd.Output()
	if err != nil {
		b.Fatalf("tune: %v\n%s", err, &messages)
	}
	testenv.Must(b, json.Unmarshal(output, &result))
	return result
}

var (
	iraceWinner = regexp.MustCompile(`# Best configurations as commandlines.*\n\d+ +(.*)`)
	iraceSpent  = regexp.MustCompile(`(?s).*# timeUsed: (\S+)`)
)

func (s scenario) runIrace(b *testing.B, f *farmtest.Farm, training []string, seed int) tuned {
	f.Write("training.txt", strings.Join(training, "\n")+"\n")
	f.Write("scenario.txt", fmt.Sprintf(`targetRunner = %q
trainInstancesDir = ""
trainInstancesFile = "training.txt"
configurationsFile = "default.txt"
deterministic = 1
capping = 1
boundMax = %v
boundDigits = 3
boundPar = %d
maxTime = %.0f
seed = %d
`, testenv.Sure(os.Executable()), limit.Seconds(), penalty, budget.Seconds(), seed))
	cmd := exec.CommandContext(b.Context(), iracePath)
	cmd.Dir, cmd.Env = f.Dir, append(os.Environ(), scenarioVariable+"="+s.name)
	output, err := cmd.CombinedOutput()
	match := iraceWinner.FindSubmatch(output)
	if err != nil || match == nil {
		b.Fatalf("irace: %v\n%s", err, output[max(0, len(output)-2000):])
	}
	spent := testenv.Sure(strconv.ParseFloat(string(iraceSpent.FindSubmatch(output)[1]), 64))
	return tuned{Arguments: strings.Fields(string(match[1])), Spent: spent}
}

// searchRandomly runs the default and then random settings on ten instances, each until it has used the best total so far.
func (s scenario) searchRandomly(parameters *space.Space, training []string, seed int) (best tuned) {
	rng := rand.New(rand.NewPCG(uint64(seed), 0))
	instances := rng.Perm(len(training))[:10]
	least := math.Inf(1)
	for setting := parameters.Default; best.Spent < budget.Seconds()/2; setting = parameters.Random(rng) {
		total := 0.0
		for _, instance := range instances {
			seconds, solved := s.solve(parameters.Arguments(setting), training[instance], min(limit.Seconds(), least-total))
			best.Spent += seconds
			if !solved {
				seconds = penalty * limit.Seconds()
			}
			total += seconds
			if total >= least {
				break
			}
		}
		if total < least {
			best.Arguments, least = parameters.Arguments(setting), total
		}
	}
	return best
}

// BenchmarkOwnWork is the CPU time of tune and its whole farm on this machine, less that of the solver's runs.
// Target: under 5% of the budget.
func BenchmarkOwnWork(b *testing.B) {
	s := scenarios[0]
	testenv.Tool(b, s.run[0])
	for b.Loop() {
		f := farmtest.New(b)
		s.write(b, f)
		f.Expect(0, "--version") // The build is not to be counted.
		before := childrenSeconds(b)
		result := runTune(b, f, s.name, 1, *budget/2)
		own := childrenSeconds(b) - before - result.Spent
		for _, run := range testenv.Rows(b, f.Path("tuned1/test.bundle/runs.csv")) {
			own -= testenv.Sure(strconv.ParseFloat(run["cpu_seconds"], 64))
		}
		b.ReportMetric(100*own/result.Spent, "tuner-and-farm-%")
	}
}

func childrenSeconds(b *testing.B) float64 {
	var usage syscall.Rusage
	testenv.Must(b, syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}
