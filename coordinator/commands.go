package coordinator

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"slices"

	"google.golang.org/protobuf/proto"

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
		survey, err := c.ledger.SurveyStored(submission.Sweep, nil)
		if err != nil {
			return nil, err
		}
		return survey.Receipt, nil
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	err := c.spend(submission.Session)
	if err != nil {
		return nil, err
	}
	return c.submit(submission, nil)
}

func (c *Coordinator) handleRetry(command *farmpb.SweepCommand) (*farmpb.Receipt, error) {
	c.writing.Lock()
	defer c.writing.Unlock()
	err := c.spend(command.Session)
	if err != nil {
		return nil, err
	}
	sweep, err := c.ledger.ToRetry(command.Name, command.Retry)
	if err != nil {
		return nil, err
	}
	return c.submit(&farmpb.Submission{Sweep: sweep}, cmp.Or(command.Retry, &farmpb.Retry{}))
}

func (c *Coordinator) handleCancel(command *farmpb.SweepCommand) (*farmpb.Empty, error) {
	c.writing.Lock()
	defer c.writing.Unlock()
	err := c.spend(command.Session)
	if err != nil {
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
		s.progress.Cancelled = s.progress.Cancelled || s.experiments != nil // More would have been asked for.
		c.rest(s)
		c.log.Info().Str("sweep", command.Name).Msg("a sweep was cancelled")
	} else {
		c.resting[command.Name] = status
	}
	return &farmpb.Empty{}, nil
}

// submit makes a sweep the latest revision of its name, and has it measured. The caller holds c.writing.
func (c *Coordinator) submit(submission *farmpb.Submission, retry *farmpb.Retry) (*farmpb.Receipt, error) {
	submitted := submission.Sweep
	survey, err := c.ledger.SurveyStored(submitted, retry)
	if err == nil {
		err = c.ledger.SettleOwner(survey, submission)
	}
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	old := c.named(submitted.Name)
	underWay := old != nil && proto.Equal(old.Revision, survey.Revision) && survey.Damaged() == old.progress.Damaged
	c.mu.Unlock()
	survey.Receipt.RevisionId = survey.Revision.Id
	if underWay {
		return survey.Receipt, nil
	}
	if survey.Damaged() > 0 {
		c.log.Warn().Str("sweep", submitted.Name).Uint32("records", survey.Damaged()).Msg("damaged records count as never measured")
	}
	err = c.ledger.Adopt(survey)
	if err != nil {
		return nil, err
	}
	setbacks, err := c.ledger.Setbacks(submitted.Name)
	if err != nil {
		return nil, err
	}
	s := newSweep(survey, setbacks)
	if submission.TakesExperiments {
		s.experiments = newExperiments()
	}
	if old != nil && old.experiments == nil {
		c.carry(old, s)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if old != nil {
		c.rest(old)
	}
	delete(c.resting, s.name())
	c.active[s.Revision.Id] = s
	if s.experiments != nil {
		s.experiments.askedAt = c.clock
	} else if s.progress.Finished() {
		c.rest(s)
	}
	c.log.Info().Str("sweep", s.name()).Uint32("revision", s.Revision.Number).Uint32("jobs", survey.Receipt.OpenJobs).Msg("measuring")
	return survey.Receipt, nil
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
	type running struct {
		earlierJob
		revision uint32
	}
	byKey := map[jobs.Key][]running{}
	c.mu.Lock()
	for t := range old.deliveries {
		key := old.Plan.Key(int(t.Job))
		byKey[key] = append(byKey[key], running{earlierJob{old.Revision.Id, t.Job}, old.Revision.Number})
	}
	for earlier, carried := range old.carried {
		key := old.Plan.Key(int(carried.job))
		byKey[key] = append(byKey[key], running{earlier, carried.revision})
	}
	if len(byKey) > 0 {
		successor.feedFrom = c.clock + c.heartbeat()*5/4 // Until their holders have claimed them again.
	}
	c.mu.Unlock()
	for job := 0; job < successor.Plan.Jobs() && len(byKey) > 0; job++ {
		for _, r := range byKey[successor.Plan.Key(job)] {
			if successor.open[job] != 0 {
				successor.carried[r.earlierJob] = carriedJob{uint32(job), r.revision}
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
	for _, d := range s.deliveries {
		d.end()
	}
	delete(c.active, s.Revision.Id)
	c.resting[s.name()] = (&farmpb.RevisionState{Revision: s.Revision, Progress: s.progress}).Status()
	c.pager.Keep(s.View, s.progress)
}
