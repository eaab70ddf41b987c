package maxflow

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"syscall"
	"testing"

	"github.com/solverfarm/solverfarm/bench/internal/peer"
	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/dimacs"
	"github.com/solverfarm/solverfarm/flow/features"
	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/internal/testenv"
)

// cpuSeconds times work on memory that is fresh from the system, as a new process would get it.
func cpuSeconds(work func()) float64 {
	debug.FreeOSMemory()
	started := proc.CPUTime()
	work()
	return (proc.CPUTime() - started).Seconds()
}

// BenchmarkRead wants 3 times the speed of LEMON's reader, and features in less time than reading.
func BenchmarkRead(b *testing.B) {
	solverfarm, lemon := testenv.Binary(b), peer.Compile(b, "lemon_maxflow")
	for _, recipe := range []string{
		"netgen n=10000 m=999900 cap=1000", "rmf a=24 b=576", "rlg rows=4096 cols=64 cap=10000",
		"line rows=32768 cols=4 deg=16", "tg side=400 cap=1000000000000", "ak k=200000",
	} {
		b.Run(recipe, func(b *testing.B) {
			file := instanceFile(b, solverfarm, recipe)
			info, err := os.Stat(file)
			ours, theirs, describing := math.Inf(1), math.Inf(1), math.Inf(1)
			for b.Loop() {
				var net *flow.Network
				ours = min(ours, cpuSeconds(func() { net, err = dimacs.ReadMaxFlow(file) }))
				read := runPeer(b, lemon, file, "--read-only")
				if err != nil || read.Objective.String() != strconv.Itoa(len(net.Arcs)) {
					b.Fatalf("LEMON reads %s arcs: %v", read.Objective, err)
				}
				theirs = min(theirs, read.Seconds)
				describing = min(describing, cpuSeconds(func() { features.MaxFlowPaper().Compute(net) }))
			}
			b.ReportMetric(float64(info.Size())/ours/1e6, "MB/s")
			b.ReportMetric(theirs/ours, "x-lemon")
			b.ReportMetric(describing/ours, "features/read")
			b.ReportMetric(0, "ns/op")
			if theirs < 3*ours || describing >= ours {
				b.Errorf("reading takes %.4f s, LEMON %.4f s, the features %.4f s", ours, theirs, describing)
			}
		})
	}
}

// BenchmarkMemory wants under 60 bytes an arc for the whole of solve, at 100 million arcs.
// It needs 7 GB of memory, 3 GB of disk and some minutes.
func BenchmarkMemory(b *testing.B) {
	const arcs = 100_000_000 // at least
	if runtime.GOOS != "linux" {
		b.Skip("reads the peak memory as Linux gives it")
	}
	solverfarm := testenv.Binary(b)
	file := instanceFile(b, solverfarm, "sqmesh side=3540 deg=8 cap=1000000")
	perArc := 0.0
	for b.Loop() {
		usage := runOurs(b, solverfarm, file, "surge").process.SysUsage().(*syscall.Rusage)
		perArc = max(perArc, float64(usage.Maxrss)*1024/arcs)
	}
	b.ReportMetric(perArc, "bytes/arc")
	if perArc >= 60 {
		b.Errorf("%.1f bytes an arc, want under 60", perArc)
	}
}
