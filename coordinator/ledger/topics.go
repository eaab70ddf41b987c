package ledger

import (
	"hash/fnv"
	"math"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// A topic is something that a record is about, and that a revision may ask for: a column's key, a way of reading logs,
// a set of features, or the failures of one revision. A revision reads only the spans of records that share a topic with
// it, so its cost does not grow with the edits before it. Two topics that collide cost time, and change no result.

// instanceTopic is asked for by every revision. It marks a record with news of its instance.
const instanceTopic = 0

// lateTopic marks a record with late files.
const lateTopic = math.MaxUint64

func failureTopic(revision uint32) uint64 { return uint64(revision) }

func topicsOf(record *farmpb.Record, isNews bool) (topics []uint64) {
	if isNews {
		topics = append(topics, instanceTopic)
	}
	if record.Failure != "" {
		topics = append(topics, failureTopic(record.Revision))
	}
	if len(record.AllLateFiles()) > 0 {
		topics = append(topics, lateTopic)
	}
	if record.FeatureKey != 0 {
		topics = append(topics, record.FeatureKey)
	}
	for _, cell := range slices.Concat(record.Cells, record.Rechecks) {
		topics = append(topics, cell.Column)
	}
	for _, reading := range record.Readings {
		topics = append(topics, reading.Key)
	}
	return topics
}

// askFor adds the topics that a revision's rows can draw on.
func askFor(topics map[uint64]bool, revision *farmpb.Revision) {
	topics[instanceTopic], topics[failureTopic(revision.Number)], topics[revision.Sweep.FeatureKey] = true, true, true
	for _, column := range revision.Sweep.Columns {
		topics[column.Key], topics[column.Reading] = true, true
	}
	for _, change := range revision.Harmless {
		topics[change.OldKey] = true
	}
}

func anyOf(topics []uint64, asked map[uint64]bool) bool {
	return slices.ContainsFunc(topics, func(topic uint64) bool { return asked[topic] })
}

// factsOf hashes what a record says of its instance, whichever solvers it ran. A record is news if that differs from
// what the instance's record before it said.
func factsOf(record *farmpb.Record) uint64 {
	facts := &farmpb.Record{
		LateFiles: record.LateFiles,
		Hash:      record.Hash, Maker: record.Maker, Answer: record.Answer, Host: &farmpb.Host{CpuModel: record.Host.GetCpuModel()},
	}
	encoded, _ := proto.MarshalOptions{Deterministic: true}.Marshal(facts) // The whole record is encoded too, and checked.
	hash := fnv.New64a()
	hash.Write(encoded)
	return hash.Sum64()
}
