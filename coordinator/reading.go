package coordinator

import (
	"errors"

	"github.com/solverfarm/solverfarm/jobs/queue"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

func (c *Coordinator) handleRevision(request *farmpb.RevisionRequest) (*farmpb.RevisionState, error) {
	if request.Id == 0 {
		return c.ledger.Revision(request.Name, request.Number)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.active[request.Id]
	if s == nil {
		return nil, errors.New("that revision is not being measured")
	}
	return &farmpb.RevisionState{Revision: s.Revision, Progress: s.progress}, nil
}

func (c *Coordinator) handleRows(request *farmpb.RowsRequest) (*farmpb.Rows, error) {
	c.mu.Lock()
	s := c.named(request.Name)
	if s == nil || s.Revision.Number != request.Number {
		c.mu.Unlock()
		return c.pager.Page(request, queue.MaxPayload)
	}
	model := s.progress.CpuModel
	c.mu.Unlock()
	return s.Page(request.From, model, queue.MaxPayload)
}
