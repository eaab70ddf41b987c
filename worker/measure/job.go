package measure

import (
	"os"
	"slices"
	"time"

	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// job is one instance in a slot.
type job struct {
	*farmpb.Job
	position int // In the batch.
	name     string
	cells    []*cell
	// needsFeatures and the answer start as the coordinator gave them.
	needsFeatures bool
	answer        *pluginpb.Answer
	hash          []byte
	// inputs are its files as they were when their hashes were checked.
	inputs map[string]os.FileInfo
	plain  string // The node-local file, if a plugin needs one.

	// What has yet to be recorded, besides the cells' runs.
	features *pluginpb.LoadedInstance
	readings []*farmpb.Reading
	failure  string
	// lateFiles are those of its generator, its extractor and the validator of its readings. Every record has them.
	lateFiles []*pluginpb.LateFile

	recordedAt time.Time
	// spread says that its remaining runs were left to other slots.
	spread bool
	// left says that it gets no further run here, and handback why it has to go back.
	left     bool
	handback *farmpb.Handback
	result   Result
}

// cell gathers one column's runs on one instance.
type cell struct {
	job      *job
	column   *farmpb.Column
	position uint32 // Of the column in the sweep.
	// recheck says that the cell is reused, and timed again only to show drift.
	recheck bool
	// wanted lists the positions of the runs that are still to be measured.
	wanted []uint32
	unread []unreadRun
	runs   []finishedRun
	// recorded counts the first of the runs, which have been handed to the farm.
	recorded int
	// timed and spent count its runs and their time, those of earlier records included.
	timed         int
	spent         int64
	floor         int64
	interruptions int
}

type unreadRun struct {
	number uint32
	log    []byte
}

type finishedRun struct {
	number uint32
	seed   uint32
	result *pluginpb.RunResult
	status pluginpb.Status
	answer *pluginpb.Answer // The result loses its own when it is recorded.
	// beatenBy is the mean time that the run was shown to lose against, if racing stopped it.
	beatenBy  int64
	lateFiles []*pluginpb.LateFile
}

func newJob(sweep *Sweep, cpuModel string, position int, given *farmpb.Job) *job {
	if given.CpuModel != "" && given.CpuModel != cpuModel {
		given = fromScratch(sweep, given)
	}
	j := &job{
		Job: given, position: position, name: sweep.InstanceName(given.Instance),
		needsFeatures: given.Features, answer: given.Answer, recordedAt: time.Now(),
	}
	for _, wanted := range given.Wanted {
		c := j.addCell(sweep, wanted.Column, slices.Clone(wanted.Runs))
		c.timed, c.spent = int(wanted.EarlierRuns), wanted.EarlierNanos
		for i, number := range wanted.UnreadRuns {
			c.unread = append(c.unread, unreadRun{number, wanted.UnreadLogs[i]})
		}
	}
	for _, column := range given.Rechecks {
		j.addCell(sweep, column, allRuns(sweep)).recheck = true
	}
	return j
}

// fromScratch returns a job without what another CPU model has measured, since a row never mixes models.
func fromScratch(sweep *Sweep, given *farmpb.Job) *farmpb.Job {
	cores := given.Lease.GetCores()
	whole := &farmpb.Job{
		Lease: given.Lease, Instance: given.Instance, Hash: given.Hash, Verify: given.Verify, Answer: given.Answer,
		Features: sweep.Features != nil && cores == sweep.Widths()[0],
	}
	for position, column := range sweep.Columns {
		if column.Width() == cores {
			whole.Wanted = append(whole.Wanted, &farmpb.Wanted{Column: uint32(position), Runs: allRuns(sweep)})
		}
	}
	return whole
}

func allRuns(sweep *Sweep) []uint32 {
	numbers := make([]uint32, sweep.Runs)
	for i := range numbers {
		numbers[i] = uint32(i)
	}
	return numbers
}

func (j *job) addCell(sweep *Sweep, position uint32, wanted []uint32) *cell {
	c := &cell{job: j, column: sweep.Columns[position], position: position, wanted: wanted}
	c.runs = make([]finishedRun, 0, len(wanted))
	j.cells = append(j.cells, c)
	return c
}

func (j *job) hasNoOptimum() bool { return j.answer.GetOutcome() != pluginpb.Outcome_OPTIMAL }

// hasWorkLeft does not count rechecks, since the coordinator does not wait for them.
func (j *job) hasWorkLeft() bool {
	if j.spread || j.hasNoOptimum() {
		return false
	}
	return slices.ContainsFunc(j.cells, func(c *cell) bool { return !c.recheck && len(c.wanted)+len(c.unread) > 0 })
}

func (j *job) handBack(handback *farmpb.Handback) {
	j.left = true
	j.handback = handback
}

// wants reports whether one of the cell's runs is still to be measured here.
func (c *cell) wants(number uint32) bool {
	return !c.job.left && !c.job.spread && !c.job.hasNoOptimum() && slices.Contains(c.wanted, number)
}

func (c *cell) allOK() bool {
	return !slices.ContainsFunc(c.runs, func(run finishedRun) bool { return run.status != pluginpb.Status_OK })
}

func (c *cell) meanNanos() int64 { return c.spent / int64(max(1, c.timed)) }
