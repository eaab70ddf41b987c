package coordinator

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/solverfarm/solverfarm/internal/lock"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

func (c *Coordinator) handleProve(*farmpb.Empty) (*farmpb.Proof, error) { return c.ledger.Prove(), nil }

func (c *Coordinator) handleRemove(removal *farmpb.Removal) (*farmpb.Contents, error) {
	if removal.DryRun {
		return c.ledger.Remove(removal)
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	err := c.spend(removal.Session)
	if err != nil {
		return nil, err
	}
	contents, err := c.ledger.Remove(removal)
	if err != nil {
		return nil, err
	}
	c.drop(removal.Name)
	c.log.Info().Str("sweep", removal.Name).Msg("a sweep was removed")
	return contents, nil
}

// drop stops measuring a sweep, and takes it off the list.
func (c *Coordinator) drop(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s := c.named(name); s != nil {
		c.rest(s)
	}
	delete(c.resting, name)
}

// handleCompact holds up commits while it writes. Workers go on measuring, and keep their results until it is done.
func (c *Coordinator) handleCompact(compaction *farmpb.Compaction) (*farmpb.Findings, error) {
	if compaction.DryRun {
		return c.ledger.Compact(c.ctx, compaction)
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	err := c.spend(compaction.Session)
	if err != nil {
		return nil, err
	}
	findings, err := c.ledger.Compact(c.ctx, compaction)
	if err != nil {
		return nil, err
	}
	c.log.Info().Int64("bytes_before", findings.Bytes).Int64("bytes_after", findings.BytesAfter).Msg("the ledger was compacted")
	if len(findings.Damage) == 0 {
		return findings, nil
	}
	return findings, c.takeUpRepaired(findings.Damage)
}

// takeUpRepaired lists anew the sweeps that a repair has changed, brought back or lost. The caller holds c.writing.
func (c *Coordinator) takeUpRepaired(damage []*farmpb.Damage) error {
	stored, err := c.ledger.Status("")
	if err != nil {
		return err
	}
	c.mu.Lock()
	for _, hurt := range damage {
		if s := c.named(hurt.Sweep); s != nil {
			c.rest(s)
		}
	}
	maps.DeleteFunc(c.resting, func(name string, _ *farmpb.SweepStatus) bool {
		return !slices.ContainsFunc(stored.Sweeps, func(status *farmpb.SweepStatus) bool { return status.Name == name })
	})
	c.mu.Unlock()
	for _, status := range stored.Sweeps {
		c.mu.Lock()
		active := c.named(status.Name) != nil
		c.mu.Unlock()
		if !active {
			c.takeUp(status)
		}
	}
	return nil
}

// watchLedger notices when the farm's folder is gone, and sets aside the sweeps whose pages turn out to be damaged.
// Otherwise one of those would fail the commits that it shares with others.
func (c *Coordinator) watchLedger() {
	ticker := time.NewTicker(c.heartbeat())
	defer ticker.Stop()
	for {
		select {
		case <-c.ctx.Done():
			return
		case <-ticker.C:
		}
		err := c.ledger.Verify()
		if errors.Is(err, lock.ErrLost) {
			c.log.Error().Err(err).Msg("no more results can be stored")
			c.lose(err)
			return
		}
		c.setAsideBroken()
	}
}

func (c *Coordinator) setAsideBroken() {
	c.writing.Lock()
	defer c.writing.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range c.active {
		if err := s.Broken(); err != nil {
			c.rest(s)
			c.setAside(s.name(), err)
		}
	}
}

// Lost ends, with the reason as its cause, when the farm's folder has been deleted or taken over. The coordinator
// accepts nothing from then on, and should be closed.
func (c *Coordinator) Lost() context.Context { return c.lost }

// handleStatusUnlessLost ends the wait of everybody who follows a sweep that can no longer finish.
func (c *Coordinator) handleStatusUnlessLost(request *farmpb.StatusRequest) (*farmpb.FarmStatus, error) {
	if c.lost.Err() != nil {
		return nil, context.Cause(c.lost)
	}
	return c.handleStatus(request)
}

// handleHeartbeatUnlessLost keeps workers from taking tasks whose results can no longer be stored.
func (c *Coordinator) handleHeartbeatUnlessLost(beat *farmpb.Heartbeat) (*farmpb.Orders, error) {
	if c.lost.Err() != nil {
		return nil, context.Cause(c.lost)
	}
	return c.handleHeartbeat(beat)
}
