package jobs

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"

	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// Key identifies an instance: a file by its bytes, and a generated one by its recipe. Whether another version of the
// generator makes the same bytes is checked when rows are read. Keys and seeds are stored in ledgers and
// published in bundles, so a change to how they are derived needs a migration.
type Key [16]byte

// digest gathers fields for hashing, so that no two lists of fields give the same bytes.
type digest []byte

func (d digest) text(values ...string) digest {
	for _, value := range values {
		d = append(binary.AppendUvarint(d, uint64(len(value))), value...)
	}
	return d
}

func (d digest) whole(values ...int64) digest {
	for _, value := range values {
		d = binary.LittleEndian.AppendUint64(d, uint64(value))
	}
	return d
}

func (d digest) real(values ...float64) digest {
	for _, value := range values {
		d = binary.LittleEndian.AppendUint64(d, math.Float64bits(value))
	}
	return d
}

func (d digest) key() Key {
	sum := sha256.Sum256(d)
	return Key(sum[:len(Key{})])
}

func (d digest) number() uint64 {
	key := d.key()
	return binary.LittleEndian.Uint64(key[:])
}

func (d digest) version() string {
	key := d.key()
	return hex.EncodeToString(key[:8])
}

// seed fits the signed 32-bit integer that most programs parse it into, and is never 0.
func (d digest) seed() uint64 { return d.number()%(math.MaxInt32-1) + 1 }

// RunSeed is the seed of one run on an instance. Every solver gets the same one.
func RunSeed(sweepSeed uint64, instanceName string, run int) uint64 {
	return make(digest, 0, 128).text("run", instanceName).whole(int64(sweepSeed), int64(run)).seed()
}

// BlobHash names data in the ledger's store of programs and plans.
func BlobHash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// columnKey hashes what decides how a column's runs go. Limits are left out unless the solver is told them,
// since a run holds under any limits that it met.
func columnKey(sweep *farmpb.Sweep, column *farmpb.Column, settings digest) uint64 {
	d := digest{}.text("runs of", sweep.Problem, column.Solver, column.Version, column.Timing.Word(), sweep.Extension)
	d = d.whole(int64(column.Width()))
	if column.Seeded {
		d = d.text("seed").whole(int64(sweep.Seed))
	}
	if column.Timing == farmpb.Timing_REPORTED && sweep.ByWall { // The solver reports one clock, and the other includes its parsing.
		d = d.text("reports wall time")
	}
	if column.ToldTimeout || sweep.ByObjective {
		d = d.text("time-out", fmt.Sprint(sweep.ByObjective, sweep.ByWall)).whole(sweep.TimeoutNanos)
	}
	return append(d, settings...).number()
}
