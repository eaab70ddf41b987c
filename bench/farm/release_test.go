package farm

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/solverfarm/solverfarm/bench/internal/peer"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/tests/farmtest"
)

// cost is what one `run` took, from its start until the bundle was written.
type cost struct{ seconds, heapMegabytes, ledgerBytes float64 }

var liveHeap = regexp.MustCompile(`\d+->\d+->(\d+) MB`)

func runWith(b *testing.B, binary string, write func(*farmtest.Farm)) cost {
	f := farmtest.New(b)
	f.Binary = binary
	write(f)
	run := f.Command("run", "sweep.toml", "--slots", "2")
	run.Env = append(run.Env, "GODEBUG=gctrace=1")
	started := time.Now()
	output, err := run.CombinedOutput()
	took := cost{seconds: time.Since(started).Seconds()}
	if err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	for _, collection := range liveHeap.FindAllSubmatch(output, -1) {
		live, _ := strconv.ParseFloat(string(collection[1]), 64)
		took.heapMegabytes = max(took.heapMegabytes, live)
	}
	took.ledgerBytes = float64(testenv.Sure(os.Stat(f.Path(".solverfarm/ledger.db"))).Size())
	return took
}

// BenchmarkBesideTheRelease runs tiny jobs with both programs in turn. Target: no loss in runs a second, heap or bytes a job.
func BenchmarkBesideTheRelease(b *testing.B) {
	const jobs, rounds = 40_000, 3
	binaries := map[string]string{"release": peer.Release(b), "today": farmtest.New(b).Binary}
	for b.Loop() {
		rates, last := map[string][]float64{}, map[string]cost{}
		for range rounds {
			for name, binary := range binaries {
				last[name] = runWith(b, binary, func(f *farmtest.Farm) { f.Write("sweep.toml", tinySweep(jobs, 10)) })
				rates[name] = append(rates[name], 20*jobs/last[name].seconds)
			}
		}
		for name := range binaries {
			b.ReportMetric(testenv.Median(rates[name]), name+"-runs/s")
			b.ReportMetric(last[name].heapMegabytes, name+"-live-heap-MB")
			b.ReportMetric(last[name].ledgerBytes/jobs, name+"-B/job")
		}
	}
}

// BenchmarkOneLongJob has one instance with 12 one-second runs on two slots. Target: under 7 s.
func BenchmarkOneLongJob(b *testing.B) {
	binaries := map[string]string{"release": peer.Release(b), "today": farmtest.New(b).Binary}
	const spin = "import time\nwhile time.process_time() < 1: pass\nprint(1)"
	sweeps := map[string]func(*farmtest.Farm){
		"plugin": func(f *farmtest.Farm) {
			f.WriteToySweep("sweep", "solvers = ['spin']\nruns = 12", farmtest.Numbers("n = 1, millis = 1000"))
		},
		"command": func(f *farmtest.Farm) {
			f.Write("instance", "")
			f.Write("sweep.toml", fmt.Sprintf("problem = 'spin'\nsolvers = ['spin']\nruns = 12\n[[instances]]\nfiles = 'instance'\n"+
				"[commands.spin]\nrun = ['/usr/bin/python3', '-S', '-c', %q]\nobjective = '(1)'\n", spin))
		},
	}
	farmtest.Program(b, "./tests/farmtest/toy")
	for b.Loop() {
		for name, binary := range binaries {
			for kind, write := range sweeps {
				b.ReportMetric(runWith(b, binary, write).seconds, name+"-"+kind+"-s")
			}
		}
	}
}
