// Package farm runs sweeps from Go, on this machine or on a lab's coordinator. The solverfarm command is built on it.
//
// [Open] starts a farm in this process, and [Connect] reaches one that runs elsewhere. [Farm.Run] measures a sweep and
// writes its bundle. [Farm.Submit] returns at once, with a [Submission] to wait for, read and pull.
//
// A farm's worker starts the program's own executable again as its helper processes. Importing this package is all
// that a program has to do for that: the helpers never reach its main function.
package farm

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/solverfarm/solverfarm/coordinator"
	"github.com/solverfarm/solverfarm/coordinator/client"
	"github.com/solverfarm/solverfarm/coordinator/offline"
	"github.com/solverfarm/solverfarm/jobs/queue"
)

// DefaultDir is the folder of a farm for which none is named.
const DefaultDir = ".solverfarm"

// ErrUnreachable says that no coordinator answers.
var ErrUnreachable = queue.ErrUnreachable

// Farm is an open farm. It is safe for concurrent use.
type Farm struct {
	reader client.Reader
	// client is nil if reader is a ledger without a coordinator.
	client *client.Client
	// coordinator and workers are nil unless the farm runs in this process.
	coordinator *coordinator.Coordinator
	workers     *ownWorkers
}

// Connect reaches a running coordinator. path is the farm's folder, or a copy of its access.json or viewer.json.
// The error is [os.ErrNotExist] if there is no farm, and [ErrUnreachable] if its coordinator does not answer.
func Connect(ctx context.Context, path string) (*Farm, error) {
	access, err := readAccess(path)
	if err != nil {
		return nil, err
	}
	connected, err := client.Connect(ctx, access)
	if err != nil {
		return nil, err
	}
	return &Farm{reader: connected, client: connected}, nil
}

// Read is like [Connect], but if path is the folder of a farm whose coordinator is not running, it reads the ledger.
// Such a farm can plan, pull and give its status, and everything else fails with [ErrUnreachable].
func Read(ctx context.Context, path string) (*Farm, error) {
	if !isFolder(path) {
		return Connect(ctx, path)
	}
	reader, err := offline.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	connected, _ := reader.(*client.Client)
	return &Farm{reader: reader, client: connected}, nil
}

// Close disconnects. A farm that runs in this process stops, and keeps every result that it has measured.
func (f *Farm) Close() error {
	if f.coordinator == nil {
		f.reader.Close()
		return nil
	}
	f.StopWorkers()
	f.reader.Close()
	return f.coordinator.Close()
}

// errOnlyLedger refuses what takes a coordinator.
var errOnlyLedger = fmt.Errorf("%w: only the farm's ledger is open", ErrUnreachable)

// AccessFile returns the access file that a path stands for: the path itself, or the one in that folder.
func AccessFile(path string) string {
	if isFolder(path) {
		return filepath.Join(path, queue.AccessFile)
	}
	return path
}

func readAccess(path string) (*queue.Access, error) {
	if isFolder(path) {
		return offline.Access(path)
	}
	return queue.ReadAccess(path)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
