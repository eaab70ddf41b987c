// Package bundle reads and writes the files of a bundle: a sweep's results as a folder or a .zip file.
package bundle

import (
	"slices"
	"time"
)

// FormatVersion is the bundle format that this program writes, and the newest that it reads.
const FormatVersion = 2

// The files of a bundle.
const (
	ManifestFile  = "manifest.json"
	SweepFile     = "sweep.toml"
	MetadataFile  = "metadata.csv"
	RunsFile      = "runs.csv"
	InstancesFile = "instances.csv"
	ChecksumsFile = "SHA256SUMS"
	// These two are new in format 2.
	IncumbentsFile = "incumbents.csv"
	LogsFile       = "logs.zip"
)

// ParameterPrefix starts the name of a generator's parameter in instances.csv.
const ParameterPrefix = "param_"

// The fixed columns of runs.csv. Counters and metrics stand between the first and the last.
var (
	FirstRunColumns = []string{"instance", "solver", "run", "status", "cpu_seconds", "wall_seconds", "objective", "host", "core"}
	LastRunColumns  = []string{"seed", "peak_memory_bytes", "reason", "waited_seconds"}
	RunColumns      = slices.Concat(FirstRunColumns, LastRunColumns)
)

// The statuses of an instance, besides optimal, infeasible and unbounded.
const (
	// StatusSolved takes the place of optimal where the answer is a verdict, such as "satisfiable".
	StatusSolved  = "solved"
	StatusUnknown = "unknown"
	StatusFailed  = "failed"
	StatusPending = "pending"
)

// The measures of a sweep.
const (
	MeasureTime      = "time"
	MeasureWall      = "wall"
	MeasureObjective = "objective"
)

// TimingProcess is the timing of a solver whose whole process is measured.
const TimingProcess = "process"

// TimingSolve is the timing of a solver that runs inside a plugin.
const TimingSolve = "solve"

// anyCPU is the value of a sweep's key cpu that lets rows come from different models.
const anyCPU = "any"

// Manifest is a bundle's manifest.json. docs/bundle.md explains the main fields.
type Manifest struct {
	Format   int    `json:"format"`
	Program  string `json:"program"`
	Sweep    string `json:"sweep"`
	Revision int    `json:"revision"`
	Problem  string `json:"problem"`
	Complete bool   `json:"complete"`
	// The dates of the revision, and of the oldest and the newest run.
	Submitted     time.Time `json:"submitted,omitzero"`
	FirstMeasured time.Time `json:"first_measured,omitzero"`
	LastMeasured  time.Time `json:"last_measured,omitzero"`
	// Sense is "minimize" or "maximize", and says which objective values are better, whatever is measured.
	Sense            string  `json:"sense"`
	Tolerance        float64 `json:"tolerance"`
	AbsTolerance     float64 `json:"abs_tolerance"`
	WallLimitSeconds float64 `json:"wall_limit_seconds"`
	// Measure is "time", "wall" or "objective". Maximize is true only if it is the objective, and more is better.
	Measure        string  `json:"measure"`
	Maximize       bool    `json:"maximize"`
	FeatureSet     string  `json:"feature_set"`
	FeatureVersion string  `json:"feature_version"`
	Runs           int     `json:"runs"`
	Seed           uint64  `json:"seed"`
	TimeoutSeconds float64 `json:"timeout_seconds"`
	// Cutoff is 0 without racing.
	Cutoff float64 `json:"cutoff"`
	// MemoryLimit is in bytes, and 0 if the largest worker set the limit.
	MemoryLimit int64 `json:"memory_limit"`
	Jobs        int   `json:"jobs"`
	// Instances and RunCounts count by status.
	Instances  map[string]int     `json:"instances"`
	RunCounts  map[string]int     `json:"run_counts"`
	Counters   []string           `json:"counters"`
	Generators []GeneratorVersion `json:"generators"`
	Solvers    []SolverSummary    `json:"solvers"`
	Hosts      []HostSummary      `json:"hosts"`
	Trust      Trust              `json:"trust"`
	// Failures holds the first few failed jobs, crashes and wrong answers.
	Failures []Failure        `json:"failures"`
	Warnings []string         `json:"warnings"`
	Helpers  []Helper         `json:"helpers,omitempty"`
	Harmless []HarmlessChange `json:"harmless,omitempty"`
}

// GeneratorVersion identifies a generator's code.
type GeneratorVersion struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

// SolverSummary describes one column, over the instances of the table.
type SolverSummary struct {
	// Name is the column's, after algo_.
	Name    string `json:"name"`
	Solver  string `json:"solver"`
	Version string `json:"version"`
	// VersionText is what the program itself says of its version.
	VersionText string            `json:"version_text,omitempty"`
	Settings    map[string]string `json:"settings,omitempty"`
	Invocation
	// Cores is 0 in format 1, whose runs all had one.
	Cores int `json:"cores"`
	// Timing is "solve", "reported" or "process".
	Timing    string `json:"timing"`
	Unchecked bool   `json:"unchecked"`
	// Cells counts instances by the gravest status of their runs.
	Cells map[string]int `json:"cells"`
	Wins  int            `json:"wins"`
	// TotalSeconds adds up mean times. It is a lower bound unless every cell is ok.
	TotalSeconds float64 `json:"total_seconds"`
	// PAR10Seconds is the total with ten times the time-out for every cell that is not ok. It is null if
	// racing cut any, since those might have finished or not.
	PAR10Seconds *float64 `json:"par10_seconds"`
	// Unconfirmed counts the ok cells whose answer no other solver was there to confirm.
	Unconfirmed  int     `json:"unconfirmed"`
	FloorSeconds float64 `json:"floor_seconds"`
	NearFloor    int     `json:"near_floor"`
	// WaitedRuns mostly waited for something outside their processes, and are ranked with that time.
	WaitedRuns int `json:"waited_runs"`
	// Drift is the geometric mean of new over old time, on DriftCells reused cells that were timed again.
	Drift      float64 `json:"drift,omitempty"`
	DriftCells int     `json:"drift_cells,omitempty"`
}

// HostSummary is a machine that measured.
type HostSummary struct {
	Name        string `json:"name"`
	CPUModel    string `json:"cpu_model"`
	Governor    string `json:"governor"`
	Program     string `json:"program"`
	Jobs        int    `json:"jobs"`
	Kernel      string `json:"kernel"`
	MemoryBytes int64  `json:"memory_bytes"`
	// HugePages is the mode of transparent huge pages: always, madvise or never.
	HugePages string `json:"huge_pages"`
}

// Trust says how far the times can be relied on. Figures that need repeated runs are null without them.
type Trust struct {
	// MedianSpread and HighSpread are the median and 95th percentile of the cells' coefficients of variation.
	MedianSpread *float64 `json:"median_spread"`
	HighSpread   *float64 `json:"high_spread"`
	// WinnerWithinNoise is the share of instances on which the winner's runs overlap the runner-up's.
	WinnerWithinNoise *float64 `json:"winner_within_noise"`
	// BusyNeighbours is the mean number of other busy CPUs on the node.
	BusyNeighbours float64 `json:"busy_neighbours"`
	// StalledRuns took far longer on the wall clock than on the CPU clock.
	StalledRuns int `json:"stalled_runs"`
}

// Failure is a failed job, or with Solver set, a cell that crashed or answered wrongly.
type Failure struct {
	Instance string `json:"instance"`
	Solver   string `json:"solver,omitempty"`
	Status   string `json:"status"`
	Reason   string `json:"reason"`
}

// CPUModels lists the models that measured.
func (m *Manifest) CPUModels() []string {
	return m.distinct(func(h HostSummary) string { return h.CPUModel })
}

// Governors lists the frequency policies that were in force, where the kernel has any.
func (m *Manifest) Governors() []string {
	return m.distinct(func(h HostSummary) string { return h.Governor })
}

func (m *Manifest) distinct(field func(HostSummary) string) []string {
	var values []string
	for _, host := range m.Hosts {
		if value := field(host); value != "" && !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values
}

// HasFailures reports whether a job failed, or a run crashed or answered wrongly.
func (m *Manifest) HasFailures() bool { return len(m.Failures) > 0 }
