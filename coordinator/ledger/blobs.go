package ledger

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	"go.etcd.io/bbolt"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// A blob is a program or a plan, named by its SHA-256. Its bucket's sequence is the number of its
// chunks once they have been checked, and 0 until then.
func wholeBlob(tx *bbolt.Tx, hash string) (*bbolt.Bucket, error) {
	if blob := tx.Bucket(blobsBucket).Bucket([]byte(hash)); blob != nil && blob.Sequence() > 0 {
		return blob, nil
	}
	return nil, fmt.Errorf("the ledger lacks the file with hash %s: submit the sweep again", hash)
}

// PutChunk stores a piece of a blob, and reports whether the blob is whole.
func (l *Ledger) PutChunk(chunk *farmpb.Chunk) (whole bool, err error) {
	if l.view(func(tx *bbolt.Tx) error { _, err := wholeBlob(tx, chunk.Hash); return err }) == nil {
		return true, nil
	}
	return chunk.Last, l.update(func(tx *bbolt.Tx) error {
		blob, err := tx.Bucket(blobsBucket).CreateBucketIfNotExists([]byte(chunk.Hash))
		if err != nil {
			return err
		}
		if err := blob.Put(key(chunk.Index), chunk.Data); err != nil || !chunk.Last {
			return err
		}
		hash := sha256.New()
		for index := range chunk.Index + 1 {
			hash.Write(blob.Get(key(index)))
		}
		if hex.EncodeToString(hash.Sum(nil)) != chunk.Hash {
			return usage.Errorf("a file changed while it was being submitted: try again")
		}
		return blob.SetSequence(uint64(chunk.Index) + 1)
	})
}

// Chunk returns a piece of a blob.
func (l *Ledger) Chunk(hash string, index uint32) (*farmpb.Chunk, error) {
	chunk := &farmpb.Chunk{Hash: hash, Index: index}
	return chunk, l.view(func(tx *bbolt.Tx) error {
		blob, err := wholeBlob(tx, hash)
		if err == nil {
			chunk.Data, chunk.Last = bytes.Clone(blob.Get(key(index))), uint64(index)+1 >= blob.Sequence()
		}
		return err
	})
}

// Blob returns a whole blob.
func (l *Ledger) Blob(hash string) (data []byte, err error) {
	for index := uint32(0); ; index++ {
		chunk, err := l.Chunk(hash, index)
		if data = append(data, chunk.Data...); err != nil || chunk.Last {
			return data, err
		}
	}
}

func programHashes(sweep *farmpb.Sweep) (hashes []string) {
	for _, file := range sweep.GetFiles() {
		if !file.Installed {
			hashes = append(hashes, file.Hash)
		}
	}
	return hashes
}

// dropPrograms deletes the programs of a superseded revision that no latest revision runs,
// so that recompiling daily does not fill the disk.
func dropPrograms(tx *bbolt.Tx, superseded *farmpb.Sweep) error {
	unused := programHashes(superseded)
	latest, err := readLatest(tx)
	if err != nil {
		return err
	}
	for _, state := range latest {
		used := programHashes(state.Revision.Sweep)
		unused = slices.DeleteFunc(unused, func(hash string) bool { return slices.Contains(used, hash) })
	}
	for _, hash := range unused {
		if blobs := tx.Bucket(blobsBucket); blobs.Bucket([]byte(hash)) != nil {
			err = errors.Join(err, blobs.DeleteBucket([]byte(hash)))
		}
	}
	return err
}
