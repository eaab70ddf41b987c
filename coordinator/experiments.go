package coordinator

import (
	"errors"
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/jobs/queue"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// askPatience is how long an Ask waits for a result.
const askPatience = 250 * time.Millisecond

// experiments are the jobs of a revision that has no plan. Its client adds them one by one, as a search that learns from
// each result needs to. They are fed, leased and committed like any other jobs. Coordinator.mu guards all of this.
type experiments struct {
	// jobs holds the open ones, by their numbers.
	jobs map[uint32]*farmpb.Job
	// unread holds the committed records after the first received, which the client is known to have.
	unread   []*farmpb.Record
	received uint32
	// news is closed and replaced at each commit.
	news    chan struct{}
	askedAt time.Duration
}

func newExperiments() *experiments {
	return &experiments{jobs: map[uint32]*farmpb.Job{}, news: make(chan struct{})}
}

func (c *Coordinator) handleAsk(ask *farmpb.Ask) (*farmpb.Answer, error) {
	news, err := c.addExperiments(ask)
	if err != nil {
		return nil, err
	}
	if news != nil {
		select {
		case <-news:
		case <-time.After(askPatience):
		case <-c.ctx.Done():
		}
	}
	return c.answer(ask), nil
}

// addExperiments returns the channel that announces the next result, or nil if the answer need not wait.
func (c *Coordinator) addExperiments(ask *farmpb.Ask) (news chan struct{}, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.active[ask.Revision]
	if s == nil {
		return nil, nil
	}
	e := s.experiments
	if e == nil || int(ask.Asked) > len(s.open) || ask.Received > e.received+uint32(len(e.unread)) || slices.ContainsFunc(ask.Jobs, isNoExperiment) {
		return nil, errors.New("the experiments do not fit the revision")
	}
	for _, job := range ask.Jobs[min(len(s.open)-int(ask.Asked), len(ask.Jobs)):] {
		number := uint32(len(s.open))
		e.jobs[number] = job
		s.open = append(s.open, 0)
		s.change(number, func() { s.open[number] = 1 })
		c.wakeFeeder()
	}
	s.countExperiments()
	if ask.Received > e.received {
		e.unread, e.received = e.unread[ask.Received-e.received:], ask.Received
	}
	e.askedAt = c.clock
	if len(e.unread) > 0 || len(e.jobs) == 0 {
		return nil, nil
	}
	return e.news, nil
}

func isNoExperiment(job *farmpb.Job) bool {
	return job.Experiment == nil || len(job.Instance.GetKey()) != len(jobs.Key{})
}

func (c *Coordinator) answer(ask *farmpb.Ask) *farmpb.Answer {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.active[ask.Revision]
	if s == nil {
		return &farmpb.Answer{Closed: true}
	}
	answer, room := &farmpb.Answer{}, queue.MaxPayload
	for _, record := range s.experiments.unread {
		room -= proto.Size(record)
		if room < 0 && len(answer.Records) > 0 {
			break
		}
		answer.Records = append(answer.Records, record)
	}
	for _, w := range c.workers {
		if s.accepts(w.Host.CpuModel) && !w.leaving {
			answer.Slots += w.Slots / s.widths[0]
		}
	}
	return answer
}

// finishExperiments hands a commit's records to the client, in the ledger's order.
func (s *sweep) finishExperiments(b *batch) {
	e := s.experiments
	for _, job := range slices.Sorted(maps.Keys(b.jobs)) {
		s.finish(job)
		delete(e.jobs, job)
		e.unread = append(e.unread, b.jobs[job].records[0])
	}
	s.countExperiments()
	s.pace.note(time.Now())
	close(e.news)
	e.news = make(chan struct{})
}

func (s *sweep) countExperiments() {
	s.progress = proto.CloneOf(s.progress)
	s.progress.Jobs = uint32(len(s.open))
}

// closeAbandoned lets a revision rest once its experiments are done and its client has gone. The caller holds both
// c.writing and c.mu.
func (c *Coordinator) closeAbandoned() {
	for _, s := range c.active {
		e := s.experiments
		if e != nil && len(e.jobs) == 0 && c.clock-e.askedAt > c.options.Lease {
			c.rest(s)
		}
	}
}
