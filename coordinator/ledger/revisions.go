package ledger

import (
	"errors"
	"slices"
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
	return errors.Join(err, s.listBlobs(revision.Sweep))
}

// listBlobs notes what the latest revision needs. The program files that it replaces are kept until the next recompile,
// so that the two builds can be measured side by side.
func (s *storedSweep) listBlobs(sweep *farmpb.Sweep) error {
	needed := sharedBlobs(sweep)
	before := s.blobList(blobsKey)
	programsBefore := before[:max(len(before)-1, 0)] // The plan comes last.
	replaced := slices.DeleteFunc(programsBefore, func(hash string) bool { return slices.Contains(needed, hash) })
	err := s.values().put(blobsKey, []byte(strings.Join(needed, " ")))
	if err != nil || len(replaced) == 0 {
		return err
	}
	return s.values().put(replacedBlobsKey, []byte(strings.Join(replaced, " ")))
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

// blobs lists the shared blobs that the latest revision needs, and those of the build before it.
func (s *storedSweep) blobs() []string {
	return append(s.blobList(blobsKey), s.blobList(replacedBlobsKey)...)
}

func (s *storedSweep) blobList(key []byte) []string {
	list, _ := s.values().get(key)
	return strings.Fields(string(list))
}
