package ledger

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"

	"go.etcd.io/bbolt"
	"google.golang.org/protobuf/proto"
)

const checksumSize = crc32.Size

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func key(number uint32) []byte { return binary.BigEndian.AppendUint32(nil, number) }

func number(key []byte) uint32 { return binary.BigEndian.Uint32(key) }

// table is a bucket whose values start with a checksum of the table's name, the key and the rest of the value.
// So a value is believed only in the place for which it was written.
type table struct {
	// bucket is nil if damage has taken it.
	bucket *bbolt.Bucket
	seed   uint32
}

func newTable(bucket *bbolt.Bucket, name []byte) table {
	return table{bucket, crc32.Checksum(name, castagnoli)}
}

func (t table) checksum(key, value []byte) uint32 {
	return crc32.Update(crc32.Update(t.seed, castagnoli, key), castagnoli, value)
}

// verify returns a stored value without its checksum, if that is right.
func (t table) verify(key, stored []byte) (value []byte, intact bool) {
	if len(stored) < checksumSize || number(stored) != t.checksum(key, stored[checksumSize:]) {
		return nil, false
	}
	return stored[checksumSize:], true
}

// get does not tell a missing value from a damaged one. The value lasts as long as the transaction.
func (t table) get(key []byte) (value []byte, intact bool) {
	if t.bucket == nil {
		return nil, false
	}
	return t.verify(key, t.bucket.Get(key))
}

func (t table) getMessage(key []byte, message proto.Message) (intact bool) {
	value, intact := t.get(key)
	return intact && proto.Unmarshal(value, message) == nil
}

// put stores the parts as one value.
func (t table) put(key []byte, parts ...[]byte) error {
	if t.bucket == nil {
		return damaged("a table is missing")
	}
	stored := slices.Concat(append([][]byte{make([]byte, checksumSize)}, parts...)...)
	binary.BigEndian.PutUint32(stored, t.checksum(key, stored[checksumSize:]))
	return t.bucket.Put(key, stored)
}

func (t table) putMessage(key []byte, message proto.Message) error {
	value, err := proto.Marshal(message)
	if err != nil {
		return err
	}
	return t.put(key, value)
}

// each visits the intact values.
func (t table) each(visit func(key, value []byte)) {
	if t.bucket == nil {
		return
	}
	walk(t.bucket.Cursor(), func(key, stored []byte) {
		value, intact := t.verify(key, stored)
		if intact {
			visit(key, value)
		}
	})
}

// walk visits a bucket's entries, and reports whether it reached them all. A cursor cannot step over a damaged page,
// so the entries behind one are visited from the end.
func walk(cursor *bbolt.Cursor, visit func(key, value []byte)) (reached bool) {
	var last []byte
	err := surviveDamage(func() error {
		for key, value := cursor.First(); key != nil; key, value = cursor.Next() {
			if len(key) > bbolt.MaxKeySize {
				return ErrDamaged
			}
			visit(key, value)
			last = key
		}
		return nil
	})
	if err == nil {
		return true
	}
	_ = surviveDamage(func() error {
		for key, value := cursor.Last(); len(key) <= bbolt.MaxKeySize && bytes.Compare(key, last) > 0; key, value = cursor.Prev() {
			visit(key, value)
		}
		return nil
	})
	return false
}
