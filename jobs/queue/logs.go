package queue

import (
	"context"
	"errors"
	"fmt"

	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// ErrLogDamaged says that the ledger has lost a log that it was given.
var ErrLogDamaged = errors.New("a log in the ledger is damaged")

// LogSource is a connection, a client, or a ledger without a coordinator.
type LogSource interface {
	Logs(ctx context.Context, request *farmpb.LogsRequest) (*farmpb.Logs, error)
}

// Logs returns the next chunks of some logs. [ReadLogs] puts them together.
func (c *Conn) Logs(ctx context.Context, request *farmpb.LogsRequest) (*farmpb.Logs, error) {
	return Logs.Call(ctx, c, request)
}

// ReadLogs calls visit with each of the logs in order, and holds one at a time. A log that was not kept is empty.
func ReadLogs(ctx context.Context, source LogSource, sweep string, ids [][]byte, visit func(id, log []byte) error) error {
	const idsPerRequest = 4096
	var log []byte
	for from := uint32(0); len(ids) > 0; {
		page, err := source.Logs(ctx, &farmpb.LogsRequest{Sweep: sweep, Ids: ids[:min(len(ids), idsPerRequest)], From: from})
		if err != nil {
			return err
		}
		for _, chunk := range page.Chunks {
			log, from = append(log, chunk.Data...), from+1
			if !chunk.Last {
				continue
			}
			err = visit(ids[0], log)
			if err != nil {
				return err
			}
			ids, log, from = ids[1:], nil, 0
		}
		if page.Damaged {
			return fmt.Errorf("%w (%x of the sweep %s): `solverfarm ledger check` can save the rest", ErrLogDamaged, ids[0], sweep)
		}
	}
	return nil
}
