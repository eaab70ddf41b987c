package coordinator

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/coordinator/ledger"
	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

func (c *Coordinator) handleHello(*farmpb.Empty) (*farmpb.Session, error) {
	return &farmpb.Session{Epoch: c.epoch, Nonce: rand.Uint64()}, nil
}

// spend lets a command take effect once, even if somebody on a shared server plays it again.
func (c *Coordinator) spend(session *farmpb.Session) error {
	if session.GetEpoch() != c.epoch || c.nonces[session.GetNonce()] {
		return errors.New("the coordinator has restarted, or has seen this command before: try again")
	}
	c.nonces[session.Nonce] = true
	return nil
}

func (c *Coordinator) handlePutChunk(chunk *farmpb.Chunk) (*farmpb.BlobState, error) {
	stored, err := c.ledger.PutChunk(chunk)
	return &farmpb.BlobState{Stored: stored}, err
}

func (c *Coordinator) handleGetChunk(chunk *farmpb.Chunk) (*farmpb.Chunk, error) {
	return c.ledger.Chunk(chunk.Hash, chunk.Index)
}

func (c *Coordinator) handleSubmit(submission *farmpb.Submission) (*farmpb.Receipt, error) {
	if submission.DryRun {
		draft, err := c.ledger.DraftStored(submission.Sweep, false)
		if err != nil {
			return nil, err
		}
		return draft.Receipt, nil
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	if err := c.spend(submission.Session); err != nil {
		return nil, err
	}
	return c.submit(submission.Sweep, false)
}

func (c *Coordinator) handleRetry(command *farmpb.SweepCommand) (*farmpb.Receipt, error) {
	c.writing.Lock()
	defer c.writing.Unlock()
	state, err := c.ledger.Revision(command.Name, 0)
	if err := errors.Join(err, c.spend(command.Session)); err != nil {
		return nil, err
	}
	return c.submit(state.Revision.Sweep, true)
}

func (c *Coordinator) handleCancel(command *farmpb.SweepCommand) (*farmpb.Empty, error) {
	c.writing.Lock()
	defer c.writing.Unlock()
	if err := c.spend(command.Session); err != nil {
		return nil, err
	}
	status, err := c.ledger.Cancel(command.Name)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if s := c.named(command.Name); s != nil {
		s.progress = status.Progress
		c.rest(s)
		c.log.Info().Str("sweep", command.Name).Msg("a sweep was cancelled")
	} else {
		c.resting[command.Name] = status
	}
	return &farmpb.Empty{}, nil
}

// submit makes a sweep the latest revision of its name, and has it measured. The caller holds c.writing.
func (c *Coordinator) submit(submitted *farmpb.Sweep, retry bool) (*farmpb.Receipt, error) {
	draft, err := c.ledger.DraftStored(submitted, retry)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	old := c.named(submitted.Name)
	underWay := old != nil && proto.Equal(old.Revision, draft.Revision) && draft.Damaged() == old.progress.Damaged
	c.mu.Unlock()
	draft.Receipt.RevisionId = draft.Revision.Id
	if underWay {
		return draft.Receipt, nil
	}
	if draft.Damaged() > 0 {
		c.log.Warn().Str("sweep", submitted.Name).Uint32("records", draft.Damaged()).Msg("damaged records count as never measured")
	}
	if err := c.ledger.Adopt(draft); err != nil {
		return nil, err
	}
	troubles, err := c.ledger.Setbacks(submitted.Name)
	if err != nil {
		return nil, err
	}
	s := newSweep(draft, troubles)
	s.pace.note(time.Now(), s.progress.Done+s.progress.Failed)
	if old != nil {
		c.carry(old, s)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if old != nil {
		c.rest(old)
	}
	delete(c.resting, s.name())
	if c.active[s.Revision.Id] = s; s.progress.Finished() {
		c.rest(s)
	}
	c.log.Info().Str("sweep", s.name()).Uint32("revision", s.Revision.Number).Int("jobs", len(draft.Pending)).Msg("measuring")
	return draft.Receipt, nil
}

// carry lets jobs that are running for a superseded revision count for its successor,
// so that an edit or a retry in mid-sweep does not throw hours of work away.
func (c *Coordinator) carry(old, successor *sweep) {
	shared := slices.ContainsFunc(old.Revision.Sweep.Columns, func(before *farmpb.Column) bool {
		return slices.ContainsFunc(successor.Revision.Sweep.Columns, func(now *farmpb.Column) bool { return now.Key == before.Key })
	})
	if !shared {
		return
	}
	type delivery struct {
		id       farmpb.JobID
		revision uint32
	}
	inFlight := map[jobs.Key][]delivery{}
	c.mu.Lock()
	for job := range old.flights {
		key := old.Plan.Key(int(job))
		inFlight[key] = append(inFlight[key], delivery{farmpb.JobID{Revision: old.Revision.Id, Job: job}, old.Revision.Number})
	}
	for id, carried := range old.carried {
		key := old.Plan.Key(int(carried.job))
		inFlight[key] = append(inFlight[key], delivery{id, carried.revision})
	}
	successor.feedFrom = c.clock + c.heartbeat()*5/4 // Until their holders have claimed them again.
	c.mu.Unlock()
	for job := 0; job < successor.Plan.Jobs() && len(inFlight) > 0; job++ {
		for _, d := range inFlight[successor.Plan.Key(job)] {
			if !successor.finished[job] {
				successor.carried[d.id] = carriedJob{uint32(job), d.revision}
			}
		}
	}
}

// named returns the active sweep of that name, or nil.
func (c *Coordinator) named(name string) *sweep {
	for _, s := range c.active {
		if s.name() == name {
			return s
		}
	}
	return nil
}

// rest stops measuring a sweep. Workers learn at their next heartbeat, and the feeder deletes its streams.
func (c *Coordinator) rest(s *sweep) {
	for _, f := range s.flights {
		f.land()
	}
	delete(c.active, s.Revision.Id)
	c.resting[s.name()] = (&farmpb.RevisionState{Revision: s.Revision, Progress: s.progress}).Status()
	c.pager.Keep(s.View, s.progress)
}

// RetryLater does what retry does in a farm whose coordinator is not running. The next one measures the new revision.
func RetryLater(dir, name string) (*farmpb.Receipt, error) {
	if _, err := os.Stat(filepath.Join(dir, ledger.File)); err != nil {
		return nil, err
	}
	store, err := ledger.Open(dir)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	state, err := store.Revision(name, 0)
	if err != nil {
		return nil, err
	}
	draft, err := store.DraftStored(state.Revision.Sweep, true)
	if err != nil {
		return nil, err
	}
	return draft.Receipt, store.Adopt(draft)
}
