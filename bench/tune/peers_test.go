// Package tune_test sets tune beside irace and random search, and measures how busy it keeps a farm.
// Run it with -bench . -benchtime 1x -timeout 3h. The flags -seeds and -budget give the size.
package tune_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/solverfarm/solverfarm/explore/tune/space"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/tests/farmtest"
)

var (
	seeds  = flag.Int("seeds", 5, "the searches of each tuner in each scenario")
	budget = flag.Duration("budget", 2*time.Minute, "irace's CPU budget; tune and random search get half")
)

const iracePath = "/usr/lib/R/site-library/irace/bin/irace"

// tuned is the part of tune's summary that the benchmarks read.
type tuned struct {
	Arguments []string
	Spent     float64  `json:"spent_seconds"`
	Training  []string `json:"training_instances"`
	Test      []string `json:"test_instances"`
}

// BenchmarkPeers gives the median PAR10 of each tuner's winners on the test instances.
// Target: with half of irace's budget, tune's is no worse than irace's.
func BenchmarkPeers(b *testing.B) {
	testenv.Tool(b, iracePath)
	for _, s := range scenarios {
		b.Run(s.name, func(b *testing.B) {
			testenv.Tool(b, s.run[0])
			for b.Loop() {
				compareTuners(b, s)
			}
		})
	}
}

func compareTuners(b *testing.B, s scenario) {
	f := farmtest.New(b)
	s.write(b, f)
	parameters := testenv.Sure(space.Read(space.Files{Space: f.Path("parameters.txt"), Default: f.Path("default.txt")}))
	figures := map[string][]float64{}
	for seed := 1; seed <= *seeds; seed++ {
		ours := runTune(b, f, s.name, seed, *budget/2)
		training, test := paths(f, ours.Training), paths(f, ours.Test)
		winners := map[string][]string{"tune": ours.Arguments, "irace": s.runIrace(b, f, training, seed)}
		// Random search takes one core, so the other winners are tested meanwhile.
		var random sync.WaitGroup
		var randomCost float64
		random.Go(func() { randomCost = s.par10(s.searchRandomly(parameters, training, seed), test) })
		winners["default"] = parameters.Arguments(parameters.Default)
		for name, switches := range winners {
			figures[name+"-ms"] = append(figures[name+"-ms"], 1000*s.par10(switches, test))
		}
		random.Wait()
		figures["random-ms"] = append(figures["random-ms"], 1000*randomCost)
		figures["tune-spent-s"] = append(figures["tune-spent-s"], ours.Spent)
	}
	for unit, values := range figures {
		b.Logf("%s by seed: %.1f", unit, values)
		b.ReportMetric(testenv.Median(values), unit)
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

func paths(f *farmtest.Farm, names []string) (all []string) {
	for _, name := range names {
		all = append(all, f.Path(name))
	}
	return all
}

func runTune(b *testing.B, f *farmtest.Farm, solver string, seed int, budget time.Duration) (result tuned) {
	cmd := f.Command("tune", "sweep.toml", "--solver", solver, "--space", "parameters.txt", "--default", "default.txt",
		"--budget", budget.String(), "--seed", strconv.Itoa(seed), "--out", fmt.Sprint("tuned", seed), "--figures", "none", "--json")
	var messages strings.Builder
	cmd.Stderr = &messages
	output, err := cmd.Output()
	if err != nil {
		b.Fatalf("tune: %v\n%s", err, &messages)
	}
	testenv.Must(b, json.Unmarshal(output, &result))
	return result
}

var iraceWinner = regexp.MustCompile(`# Best configurations as commandlines.*\n\d+ +(.*)`)

func (s scenario) runIrace(b *testing.B, f *farmtest.Farm, training []string, seed int) []string {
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
parallel = 2
seed = %d
`, testenv.Sure(os.Executable()), limit.Seconds(), penalty, budget.Seconds(), seed))
	cmd := exec.CommandContext(b.Context(), iracePath)
	cmd.Dir, cmd.Env = f.Dir, append(os.Environ(), scenarioVariable+"="+s.name)
	output, err := cmd.CombinedOutput()
	match := iraceWinner.FindSubmatch(output)
	if err != nil || match == nil {
		b.Fatalf("irace: %v\n%s", err, output[max(0, len(output)-2000):])
	}
	return strings.Fields(string(match[1]))
}

// searchRandomly runs the default and then random settings on ten instances, each until it has used the best total so far.
func (s scenario) searchRandomly(parameters *space.Space, training []string, seed int) (best []string) {
	rng := rand.New(rand.NewPCG(uint64(seed), 0))
	instances := rng.Perm(len(training))[:10]
	least, left := math.Inf(1), budget.Seconds()/2
	for setting := parameters.Default; left > 0; setting = parameters.Random(rng) {
		total := 0.0
		for _, instance := range instances {
			seconds, solved := s.solve(parameters.Arguments(setting), training[instance], min(limit.Seconds(), least-total))
			left -= seconds
			if !solved {
				seconds = penalty * limit.Seconds()
			}
			total += seconds
			if total >= least {
				break
			}
		}
		if total < least {
			best, least = parameters.Arguments(setting), total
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
