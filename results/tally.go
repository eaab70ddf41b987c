package results

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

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
	rules               *Rules
	sweep               *farmpb.Sweep
	hosts               map[bundle.HostSummary]int
	spreads             [spreadSteps + 1]int
	contests, undecided int
	records             int
	firstUnix, lastUnix int64
	driftLogs           []float64
	late                *lateTally
}

func newTally(rules *Rules) *tally {
	return &tally{
		Manifest: describeRevision(rules.revision), rules: rules, sweep: rules.sweep,
		hosts: map[bundle.HostSummary]int{}, driftLogs: make([]float64, len(rules.sweep.Columns)), late: newLateTally(),
	}
}

func seconds(nanos int64) float64 { return float64(nanos) / 1e9 }

func (t *tally) add(row *Row) {
	status := row.Status()
	t.Jobs++
	t.Instances[status]++
	for position, number := range row.shownRuns() {
		t.addRun(position, &row.Cells[position][number])
	}
	t.addHosts(row)
	if status == bundle.StatusPending {
		return
	}
	for _, flaw := range row.Flaws() {
		if len(t.Failures) < KeptFailures {
			t.Failures = append(t.Failures, FailureOf(flaw))
		}
	}
	if !row.Compared() {
		return
	}
	for position, cell := range row.Cells {
		t.addCell(&t.Solvers[position], cell)
		checked := !t.sweep.Columns[position].Unchecked && !t.sweep.ByObjective
		if checked && !row.Confirmed && cell.Status() == pluginpb.Status_OK {
			t.Solvers[position].Unconfirmed++
		}
	}
	t.addContest(row)
	t.addDrift(row)
}

// addHosts counts the job once for each machine that measured some of it.
func (t *tally) addHosts(row *Row) {
	var counted []bundle.HostSummary
	for _, record := range row.Records {
		measured := len(record.Cells) > 0 || record == row.Features
		if !measured || record.Host.GetCpuModel() != row.CPUModel {
			continue
		}
		t.records++
		t.Trust.BusyNeighbours += float64(record.BusyNeighbours)
		if record.MeasuredUnix != 0 {
			t.firstUnix = min(cmp.Or(t.firstUnix, record.MeasuredUnix), record.MeasuredUnix)
			t.lastUnix = max(t.lastUnix, record.MeasuredUnix)
		}
		host := describeHost(record.Host)
		if !slices.Contains(counted, host) {
			counted = append(counted, host)
			t.hosts[host]++
		}
	}
}

func (t *tally) addRun(position int, run *Run) {
	t.RunCounts[run.Status.Word()]++
	solver := &t.Solvers[position]
	solver.FloorSeconds = max(solver.FloorSeconds, seconds(run.cell.FloorNanos))
	if len(run.cell.LateFiles) > 0 {
		t.late.add(solver, run.cell.LateFiles, run.Record.Revision == t.rules.revision.Number)
	}
	if !run.OK() || t.sweep.ByWall {
		return
	}
	// A command's wall time includes the parsing that its reported time leaves out.
	reported := t.sweep.Columns[position].Timing == farmpb.Timing_REPORTED
	switch {
	case run.Result.WaitedNanos > 0:
		solver.WaitedRuns++
	case !reported && run.WallNanos > 2*run.CPUNanos+int64(stallMargin):
		t.Trust.StalledRuns++
	}
}

func (t *tally) addCell(solver *bundle.SolverSummary, cell Cell) {
	status := cell.Status()
	mean := cell.MeanNanos(t.sweep) / 1e9
	solver.Cells[status.Word()]++
	solver.TotalSeconds += mean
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
	if !t.sweep.ByObjective && mean < floorFactor*seconds(cell[0].cell.FloorNanos) {
		solver.NearFloor++
	}
	runs := sampleOf(t.sweep, cell)
	if len(cell) > 1 && runs.mean != 0 {
		spread := min(runs.deviation/math.Abs(runs.mean), 1)
		t.spreads[int(math.Round(spread*spreadSteps))]++
	}
}

// addContest credits the best of the cells that are ok. Equal means all win.
func (t *tally) addContest(row *Row) {
	type entrant struct {
		sample
		column int
	}
	var entrants []entrant
	for position, cell := range row.Cells {
		if cell.Status() != pluginpb.Status_OK {
			continue
		}
		runs := sampleOf(t.sweep, cell)
		if t.sweep.ByObjective && t.sweep.Maximize {
			runs = sample{mean: -runs.mean, least: -runs.most, most: -runs.least}
		}
		entrants = append(entrants, entrant{runs, position})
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

// addDrift compares reused cells with the runs that timed them again.
func (t *tally) addDrift(row *Row) {
	for _, record := range row.Records {
		for _, again := range record.Rechecks {
			position, known := t.rules.columnOf[again.Column]
			if !known {
				continue
			}
			old := row.Cells[position]
			failed := slices.ContainsFunc(again.Runs, func(run *pluginpb.RunResult) bool { return run.Status != pluginpb.Status_OK })
			if failed || old.Status() != pluginpb.Status_OK || old[0].Record.Revision >= record.Revision {
				continue
			}
			var total int64
			for _, run := range again.Runs {
				total += NanosOf(t.sweep, run)
			}
			before := old.MeanNanos(t.sweep)
			if total > 0 && before > 0 {
				t.driftLogs[position] += math.Log(float64(total) / float64(len(again.Runs)) / before)
				t.Solvers[position].DriftCells++
			}
		}
	}
}

func (t *tally) finish() *bundle.Manifest {
	t.Complete = t.Instances[bundle.StatusPending] == 0
	t.FirstMeasured, t.LastMeasured = dateOf(t.firstUnix), dateOf(t.lastUnix)
	for _, host := range slices.SortedFunc(maps.Keys(t.hosts), compareHosts) {
		host.Jobs = t.hosts[host]
		t.Hosts = append(t.Hosts, host)
	}
	t.Trust.MedianSpread = t.spreadQuantile(0.5)
	t.Trust.HighSpread = t.spreadQuantile(0.95)
	if t.contests > 0 {
		t.Trust.WinnerWithinNoise = new(float64(t.undecided) / float64(t.contests))
	}
	t.Trust.BusyNeighbours /= float64(max(1, t.records))
	for position := range t.Solvers {
		solver := &t.Solvers[position]
		if solver.DriftCells > 0 {
			solver.Drift = math.Exp(t.driftLogs[position] / float64(solver.DriftCells))
		}
	}
	t.Warnings = slices.Concat(t.Warnings, t.late.warnings(), warningsOf(&t.Manifest))
	return &t.Manifest
}

func (t *tally) spreadQuantile(share float64) *float64 {
	total := 0
	for _, count := range t.spreads {
		total += count
	}
	seen := 0
	for step, count := range t.spreads {
		seen += count
		if count > 0 && float64(seen) >= share*float64(total) {
			return new(float64(step) / spreadSteps)
		}
	}
	return nil
}

// sample describes the measure over a cell's runs.
type sample struct{ mean, deviation, least, most float64 }

// sampleOf takes a complete cell whose runs are all ok. It uses Welford's method (Technometrics 4, 1962),
// under which equal values give exactly that mean.
func sampleOf(sweep *farmpb.Sweep, cell Cell) sample {
	s := sample{least: math.Inf(1), most: math.Inf(-1)}
	var squares float64
	for i := range cell {
		value := seconds(cell[i].Nanos(sweep))
		if sweep.ByObjective {
			value, _ = finite(cell[i].Answer.Text())
		}
		step := value - s.mean
		s.mean += step / float64(i+1)
		squares += step * (value - s.mean)
		s.least = min(s.least, value)
		s.most = max(s.most, value)
	}
	s.deviation = math.Sqrt(squares / float64(max(1, len(cell)-1)))
	if !sweep.ByObjective {
		s.mean = cell.MeanNanos(sweep) / 1e9
	}
	return s
}
