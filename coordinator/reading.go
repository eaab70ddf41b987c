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
	if s == nil || s.Revision.Number != request.Number || request.Id != 0 && s.Revision.Id != request.Id {
		c.mu.Unlock()
		return c.pager.Page(request, queue.MaxPayload)
	}
	progress := s.progress
	c.mu.Unlock()
	return s.CheckedPage(request.From, progress, queue.MaxPayload)
}

func (c *Coordinator) handleHistory(request *farmpb.ExperimentsRequest) (*farmpb.Experiments, error) {
	return c.ledger.Experiments(request, queue.MaxPayload)
}

func (c *Coordinator) handleLogs(request *farmpb.LogsRequest) (*farmpb.Logs, error) {
	return c.ledger.Logs(request, queue.MaxPayload)
}

func (c *Coordinator) handleLateFiles(request *farmpb.LateFilesRequest) (*farmpb.LateFilesPage, error) {
	return c.ledger.LateFiles(request)
}
