package queue

import (
	"context"
	"io"

	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// Download copies a blob from the coordinator's ledger.
func (c *Conn) Download(ctx context.Context, hash string, to io.Writer) error {
	return CopyChunks(to, func(index uint32) (*farmpb.Chunk, error) {
		return GetChunk.Call(ctx, c, &farmpb.Chunk{Hash: hash, Index: index})
	})
}

// CopyChunks puts a blob together from its pieces.
func CopyChunks(to io.Writer, read func(index uint32) (*farmpb.Chunk, error)) error {
	for index := uint32(0); ; index++ {
		chunk, err := read(index)
		if err != nil {
			return err
		}
		_, err = to.Write(chunk.Data)
		if err != nil || chunk.Last {
			return err
		}
	}
}
