package results

import (
	"cmp"
	"slices"
	"time"

	"github.com/solverfarm/solverfarm/internal/version"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/results/bundle"
)

// describeRevision returns the part of the manifest that is known before any row is read.
func describeRevision(revision *farmpb.Revision) bundle.Manifest {
	sweep := revision.Sweep
	m := bundle.Manifest{
		Format: bundle.FormatVersion, Program: version.String(),
		Sweep: sweep.Name, Revision: int(revision.Number), Problem: sweep.Problem, Submitted: dateOf(revision.SubmittedUnix),
		Measure: bundle.MeasureTime, Maximize: sweep.Maximize && sweep.ByObjective,
		FeatureSet: sweep.Features.GetName(), FeatureVersion: sweep.Features.GetVersion(),
		Runs: int(sweep.Runs), Seed: sweep.Seed, TimeoutSeconds: seconds(sweep.TimeoutNanos), WallLimitSeconds: seconds(sweep.WallLimitNanos),
		Cutoff: sweep.Cutoff, MemoryLimit: sweep.MemoryLimit, Tolerance: sweep.Tolerance, AbsTolerance: sweep.AbsTolerance,
		Instances: map[string]int{}, RunCounts: map[string]int{},
		Counters: []string{}, Generators: []bundle.GeneratorVersion{}, Hosts: []bundle.HostSummary{},
		Failures: []bundle.Failure{}, Warnings: []string{},
	}
	switch {
	case sweep.ByObjective:
		m.Measure = bundle.MeasureObjective
	case sweep.ByWall:
		m.Measure = bundle.MeasureWall
	}
	m.Sense = "minimize"
	if sweep.Maximize {
		m.Sense = "maximize"
	}
	for _, generator := range sweep.Generators {
		m.Generators = append(m.Generators, bundle.GeneratorVersion{Name: generator.Name, Version: generator.Version})
	}
	for _, column := range sweep.Columns {
		m.Solvers = append(m.Solvers, describeColumn(column))
		for _, name := range slices.Concat(column.Counters, column.Metrics) {
			if !slices.Contains(m.Counters, name) {
				m.Counters = append(m.Counters, name)
			}
		}
	}
	describePrograms(&m, revision)
	return m
}

func describeColumn(column *farmpb.Column) bundle.SolverSummary {
	return bundle.SolverSummary{
		Name: column.Name, Solver: column.Solver, Version: column.Version, VersionText: column.VersionText, Settings: column.Settings,
		Cores: int(column.Width()), Timing: column.Timing.Word(), Unchecked: column.Unchecked, Cells: map[string]int{}, PAR10Seconds: new(0.0),
	}
}

func describeHost(host *farmpb.Host) bundle.HostSummary {
	return bundle.HostSummary{
		Name: host.GetName(), CPUModel: host.GetCpuModel(), Governor: host.GetGovernor(), Program: host.GetVersion(),
		Kernel: host.GetKernel(), MemoryBytes: int64(host.GetMemoryMebibytes()) << 20, HugePages: host.GetHugePages(),
	}
}

func compareHosts(a, b bundle.HostSummary) int {
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.CPUModel, b.CPUModel), cmp.Compare(a.Governor, b.Governor),
		cmp.Compare(a.Program, b.Program), cmp.Compare(a.Kernel, b.Kernel), cmp.Compare(a.HugePages, b.HugePages),
		cmp.Compare(a.MemoryBytes, b.MemoryBytes))
}

// dateOf returns the zero time, which the manifest leaves out, for a date that was not recorded.
func dateOf(unix int64) time.Time {
	if unix == 0 {
		return time.Time{}
	}
	return time.Unix(unix, 0).UTC()
}

// FailureOf converts a failure from the ledger.
func FailureOf(f *farmpb.Failure) bundle.Failure {
	return bundle.Failure{Instance: f.Instance, Solver: f.Solver, Status: f.Status, Reason: f.Reason}
}
