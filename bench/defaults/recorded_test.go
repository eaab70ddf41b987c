package defaults

import (
	"flag"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/solverfarm/solverfarm/internal/testenv"
)

var (
	structured = flag.String("structured", "", "the folder with the instances of structured/peers.csv")
	yardstick  = flag.String("yardstick", "", "solverfarm as built from commit c7b085a, whose times are in that table too")
)

// A target is a least ratio of the best peer's figure over ours, as a geometric mean and on the worst instance.
type target struct {
	name, solver string
	// former is the yardstick's solver through which figures are converted.
	former string
	// peers and instances are prefixes of names. Without any, all count.
	peers, instances []string
	suffix, column   string
	mean, worst      float64
}

var (
	vision     = []string{"photo", "stereo", "mri"}
	transports = []string{"ot_", "assign"}
	applied    = []string{"ot_", "assign", "emd", "phase", "road", "tracking"}
	targets    = []target{
		{"maxflow-default", "surge", "surge", nil, nil, ".max", "cut_seconds", 1.5, 0.9},
		{"maxflow-command", "surge", "surge", nil, nil, ".max", "whole_seconds", 1.5, 0},
		{"maxflow-memory", "surge", "surge", nil, nil, ".max", "peak_mib", 1, 0},
		{"hipr", "hipr", "hipr", []string{"Hi_PR"}, nil, ".max", "flow_seconds", 2, 0.9},
		{"par", "par", "par", []string{"PAR"}, nil, ".max", "flow_seconds", 2, 0.9},
		{"p2r", "p2r", "p2r", []string{"P2R"}, nil, ".max", "flow_seconds", 2, 0.9},
		{"pseudoflow", "pseudoflow", "pseudoflow", []string{"pseudoflow FIFO"}, nil, ".max", "flow_seconds", 2, 0.9},
		{"bk", "bk", "bk", []string{"BK"}, vision, ".max", "cut_seconds", 1.5, 0},
		{"eibfs", "eibfs", "surge", []string{"EIBFS"}, vision, ".max", "cut_seconds", 1.5, 0},
		{"mincost-default", "blend", "ns", nil, nil, ".min", "flow_seconds", 2, 0.9},
		{"mincost-default-real", "blend", "ns", nil, applied, ".min", "flow_seconds", 1.5, 0.9},
		{"ns", "ns", "ns", []string{"LEMON network simplex"}, transports, ".min", "flow_seconds", 1.5, 0},
		{"ns-memory", "ns", "ns", []string{"LEMON network simplex"}, transports, ".min", "peak_mib", 1, 0},
	}
)

// BenchmarkRecordedPeers holds the solvers to their targets against the strongest programs, which no
// distribution packages. Their times were recorded once beside the yardstick's. This times the yardstick
// beside the present code, and converts. So its ratios are estimates, and no figures for the manual.
func BenchmarkRecordedPeers(b *testing.B) {
	if *structured == "" || *yardstick == "" {
		b.Skip("needs -structured and -yardstick")
	}
	rows, solverfarm := testenv.Rows(b, testenv.Data(b, "structured/peers.csv")), testenv.Binary(b)
	measured := map[[2]string][2]run{}
	for _, t := range targets {
		b.Run(t.name, func(b *testing.B) {
			var ratios []float64
			for _, row := range rows {
				instance := row["instance"]
				if row["program"] != "solverfarm "+t.former || !strings.HasSuffix(instance, t.suffix) || !matches(instance, t.instances) {
					continue
				}
				key := [2]string{instance, t.solver}
				if _, done := measured[key]; !done {
					measured[key] = t.measure(b, solverfarm, row)
				}
				ours, former := measured[key][0].figure(t.column), measured[key][1].figure(t.column)
				if t.column != "peak_mib" {
					ours *= number(b, row[t.column]) / former
				}
				ratios = append(ratios, t.bestPeer(b, rows, instance)/ours)
				fmt.Printf("%s %s %.2f\n", t.name, instance, ratios[len(ratios)-1])
			}
			mean, worst := stat.GeometricMean(ratios, nil), slices.Min(ratios)
			fmt.Printf("%s: mean %.2f, worst %.2f\n", t.name, mean, worst)
			if mean < t.mean || worst < t.worst {
				b.Errorf("want a mean of %g and at worst %g", t.mean, t.worst)
			}
		})
	}
}

// measure returns the present code's run and the yardstick's, which had one core when it was recorded.
func (t target) measure(tb testing.TB, solverfarm string, row testenv.Row) [2]run {
	tb.Helper()
	file, ours, former := filepath.Join(*structured, row["instance"]), noRun(), noRun()
	for range *rounds {
		ours = ours.least(solve(tb, solverfarm, file, t.solver))
		former = former.least(solve(tb, *yardstick, file, t.former, "GOMAXPROCS=1"))
	}
	if ours.objective != row["objective"] {
		tb.Fatalf("%s finds %s on %s, want %s", t.solver, ours.objective, row["instance"], row["objective"])
	}
	return [2]run{ours, former}
}

// bestPeer returns the least figure. For memory it returns that of the peer whose whole run was the fastest.
func (t target) bestPeer(tb testing.TB, rows []testenv.Row, instance string) (figure float64) {
	tb.Helper()
	decisive, least := t.column, math.Inf(1)
	if t.column == "peak_mib" {
		decisive = "whole_seconds"
	}
	for _, row := range rows {
		program := row["program"]
		if row["instance"] != instance || row[decisive] == "" || strings.HasPrefix(program, "solverfarm") || !matches(program, t.peers) {
			continue
		}
		if value := number(tb, row[decisive]); value < least {
			least, figure = value, number(tb, row[t.column])
		}
	}
	return figure
}

func (r run) figure(column string) float64 {
	return map[string]float64{"cut_seconds": r.cut, "flow_seconds": r.flow, "whole_seconds": r.wall, "peak_mib": r.peakMiB}[column]
}

func matches(name string, prefixes []string) bool {
	return prefixes == nil || slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
