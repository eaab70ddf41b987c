package commands

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/solverfarm/solverfarm/coordinator/client"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/tests/farmtest"
)

var otherProgram = flag.String("program", "", "the absolute path of another build of solverfarm for BenchmarkEveryCommand")

func TestMain(m *testing.M) { farmtest.Main(m) }

const (
	// Ten times the input may take this many times as long.
	mostGrowth = 15
	// statusTarget holds for the median, on cores that a worker fills.
	statusTarget = 100 * time.Millisecond
	// Quicker commands are repeated, and the median counts.
	repeatBelow = 200 * time.Millisecond
)

type size struct {
	name string
	// instances is the size of the sweep, and frames that of a single RMF graph, at 5,000 arcs a frame.
	instances, frames int
	// learns says that a space and a selector are made. bench/isa and bench/selector time larger ones.
	learns bool
}

var sizes = []size{{"small", 100, 1, true}, {"large", 10_000, 200, true}, {"tenfold", 100_000, 2_000, false}}

// sweepOf has four solvers and five runs, on small graphs so that the farm's own cost shows.
func sweepOf(name string, instances int) string {
	return fmt.Sprintf(`name = %q
problem = "maxflow"
solvers = ["hipr", "pseudoflow", "par", "p2r"]
[[instances]]
generator = "rmf"
params = { a = [2, 3], b = "2..6", c1 = 1, c2 = "map(1..%[2]d, 10 * #)" }
[[instances]]
generator = "rlg"
params = { rows = [4, 8], cols = "3..7", cap = "map(1..%[2]d, 10 * #)" }
`, name, instances/20)
}

type cost struct {
	wall   time.Duration
	memory int64 // The kernel counts at least this process's own.
}

// stopwatch times commands in one working folder.
type stopwatch struct {
	*farmtest.Farm
	b     *testing.B
	rows  []string
	costs map[string][]cost
}

// once runs a command line. "> FILE" at its end keeps the standard output.
func (s *stopwatch) once(line string) cost {
	line, path, redirected := strings.Cut(line, " > ")
	cmd := s.Command(strings.Fields(line)...)
	if redirected {
		file, err := os.Create(s.Path(path))
		testenv.Must(s.b, err)
		defer file.Close()
		cmd.Stdout = file
	}
	var stderr strings.Builder
	cmd.Stderr = &stderr
	started := time.Now()
	err := cmd.Run()
	if err != nil {
		s.b.Fatalf("%s: %v\n%s", line, err, &stderr)
	}
	return cost{time.Since(started), cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10}
}

func (s *stopwatch) note(row string, c cost) {
	if s.costs[row] == nil {
		s.rows = append(s.rows, row)
	}
	s.costs[row] = append(s.costs[row], c)
}

// time is for a command that does the same every time.
func (s *stopwatch) time(row, line string) cost {
	costs := []cost{s.once(line)}
	for costs[0].wall < repeatBelow && len(costs) < 9 {
		costs = append(costs, s.once(line))
	}
	slices.SortFunc(costs, func(a, b cost) int { return int(a.wall - b.wall) })
	s.note(row, costs[len(costs)/2])
	return costs[len(costs)/2]
}

// BenchmarkEveryCommand prints each command's wall time and peak memory at three sizes.
func BenchmarkEveryCommand(b *testing.B) {
	for b.Loop() {
		s := &stopwatch{Farm: farmtest.New(b), b: b, costs: map[string][]cost{}}
		if *otherProgram != "" {
			s.Binary = *otherProgram
		}
		s.time("--version", "--version")
		s.time("list", "list")
		s.note("init", s.once("init"))
		for _, size := range sizes {
			testenv.Must(b, os.RemoveAll(s.Path(".solverfarm")))
			testenv.Must(b, os.RemoveAll(s.Path("sweep.bundle")))
			s.singleInstance(size)
			s.alone(size)
			s.cluster(size)
			s.analysis(size)
			s.upkeep()
			s.files(size)
		}
		s.print()
	}
}

func (s *stopwatch) singleInstance(size size) {
	generate := fmt.Sprintf("generate maxflow/rmf a=32 b=%d", size.frames+1)
	s.time("generate", generate) // Its output is dropped, or the disk would be timed.
	s.once(generate + " > graph.max")
	s.time("features", "features graph.max")
	s.time("solve", "solve graph.max")
}

func (s *stopwatch) alone(size size) {
	s.Write("sweep.toml", sweepOf("sweep", size.instances))
	s.time("plan, new", "plan sweep.toml")
	s.time("slurm run", "slurm run sweep.toml --dry-run")
	s.note("run", s.once("run sweep.toml"))
	s.time("run, all reused", "run sweep.toml")
	s.time("plan, all reused", "plan sweep.toml")
	s.time("status, offline", "status")
	s.time("completing a sweep's name", "__complete status s")
	s.time("pull, offline", "pull sweep")
	s.time("pull, as a zip", "pull sweep --out sweep.zip")
}

func (s *stopwatch) cluster(size size) {
	started := time.Now()
	coordinator := s.Coordinator("--dashboard", "off")
	defer coordinator.Kill()
	s.note("coordinator, until ready", cost{wall: time.Since(started)})
	s.time("pull, over NATS", "pull sweep")
	s.time("retry", "retry sweep")
	// So many runs keep the worker busy at any size.
	s.Write("load.toml", "runs = 1000\n"+sweepOf("load", size.instances))
	s.note("submit", s.once("submit load.toml"))
	s.time("status, idle", "status")
	worker := s.Start("worker")
	s.Await("load", "the worker is busy", func(sweep client.Sweep) bool { return sweep.Running > 0 })
	loaded := s.time("status, under load", "status")
	if loaded.wall > statusTarget {
		s.b.Errorf("status takes %v under load", loaded.wall)
	}
	if s.Status("load").State != "running" {
		s.b.Error("the load ended too soon")
	}
	s.note("cancel", s.once("cancel load"))
	worker.Signal(syscall.SIGTERM)
	worker.Wait()
}

func (s *stopwatch) analysis(size size) {
	if size.learns {
		s.time("isa", "isa sweep.bundle --out space-"+size.name)
		s.time("train", "train sweep.bundle --out selector-"+size.name)
		s.time("fill", "fill sweep.bundle --out next.toml --space space-"+size.name)
	}
	s.time("report", "report sweep.bundle --out report")
	s.time("compare", "compare sweep.bundle:hipr sweep.bundle:par")
	s.time("thin", "thin sweep.bundle")
	// The small ones, so that nearly all rows are new to them at both other sizes: only those are scored.
	s.time("project", "project space-small sweep.bundle --out placed")
	s.time("predict", "predict selector-small sweep.bundle")
	s.time("remeasure", "remeasure selector-small sweep.bundle --all --out picks-"+size.name)
	s.time("export", "export sweep.bundle --aslib scenario")
}

func (s *stopwatch) upkeep() {
	s.time("retry, offline", "retry sweep")
	s.time("ledger check", "ledger check")
	s.time("ledger backup", "ledger backup backup.db")
	s.time("ledger compact", "ledger compact")
	s.note("remove", s.once("remove sweep --yes"))
}

// files plans a sweep of half as many files as the others have instances, and runs a command on a tenth of those.
func (s *stopwatch) files(size size) {
	for i := range size.instances / 2 {
		s.Write(fmt.Sprintf("in/%d.txt", i), fmt.Sprintln("answer", i))
	}
	const sweep = `problem = "echo"
solvers = ["cat"]
runs = 1
[[instances]]
files = %q
[commands.cat]
run = ["cat", "{instance}"]
objective = 'answer (\d+)'
`
	s.Write("files.toml", fmt.Sprintf(sweep, "in/*.txt"))
	s.time("plan, of files", "plan files.toml")
	s.Write("logs.toml", fmt.Sprintf(sweep, "in/*0.txt"))
	s.note("run, of a command", s.once("run logs.toml"))
	s.time("log, from a bundle", "log logs.bundle in/40.txt cat")
	s.time("log, from the farm", "log logs in/40.txt cat")
}

func (s *stopwatch) print() {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer table.Flush()
	for _, size := range sizes {
		fmt.Fprint(table, "\t", size.name)
	}
	for _, row := range s.rows {
		fmt.Fprint(table, "\n", row)
		costs := s.costs[row]
		for _, c := range costs {
			fmt.Fprintf(table, "\t%.3f s", c.wall.Seconds())
			if c.memory > 0 {
				fmt.Fprintf(table, " %d MiB", c.memory>>20)
			}
		}
		if len(costs) == len(sizes) && costs[2].wall > mostGrowth*costs[1].wall {
			s.b.Errorf("%s takes %.0f times as long on ten times the input", row, float64(costs[2].wall)/float64(costs[1].wall))
		}
		fmt.Fprint(table, strings.Repeat("\t", len(sizes)-len(costs)))
	}
	fmt.Fprintln(table)
}
