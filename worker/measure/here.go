package measure

import (
	"context"
	"io"
	"slices"

	"github.com/solverfarm/solverfarm/internal/files"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// PrepareHere is [Node.Prepare] for a sweep that was loaded on this machine, and is measured without a farm.
func (n *Node) PrepareHere(ctx context.Context, sweep *farmpb.Sweep) (*Sweep, error) {
	return n.Prepare(ctx, &farmpb.Revision{Sweep: sweep}, func(_ context.Context, hash string, to io.Writer) error {
		at := slices.IndexFunc(sweep.Files, func(f *farmpb.File) bool { return f.Hash == hash })
		_, err := files.CopyTo(to, sweep.Files[at].Path)
		return err
	})
}

// FixedMemory is an [Allowance] of so many bytes, which cannot grow.
type FixedMemory int64

// Cover implements Allowance.
func (m FixedMemory) Cover(bytes int64) bool { return bytes <= int64(m) }

// Upgrade implements Allowance.
func (FixedMemory) Upgrade(int64) (int64, bool) { return 0, false }
