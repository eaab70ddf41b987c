package measure

import (
	"context"
	"errors"
	"slices"

	"github.com/solverfarm/solverfarm/plugins/host"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// logsAtOnce bounds the logs that a slot holds in memory.
const logsAtOnce = 8

// readLogs applies today's patterns and checks to the logs of earlier runs.
func (g *group) readLogs(ctx context.Context) error {
	for _, j := range g.jobs {
		for _, c := range j.cells {
			for len(c.unread) > 0 && !j.left {
				if err := g.readSome(ctx, c); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (g *group) readSome(ctx context.Context, c *cell) error {
	runs := c.unread[:min(len(c.unread), logsAtOnce)]
	var ids [][]byte
	for _, run := range runs {
		ids = append(ids, run.log)
	}
	logs, err := g.farm.Logs(ctx, ids)
	if err != nil {
		return err
	}
	for i, run := range runs {
		if err := g.readLog(ctx, c, run, logs[i]); err != nil {
			return err
		}
	}
	c.unread = c.unread[len(runs):]
	return g.recordProgress(ctx)
}

// readLog has the run measured again if its log is lost, or cannot be read.
func (g *group) readLog(ctx context.Context, c *cell, unread unreadRun, log []byte) error {
	provider := c.column.Provider
	for attempt := 0; attempt < attempts && len(log) > 0; attempt++ {
		if g.loaded[provider].plugin.Closed() {
			if err := g.load(ctx, provider, false); err != nil {
				return err
			}
		}
		if c.job.left {
			return nil
		}
		held := g.loaded[provider]
		run := g.runOf(held, c)
		run.Replay = log
		request := g.runRequest()
		request.Runs = append(request.Runs, run)
		response, err := held.plugin.Run(ctx, g.guard(held.plugin), request)
		if _, died := errors.AsType[*host.Death](err); died {
			g.moveUp(c.job)
			continue
		}
		if err != nil {
			return err
		}
		result := response.Results[0]
		if result.MachineFault != "" {
			return errors.New(result.MachineFault)
		}
		if result.Interrupted && attempt < attempts-1 {
			continue
		}
		g.tidy(c, result)
		c.job.lateFiles = append(c.job.lateFiles, result.LateFiles...)
		result.Log, result.LogId, result.LateFiles = nil, unread.log, nil
		c.job.readings = append(c.job.readings, &farmpb.Reading{Key: c.column.Reading, Result: result})
		return nil
	}
	c.wanted = append(c.wanted, unread.number)
	slices.Sort(c.wanted)
	return nil
}
