package ledger

import (
	"bytes"
	"errors"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// A stored record is its instance's key, and then the encoded Record.
const instanceKeySize = len(jobs.Key{})

// entry is a record on its way into the ledger.
type entry struct {
	instance jobs.Key
	encoded  []byte
	revision uint32
	topics   []uint64
	logs     [][]byte
}

// newEntry prepares a record. isNews says whether it is the first to say what it does about its instance.
func newEntry(instance jobs.Key, record *farmpb.Record, isNews bool) (entry, error) {
	record.InstanceKey = nil
	encoded, err := proto.Marshal(record)
	return entry{instance, encoded, record.Revision, topicsOf(record, isNews), logsOf(record)}, err
}

// appendRecords gives the entries the next sequence numbers, and sums them up in spans.
func (s *storedSweep) appendRecords(entries []entry) error {
	if len(entries) == 0 {
		return nil
	}
	records, span := s.table(recordsTable), s.lastSpan()
	if records.bucket == nil {
		return damaged("the records of the sweep %s are missing", s.head.Name)
	}
	records.bucket.FillPercent = 1 // It is only appended to.
	for _, entry := range entries {
		s.head.Records++
		if entry.revision > span.Revision || span.First == 0 {
			err := s.putSpan(span)
			if err != nil {
				return err
			}
			span = &farmpb.Span{First: s.head.Records, Revision: entry.revision}
		}
		span.Last = s.head.Records
		for _, topic := range entry.topics {
			at, found := slices.BinarySearch(span.Topics, topic)
			if !found {
				span.Topics = slices.Insert(span.Topics, at, topic)
			}
		}
		err := errors.Join(records.put(key(s.head.Records), entry.instance[:], entry.encoded), s.markMissingLogs(entry.logs))
		if err != nil {
			return err
		}
	}
	return s.putSpan(span)
}

// lastSpan returns the span that ends with the newest record, or an empty one.
func (s *storedSweep) lastSpan() *farmpb.Span {
	spans, span := s.table(spansTable), &farmpb.Span{}
	first, _ := spans.bucket.Cursor().Last()
	if first == nil || !spans.getMessage(first, span) || span.Last != s.head.Records {
		return &farmpb.Span{}
	}
	return span
}

func (s *storedSweep) putSpan(span *farmpb.Span) error {
	if span.First == 0 {
		return nil
	}
	return s.table(spansTable).putMessage(key(span.First), span)
}

// stretch is the sequence numbers from first to last.
type stretch struct{ first, last uint32 }

// stretchesOn returns the records that may be about any of the topics. Only an intact span rules records out.
func (s *storedSweep) stretchesOn(topics map[uint64]bool) (stretches []stretch) {
	next := uint32(1)
	s.table(spansTable).each(func(_, value []byte) {
		span := &farmpb.Span{}
		if proto.Unmarshal(value, span) != nil || span.First < next || anyOf(span.Topics, topics) {
			return
		}
		stretches = append(stretches, stretch{next, span.First - 1})
		next = span.Last + 1
	})
	stretches = append(stretches, stretch{next, s.head.Records})
	return slices.DeleteFunc(stretches, func(s stretch) bool { return s.first > s.last })
}

// scanRecords calls visit for each sequence number of a stretch, with nil for a record that is damaged or missing.
func scanRecords(records table, within stretch, visit func(sequence uint32, stored []byte)) {
	cursor := records.bucket.Cursor()
	var found, value []byte
	for sequence := within.first; sequence <= within.last; sequence++ {
		wanted := key(sequence)
		if found != nil {
			found, value = cursor.Next()
		}
		if !bytes.Equal(found, wanted) {
			found, value = cursor.Seek(wanted)
		}
		stored, _ := records.verify(wanted, value)
		visit(sequence, stored)
	}
}
