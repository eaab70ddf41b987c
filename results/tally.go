package results

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/solverfarm/solverfarm/internal/version"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
	"github.com/solverfarm/solverfarm/results/bundle"
)

const (
	// KeptFailures is how many failures a manifest or a status spells out.
	KeptFailures = 20
	// A time under floorFactor times the floor of its method is flagged.
	floorFactor = 10
	// A run is stalled if its wall time exceeds twice its CPU time by stallMargin.
	stallMargin = 20 * time.Millisecond
	// spreadSteps is the resolution of the histogram of spreads, from 0 to 1.
	spreadSteps = 1000
)

// tally builds the manifest from rows as they stream by.
type tally struct {
	bundle.Manifest
	revision            *farmpb.Revision
	hosts               map[bundle.HostSummary]int
	spreads             [spreadSteps + 1]int
	contests, undecided int
	records             int
	driftLogs           []float64
}

func newTally(revision *farmpb.Revision) *tally {
	sweep := revision.Sweep
	t := &tally{revision: revision, hosts: map[bundle.HostSummary]int{}, driftLogs: make([]float64, len(sweep.Columns))}
	t.Manifest = bundle.Manifest{
		Format: bundle.FormatVersion, Program: version.String(), Sweep: sweep.Name, Revision: int(revision.Number), Problem: sweep.Problem,
		Measure: "time", Maximize: sweep.Maximize, FeatureSet: sweep.Features.GetName(), FeatureVersion: sweep.Features.GetVersion(),
		Runs: int(sweep.Runs), Seed: sweep.Seed, TimeoutSeconds: seconds(sweep.TimeoutNanos), Cutoff: sweep.Cutoff, MemoryLimit: sweep.MemoryLimit,
		Instances: map[string]int{}, RunCounts: map[string]int{},
		Counters: []string{}, Generators: []bundle.GeneratorVersion{}, Hosts: []bundle.HostSummary{}, Failures: []bundle.Failure{}, Warnings: []string{},
	}
	if sweep.ByObjective {
		t.Measure = "objective"
	}
	for _, generator := range sweep.Generators {
		t.Generators = append(t.Generators, bundle.GeneratorVersion{Name: generator.Name, Version: generator.Version})
	}
	for _, c := range sweep.Columns {
		t.Solvers = append(t.Solvers, bundle.SolverSummary{
			Name: c.Name, Solver: c.Solver, Version: c.Version, Settings: c.Settings, Timing: c.Timing.Word(), Unchecked: c.Unchecked,
			Cells: map[string]int{}, PAR10Seconds: new(0.0),
		})
		for _, counter := range c.Counters {
			if !slices.Contains(t.Counters, counter) {
				t.Counters = append(t.Counters, counter)
			}
		}
	}
	return t
}

func seconds(nanos int64) float64 { return float64(nanos) / 1e9 }

func (t *tally) add(instance *farmpb.Instance, row *Row, status string) {
	t.Jobs++
	t.Instances[status]++
	if status == statusPending {
		return
	}
	for _, flaw := range row.Flaws(func() string { return row.sweep.InstanceName(instance) }) {
		if len(t.Failures) < KeptFailures {
			t.Failures = append(t.Failures, FailureOf(flaw))
		}
	}
	for _, record := range row.Records {
		h := record.Host
		if h == nil { // The coordinator failed the job.
			continue
		}
		t.hosts[bundle.HostSummary{Name: h.GetName(), CPUModel: h.GetCpuModel(), Governor: h.GetGovernor(), Program: h.GetVersion()}]++
		t.Trust.BusyNeighbours += float64(record.BusyNeighbours)
		t.records++
		t.addDrift(row, record)
	}
	for i, cell := range row.Cells {
		t.addRuns(row.sweep.Columns[i], cell.GetRuns())
		if inTable(status) {
			t.addCell(&t.Solvers[i], cell.Cell)
		}
		if column := row.sweep.Columns[i]; status == statusUnknown && NeedsSecondOpinion(row.sweep) && !row.sweep.ByObjective &&
			StatusOf(cell.Cell) == pluginpb.Status_OK && !column.Exempt && !column.Validated {
			t.Solvers[i].Unconfirmed++
		}
	}
	if inTable(status) {
		t.addContest(row)
	}
}

func (t *tally) addRuns(column *farmpb.Column, runs []*pluginpb.RunResult) {
	for _, run := range runs {
		t.RunCounts[run.Status.Word()]++
		// A command's wall time includes the parsing that its reported time leaves out.
		if run.Status == pluginpb.Status_OK && column.Timing != farmpb.Timing_REPORTED && run.WallNanos > 2*run.CpuNanos+int64(stallMargin) {
			t.Trust.StalledRuns++
		}
	}
}

func (t *tally) addCell(solver *bundle.SolverSummary, cell *farmpb.Cell) {
	status, mean := StatusOf(cell), MeanNanos(cell)/1e9
	solver.Cells[status.Word()]++
	solver.TotalSeconds += mean
	solver.FloorSeconds = max(solver.FloorSeconds, seconds(cell.FloorNanos))
	switch {
	case status == pluginpb.Status_CUTOFF || solver.PAR10Seconds == nil:
		solver.PAR10Seconds = nil
	case status == pluginpb.Status_OK:
		*solver.PAR10Seconds += mean
	default:
		*solver.PAR10Seconds += 10 * t.TimeoutSeconds
	}
	if status != pluginpb.Status_OK {
		return
	}
	if !t.revision.Sweep.ByObjective && mean < floorFactor*seconds(cell.FloorNanos) {
		solver.NearFloor++
	}
	if s := sampleOf(t.revision.Sweep, cell); len(cell.Runs) > 1 && s.mean != 0 {
		t.spreads[int(math.Round(min(s.deviation/math.Abs(s.mean), 1)*spreadSteps))]++
	}
}

// addContest credits the best of the cells that are ok. Equal means all win.
func (t *tally) addContest(row *Row) {
	type entrant struct {
		sample
		column int
	}
	var entrants []entrant
	for i, cell := range row.Cells {
		if StatusOf(cell.Cell) == pluginpb.Status_OK {
			s := sampleOf(row.sweep, cell.Cell)
			if row.sweep.Maximize {
				s.mean, s.least, s.most = -s.mean, -s.most, -s.least
			}
			entrants = append(entrants, entrant{s, i})
		}
	}
	slices.SortFunc(entrants, func(a, b entrant) int { return cmp.Compare(a.mean, b.mean) })
	for _, e := range entrants {
		if e.mean == entrants[0].mean {
			t.Solvers[e.column].Wins++
		}
	}
	if len(entrants) > 0 && len(row.Cells) > 1 && t.Runs > 1 {
		t.contests++
		if len(entrants) > 1 && entrants[0].most >= entrants[1].least {
			t.undecided++
		}
	}
}

func (t *tally) addDrift(row *Row, record *farmpb.Record) {
	for _, again := range record.Rechecks {
		at := columnIndex(row.sweep, again.Column)
		if at < 0 || row.Cells[at].Record.GetRevision() >= record.Revision {
			continue
		}
		old := row.Cells[at].Cell
		if StatusOf(old) == pluginpb.Status_OK && StatusOf(again) == pluginpb.Status_OK && MeanNanos(old) > 0 && MeanNanos(again) > 0 {
			t.driftLogs[at] += math.Log(MeanNanos(again) / MeanNanos(old))
			t.Solvers[at].DriftCells++
		}
	}
}

func (t *tally) finish() *bundle.Manifest {
	t.Complete = t.Instances[statusPending] == 0
	for _, host := range slices.SortedFunc(maps.Keys(t.hosts), func(a, b bundle.HostSummary) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.CPUModel, b.CPUModel), cmp.Compare(a.Governor, b.Governor), cmp.Compare(a.Program, b.Program))
	}) {
		host.Jobs = t.hosts[host]
		t.Hosts = append(t.Hosts, host)
	}
	t.Trust.MedianSpread, t.Trust.HighSpread = t.spreadQuantile(0.5), t.spreadQuantile(0.95)
	if t.contests > 0 {
		t.Trust.WinnerWithinNoise = new(float64(t.undecided) / float64(t.contests))
	}
	t.Trust.BusyNeighbours /= float64(max(1, t.records))
	for i := range t.Solvers {
		if solver := &t.Solvers[i]; solver.DriftCells > 0 {
			solver.Drift = math.Exp(t.driftLogs[i] / float64(solver.DriftCells))
		}
	}
	t.Warnings = append(t.Warnings, warningsOf(&t.Manifest)...)
	return &t.Manifest
}

func (t *tally) spreadQuantile(share float64) *float64 {
	total, seen := 0, 0
	for _, count := range t.spreads {
		total += count
	}
	for step, count := range t.spreads {
		if seen += count; count > 0 && float64(seen) >= share*float64(total) {
			return new(float64(step) / spreadSteps)
		}
	}
	return nil
}

// sample describes the measure over a cell's runs.
type sample struct{ mean, deviation, least, most float64 }

// sampleOf takes a cell whose runs are all ok.
func sampleOf(sweep *farmpb.Sweep, cell *farmpb.Cell) sample {
	s := sample{least: math.Inf(1), most: math.Inf(-1)}
	var squares float64
	for i, run := range cell.Runs { // Welford's method, under which equal values give exactly that mean.
		value := seconds(run.CpuNanos)
		if sweep.ByObjective {
			value, _ = finite(run.Answer.Text())
		}
		step := value - s.mean
		s.mean += step / float64(i+1)
		squares += step * (value - s.mean)
		s.least, s.most = min(s.least, value), max(s.most, value)
	}
	s.deviation = math.Sqrt(squares / float64(max(1, len(cell.Runs)-1)))
	if !sweep.ByObjective {
		s.mean = MeanNanos(cell) / 1e9
	}
	return s
}

// FailureOf converts a failure from the ledger.
func FailureOf(f *farmpb.Failure) bundle.Failure {
	return bundle.Failure{Instance: f.Instance, Solver: f.Solver, Status: f.Status, Reason: f.Reason}
}
