// Package ledgertest fills a real ledger with made-up runs, far faster than workers could measure them.
package ledgertest

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/coordinator/ledger"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/jobs/sweep"
	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/plugins/builtin"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// Sweep is a sweep of two solvers with five runs each, as it is to be submitted next.
type Sweep struct {
	*jobs.Loaded
	// LogSize is the bytes of each run's log, or 0 for none.
	LogSize int

	tb     testing.TB
	random *rand.Rand
	// logs counts those that were made, and stands for the time in their ids.
	logs uint64
}

// RunsPerJob is how many runs a [Sweep] has on each instance.
const RunsPerJob = 10

// New returns a sweep with that many instances.
func New(tb testing.TB, name string, instances int) *Sweep {
	tb.Helper()
	text := fmt.Sprintf("problem = \"maxflow\"\nsolvers = [\"hipr\", \"dinic\"]\nruns = 5\n[[instances]]\ngenerator = \"rmf\"\n"+
		"repetitions = %d\nparams = { a = 2, b = 3, c1 = 1, c2 = 100 }\n", instances)
	spec, err := sweep.Parse(filepath.Join(tb.TempDir(), name+".toml"), []byte(text))
	testenv.Must(tb, err)
	loaded, err := jobs.Load(tb.Context(), spec, plugins.NewService(builtin.Plugin()), jobs.Options{})
	testenv.Must(tb, err)
	return &Sweep{Loaded: loaded, tb: tb, random: rand.New(rand.NewPCG(uint64(instances), 0))}
}

// Edit changes a copy of the sweep, which takes its place.
func (s *Sweep) Edit(edit func(*farmpb.Sweep)) {
	s.Sweep = proto.CloneOf(s.Sweep)
	edit(s.Sweep)
}

// Recompile gives a column another version. The same number gives the same version again.
func (s *Sweep) Recompile(column, version int) {
	s.Edit(func(sweep *farmpb.Sweep) {
		sweep.Columns[column].Version = strconv.Itoa(version)
		sweep.Columns[column].Key = rand.NewPCG(uint64(column), uint64(version)).Uint64()
	})
}

// Submit stores the sweep as the latest revision of its name.
func (s *Sweep) Submit(store *ledger.Ledger) *ledger.Survey {
	s.tb.Helper()
	_, err := store.PutChunk(&farmpb.Chunk{Hash: s.Sweep.PlanHash, Data: s.PlanBlob, Last: true})
	testenv.Must(s.tb, err)
	survey, err := store.SurveyStored(s.Sweep, nil)
	testenv.Must(s.tb, err)
	testenv.Must(s.tb, store.SettleOwner(survey, &farmpb.Submission{}))
	testenv.Must(s.tb, store.Adopt(survey))
	return survey
}

// Run submits the sweep, and commits all that it lacks. It returns the number of jobs that lacked something.
func (s *Sweep) Run(store *ledger.Ledger) int {
	s.tb.Helper()
	return s.Measure(store, s.Submit(store), s.Plan.Jobs())
}

// Measure commits what the first open jobs lack, up to most of them, and returns how many that were.
func (s *Sweep) Measure(store *ledger.Ledger, survey *ledger.Survey, most int) (measured int) {
	s.tb.Helper()
	change := &ledger.Change{View: survey.View, Progress: survey.Progress}
	change.Progress.CpuModel = "made up"
	for job, open := range survey.Open {
		if open == 0 || measured == most {
			continue
		}
		_, err := change.Add(uint32(job), s.record(change, uint32(job)))
		testenv.Must(s.tb, err)
		survey.Open[job] = 0
		measured++
	}
	testenv.Must(s.tb, store.Commit(change))
	return measured
}

func (s *Sweep) record(change *ledger.Change, job uint32) *farmpb.Record {
	row, err := change.View.Row(job, change.Progress.CpuModel)
	testenv.Must(s.tb, err)
	record := &farmpb.Record{
		Revision: change.View.Revision.Number, Host: &farmpb.Host{Name: "node", CpuModel: change.Progress.CpuModel},
		Maker: row.Instance.Maker, Hash: row.Instance.Key, WallLimitNanos: s.Sweep.WallLimitNanos,
		Answer: &pluginpb.Answer{Objective: strconv.Itoa(int(job)), Certified: true},
	}
	if row.NeedsFeatures() {
		record.FeatureKey, record.Features = s.Sweep.FeatureKey, make([]float64, len(s.Sweep.Features.Features))
	}
	for position, column := range s.Sweep.Columns {
		if row.Cells[position].Complete() {
			continue
		}
		cell := &farmpb.Cell{Column: column.Key, Reading: column.Reading}
		for range s.Sweep.Runs {
			nanos := 1000 + s.random.Int64N(1e6)
			run := &pluginpb.RunResult{CpuNanos: nanos, WallNanos: nanos, Counters: make([]int64, len(column.Counters)), LogId: s.log(change)}
			cell.Runs, cell.Seeds = append(cell.Runs, run), append(cell.Seeds, 1)
		}
		record.Cells = append(record.Cells, cell)
	}
	return record
}

// log adds a log of two chunks to a change, and returns its id.
func (s *Sweep) log(change *ledger.Change) []byte {
	if s.LogSize == 0 {
		return nil
	}
	data := make([]byte, s.LogSize)
	for i := range data {
		data[i] = byte(s.random.Uint32())
	}
	s.logs++
	sum := sha256.Sum256(data)
	id := append(binary.BigEndian.AppendUint64(nil, s.logs), sum[:8]...)
	half := len(data) / 2
	change.Logs = append(change.Logs, &farmpb.LogChunk{Id: id, Data: data[:half]}, &farmpb.LogChunk{Id: id, Index: 1, Data: data[half:], Last: true})
	return id
}
