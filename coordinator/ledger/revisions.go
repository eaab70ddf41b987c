package ledger

import (
	"errors"
	"strings"

	"github.com/klauspost/compress/zstd"
	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// A stored revision starts with the number of its base. If that is 0, the encoded Revision follows. Otherwise it
// follows compressed, with the base as the dictionary, so that an edit costs about as much as it changes.
const baseSize = 4

// dictionaryID only has to be the same for writing and reading.
const dictionaryID = 1

// Revision returns a sweep's revision by number, or the latest for 0.
func (l *Ledger) Revision(sweep string, wanted uint32) (state *farmpb.RevisionState, err error) {
	err = l.readSweep(sweep, func(s *storedSweep) error {
		state, err = s.revision(wanted)
		return err
	})
	return state, err
}

func (s *storedSweep) revision(wanted uint32) (*farmpb.RevisionState, error) {
	head := s.head
	switch {
	case wanted == 0:
		wanted = head.LatestRevision
	case wanted > head.LatestRevision:
		return nil, usage.Errorf("the sweep %s has no revision %d: its latest is %d", head.Name, wanted, head.LatestRevision)
	case wanted < head.FirstRevision || s.isLost(wanted):
		return nil, usage.Errorf("revision %d of the sweep %s was dropped by a compaction or a repair", wanted, head.Name)
	}
	state := &farmpb.RevisionState{Revision: &farmpb.Revision{}, Progress: s.progress(wanted)}
	encoded, intact := s.unpackRevision(wanted)
	if !intact || state.Progress == nil || proto.Unmarshal(encoded, state.Revision) != nil ||
		wanted == head.LatestRevision && state.Revision.Id != head.RevisionId {
		return nil, damaged("revision %d of the sweep %s cannot be read", wanted, head.Name)
	}
	return state, nil
}

// isLost reports whether a repair has left an empty value in a revision's place.
func (s *storedSweep) isLost(revision uint32) bool {
	stored, intact := s.table(revisionsTable).get(key(revision))
	return intact && len(stored) == 0
}

// progress returns nil if it is damaged.
func (s *storedSweep) progress(revision uint32) *farmpb.Progress {
	if revision == s.head.LatestRevision {
		return s.head.Progress
	}
	progress := &farmpb.Progress{}
	if !s.table(progressTable).getMessage(key(revision), progress) {
		return nil
	}
	return progress
}

func (s *storedSweep) unpackRevision(revision uint32) (encoded []byte, intact bool) {
	stored, intact := s.table(revisionsTable).get(key(revision))
	if !intact || len(stored) < baseSize {
		return nil, false
	}
	if number(stored) == 0 {
		return stored[baseSize:], true
	}
	base, intact := s.unpackRevision(number(stored))
	if !intact {
		return nil, false
	}
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderDictRaw(dictionaryID, base))
	if err != nil {
		return nil, false
	}
	defer decoder.Close()
	encoded, err = decoder.DecodeAll(stored[baseSize:], nil)
	return encoded, err == nil
}

// putRevision makes a revision the latest. It may take the place of the latest one, but of no other.
func (s *storedSweep) putRevision(revision *farmpb.Revision, progress *farmpb.Progress) error {
	encoded, err := proto.MarshalOptions{Deterministic: true}.Marshal(revision)
	if err != nil {
		return err
	}
	head, revisions := s.head, s.table(revisionsTable)
	difference := s.differenceFromBase(revision.Number, encoded)
	if difference != nil && len(difference) < len(encoded)/2 {
		err = revisions.put(key(revision.Number), key(head.BaseRevision), difference)
	} else {
		head.BaseRevision = revision.Number
		err = revisions.put(key(revision.Number), key(0), encoded)
	}
	if head.FirstRevision == 0 {
		head.FirstRevision = revision.Number
	} else if head.LatestRevision != revision.Number {
		err = errors.Join(err, s.table(progressTable).putMessage(key(head.LatestRevision), head.Progress))
	}
	head.LatestRevision, head.RevisionId, head.Progress = revision.Number, revision.Id, progress
	head.Owner, head.SubmittedUnix = revision.Owner, revision.SubmittedUnix
	return errors.Join(err, s.values().put(blobsKey, []byte(strings.Join(sharedBlobs(revision.Sweep), " "))))
}

// differenceFromBase returns nil if there is no base to build on.
func (s *storedSweep) differenceFromBase(revision uint32, encoded []byte) []byte {
	base, intact := s.unpackRevision(s.head.BaseRevision)
	if !intact || s.head.BaseRevision == revision {
		return nil
	}
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithLowerEncoderMem(true),
		zstd.WithEncoderDictRaw(dictionaryID, base))
	if err != nil {
		return nil
	}
	return encoder.EncodeAll(encoded, nil)
}

// blobs lists the shared blobs that the latest revision needs.
func (s *storedSweep) blobs() []string {
	list, _ := s.values().get(blobsKey)
	return strings.Fields(string(list))
}
