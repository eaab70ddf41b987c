// Package offline reaches a farm by its folder: through its coordinator if one serves that very folder, and otherwise
// in the ledger itself.
package offline

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/solverfarm/solverfarm/coordinator/client"
	"github.com/solverfarm/solverfarm/coordinator/ledger"
	"github.com/solverfarm/solverfarm/jobs/queue"
)

// Access reads the access file in a folder. If the folder has a ledger, the access is good only for that ledger's
// coordinator. Without one, the folder is just a place for the file.
func Access(dir string) (*queue.Access, error) {
	access, err := queue.ReadAccess(filepath.Join(dir, queue.AccessFile))
	if err == nil && hasLedger(dir) {
		access.Folder = dir
	}
	return access, err
}

func hasLedger(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, ledger.File))
	return !errors.Is(err, fs.ErrNotExist)
}

// connect returns the folder's coordinator, or why there is none. useLedger says that the ledger can take its place.
func connect(ctx context.Context, dir string) (connected *client.Client, useLedger bool, err error) {
	access, err := Access(dir)
	if err == nil {
		connected, err = client.Connect(ctx, access)
	}
	unserved := errors.Is(err, queue.ErrUnreachable) || errors.Is(err, queue.ErrCopy) || errors.Is(err, fs.ErrNotExist)
	return connected, unserved && hasLedger(dir), err
}

// Open reads the farm in a folder. If the folder holds no farm, the error is [fs.ErrNotExist].
func Open(ctx context.Context, dir string) (client.Reader, error) {
	connected, useLedger, unserved := connect(ctx, dir)
	if unserved == nil {
		return connected, nil
	}
	if !useLedger {
		return nil, unserved
	}
	store, err := ledger.OpenReadOnly(dir)
	if errors.Is(err, ledger.ErrInUse) {
		return nil, fmt.Errorf("%w, but %v", err, unserved) //nolint:errorlint // A missing access file must not pass for a missing farm.
	}
	if err != nil {
		return nil, err
	}
	return reader{&ledger.Pager{Ledger: store}}, nil
}

// Manage is like [Open], for looking after the farm.
func Manage(ctx context.Context, dir string) (client.Manager, error) {
	connected, useLedger, unserved := connect(ctx, dir)
	if unserved == nil {
		return connected, nil
	}
	if !useLedger {
		return nil, unserved
	}
	return manager{dir}, nil
}
