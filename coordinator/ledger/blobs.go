package ledger

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	"go.etcd.io/bbolt"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// blobStore holds programs or plans, each in a table of chunks that is named by its SHA-256.
//
// Clients upload to the store that all sweeps share, which holds only what they can upload again. A plan is also needed
// to read old results, so each sweep keeps a copy of its own.
type blobStore struct{ bucket *bbolt.Bucket }

// countKey holds the number of a blob's chunks, once its hash has been checked.
var countKey = []byte("count")

// sharedStore is empty if damage hides it.
func sharedStore(tx *bbolt.Tx) (store blobStore) {
	_ = surviveDamage(func() error {
		store.bucket = tx.Bucket(blobsBucket)
		return nil
	})
	return store
}

func (s blobStore) table(hash string) table {
	if s.bucket == nil {
		return table{}
	}
	return newTable(s.bucket.Bucket([]byte(hash)), []byte(hash))
}

func (s blobStore) count(hash string) (uint32, error) {
	count, intact := s.table(hash).get(countKey)
	if !intact {
		return 0, fmt.Errorf("the ledger lacks the file with hash %s: submit the sweep again", hash)
	}
	return number(count), nil
}

// chunk returns data that lasts as long as the transaction.
func (s blobStore) chunk(hash string, index uint32) (*farmpb.Chunk, error) {
	count, err := s.count(hash)
	if err != nil {
		return nil, err
	}
	data, intact := s.table(hash).get(key(index))
	if !intact {
		return nil, fmt.Errorf("%w (the file with hash %s cannot be read): submit the sweep again", ErrDamaged, hash)
	}
	return &farmpb.Chunk{Hash: hash, Index: index, Data: data, Last: index+1 >= count}, nil
}

// chunks returns a whole blob, which lasts as long as the transaction.
func (s blobStore) chunks(hash string) (chunks []*farmpb.Chunk, err error) {
	err = surviveDamage(func() error {
		for index := uint32(0); ; index++ {
			chunk, err := s.chunk(hash, index)
			chunks = append(chunks, chunk)
			if err != nil || chunk.Last {
				return err
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return chunks, nil
}

func joinChunks(chunks []*farmpb.Chunk) (data []byte) {
	for _, chunk := range chunks {
		data = append(data, chunk.Data...)
	}
	return data
}

// put stores chunks. The last of a blob makes it whole, if all of them together have the right hash.
func (s blobStore) put(chunks ...*farmpb.Chunk) error {
	if s.bucket == nil {
		return damaged("the store of files is missing")
	}
	for _, chunk := range chunks {
		_, err := s.bucket.CreateBucketIfNotExists([]byte(chunk.Hash))
		if err == nil {
			err = s.table(chunk.Hash).put(key(chunk.Index), chunk.Data)
		}
		if err == nil && chunk.Last {
			err = s.seal(chunk.Hash, chunk.Index+1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s blobStore) seal(hash string, count uint32) error {
	blob, sum := s.table(hash), sha256.New()
	for index := range count {
		data, intact := blob.get(key(index))
		if !intact {
			break
		}
		sum.Write(data)
	}
	if hex.EncodeToString(sum.Sum(nil)) != hash {
		return usage.Errorf("a file changed while it was being submitted: try again")
	}
	return blob.put(countKey, key(count))
}

// PutChunk stores a piece of a blob, and reports whether the blob is whole. Sending a damaged blob again repairs it.
func (l *Ledger) PutChunk(chunk *farmpb.Chunk) (whole bool, err error) {
	if chunk.Index == 0 {
		err = l.view(func(tx *bbolt.Tx) error {
			_, err := sharedStore(tx).chunks(chunk.Hash)
			return err
		})
		if err == nil {
			return true, nil
		}
		if errors.Is(err, ErrDamaged) {
			err = l.discardBlob(chunk.Hash)
			if err != nil {
				return false, err
			}
		}
	}
	return chunk.Last, l.update(func(tx *bbolt.Tx) error { return sharedStore(tx).put(chunk) })
}

func (l *Ledger) discardBlob(hash string) error {
	return l.discard(func(tx *bbolt.Tx) *bbolt.Bucket { return tx.Bucket(blobsBucket) }, []byte(hash))
}

// Chunk returns a piece of a blob.
func (l *Ledger) Chunk(hash string, index uint32) (chunk *farmpb.Chunk, err error) {
	err = l.view(func(tx *bbolt.Tx) error {
		chunk, err = sharedStore(tx).chunk(hash, index)
		if err == nil {
			chunk.Data = bytes.Clone(chunk.Data)
		}
		return err
	})
	return chunk, err
}

// sharedBlobs lists what a client uploads for a sweep.
func sharedBlobs(sweep *farmpb.Sweep) []string {
	return append(programHashes(sweep), sweep.PlanHash)
}

func programHashes(sweep *farmpb.Sweep) (hashes []string) {
	for _, file := range sweep.GetFiles() {
		if file.HasBlob() {
			hashes = append(hashes, file.Hash)
		}
	}
	return hashes
}

// dropUnusedBlobs deletes those of the candidates that no sweep lists, so that recompiling daily does not fill
// the disk. Nothing depends on its success, since a compaction drops what it leaves.
func (l *Ledger) dropUnusedBlobs(candidates []string) {
	if len(candidates) == 0 {
		return
	}
	var unused []string
	_ = l.view(func(tx *bbolt.Tx) error {
		used := usedBlobs(tx)
		for _, hash := range candidates {
			if !used[hash] {
				unused = append(unused, hash)
			}
		}
		return nil
	})
	if len(unused) == 0 {
		return
	}
	_ = l.update(func(tx *bbolt.Tx) error {
		for _, hash := range unused {
			_ = tx.Bucket(blobsBucket).DeleteBucket([]byte(hash))
		}
		return nil
	})
}

func usedBlobs(tx *bbolt.Tx) map[string]bool {
	used := map[string]bool{}
	names, _ := sweepNames(tx)
	for _, name := range names {
		_ = surviveDamage(func() error { // A damaged sweep cannot be measured, and so needs none.
			for _, hash := range (&storedSweep{bucket: tx.Bucket(sweepKey(name))}).blobs() {
				used[hash] = true
			}
			return nil
		})
	}
	return used
}
