package dimacs

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"

	"github.com/klauspost/compress/snappy"

	"github.com/solverfarm/solverfarm/flow"
)

// The binary format of Jensen, Jeppesen, Dahl and Dahl, "Review of serial and parallel
// min-cut/max-flow algorithms for computer vision" (2023). Each record stands for two arcs.
const (
	bbkMagic       = "BBQ"
	packedBBKMagic = "bbq"
	// maxSnappyRatio bounds how far a Snappy block expands: 3 bytes copy at most 64.
	maxSnappyRatio = 22
)

type bbkHeader struct {
	Magic                       [3]byte
	NeighborType, TerminalType  bbkType
	Nodes, Terminals, Neighbors uint64
}

// bbkType numbers u8, i8, u16, i16, u32, i32, u64, i64, f32 and f64 from 0.
type bbkType uint8

const bbkFloat32, bbkFloat64 bbkType = 8, 9

func (t bbkType) size() int {
	return [...]int{1, 1, 2, 2, 4, 4, 8, 8, 4, 8}[t]
}

// capacity decodes a value, and reports whether it is a whole number below 2^63 in size.
func (t bbkType) capacity(field []byte) (int64, bool) {
	var wide [8]byte
	copy(wide[:], field[:t.size()])
	raw := binary.LittleEndian.Uint64(wide[:])
	switch unused := 64 - 8*t.size(); {
	case t < bbkFloat32 && t%2 == 0:
		return int64(raw), raw <= math.MaxInt64
	case t < bbkFloat32:
		value := int64(raw) << unused >> unused
		return value, value != math.MinInt64
	}
	value := math.Float64frombits(raw)
	if t == bbkFloat32 {
		value = float64(math.Float32frombits(uint32(raw)))
	}
	return int64(value), math.Abs(value) < 1<<63 && value == math.Trunc(value)
}

// recordSize is that of some node numbers and two capacities, padded to a multiple of 8.
func (t bbkType) recordSize(nodes int) int {
	return 8*nodes + max(8, 2*t.size())
}

func (r *Reader) readBBKHeader() {
	h := new(bbkHeader)
	err := binary.Read(r.raw, binary.LittleEndian, h)
	switch {
	case err != nil:
		r.failf("reading the .bbk header: %w", err)
	case max(h.NeighborType, h.TerminalType) > bbkFloat64:
		r.failf("unknown .bbk capacity type %d", max(h.NeighborType, h.TerminalType))
	case h.Nodes > flow.MaxNodes-2 || max(h.Terminals, h.Neighbors, h.Terminals+h.Neighbors) > flow.MaxArcs/2:
		r.failf("the header claims more than %d nodes or %d arcs", flow.MaxNodes, flow.MaxArcs)
	default:
		r.bbk = h
		r.header = Header{Problem: "max", Nodes: int(h.Nodes) + 2, Arcs: 2 * int(h.Terminals+h.Neighbors)}
		least := int64(r.header.Arcs) * 8
		if string(h.Magic[:]) == packedBBKMagic {
			least /= maxSnappyRatio
		}
		if r.size > 0 && least > r.size {
			r.failf("the header claims %d arcs, more than a file of %d bytes can hold: is it truncated?", r.header.Arcs, r.size)
		}
	}
}

// readBBK puts the source and the sink first, as the DIMACS copies of these files do.
func (r *Reader) readBBK(net *flow.Network) {
	net.Source, net.Sink = 0, 1
	r.readBBKRecords(net, "terminal", 1, r.bbk.TerminalType, int(r.bbk.Terminals))
	r.readBBKRecords(net, "neighbor", 2, r.bbk.NeighborType, int(r.bbk.Neighbors))
	_, err := r.raw.ReadByte()
	if err == nil {
		r.failf("more data than the header declares")
	} else if !errors.Is(err, io.EOF) {
		r.failf("%w", err)
	}
	r.recount(net)
}

func (r *Reader) readBBKRecords(net *flow.Network, kind string, nodes int, number bbkType, count int) {
	record := make([]byte, number.recordSize(nodes))
	records := r.raw
	if r.err == nil && string(r.bbk.Magic[:]) == packedBBKMagic {
		records = bufio.NewReader(bytes.NewReader(r.readSnappyBlock(count * len(record))))
	}
	for i := 1; i <= count && r.err == nil; i++ {
		_, err := io.ReadFull(records, record)
		if err != nil {
			r.failf("%s record %d of %d: %w", kind, i, count, err)
			return
		}
		u, v := binary.LittleEndian.Uint64(record), binary.LittleEndian.Uint64(record[8*(nodes-1):])
		first, firstOK := number.capacity(record[8*nodes:])
		second, secondOK := number.capacity(record[8*nodes+number.size():])
		switch least := min(first, second); {
		case max(u, v) >= r.bbk.Nodes:
			r.failf("%s record %d: node %d is not below %d", kind, i, max(u, v), r.bbk.Nodes)
		case !firstOK || !secondOK:
			r.failf("%s record %d: a capacity is fractional or above 2^63-1", kind, i)
		case least < 0 && nodes == 2:
			r.failf("%s record %d: a capacity is negative", kind, i)
		case least < 0:
			// Raising both of a node's terminal arcs raises every cut by that amount.
			first, second = first-least, second-least
			net.Notation.Shift -= least
			if min(first, second, net.Notation.Shift) < 0 {
				r.failOverflow(net)
			}
		}
		tail, head := int32(u)+2, int32(v)+2
		pair := [2]flow.Arc{{Tail: tail, Head: head, Capacity: first}, {Tail: head, Head: tail, Capacity: second}}
		if nodes == 1 {
			pair[0].Tail, pair[1].Head = net.Source, net.Sink
		}
		for _, arc := range pair {
			if len(net.Arcs) == cap(net.Arcs) {
				net.Arcs = moreRoom(r, net.Arcs, flow.NetworkFootprint)
			}
			if r.err == nil {
				net.Arcs = append(net.Arcs, arc)
			}
		}
	}
}

// readSnappyBlock reads a length and a block that must expand to size bytes.
func (r *Reader) readSnappyBlock(size int) []byte {
	var length int64
	var block bytes.Buffer
	err := binary.Read(r.raw, binary.LittleEndian, &length)
	if err == nil {
		_, err = io.CopyN(&block, r.raw, length)
	}
	if err != nil {
		r.failf("reading a compressed block: %w", err)
		return nil
	}
	if claimed, _ := snappy.DecodedLen(block.Bytes()); claimed != size || size > maxSnappyRatio*block.Len() {
		r.failf("a compressed block does not hold the %d bytes that the header declares", size)
		return nil
	}
	r.checkMemory(flow.Footprint{PerArc: 32}, 0, r.header.Arcs) // A record has up to 32 bytes for its two arcs.
	if r.err != nil {
		return nil
	}
	records, err := snappy.DecodeStrict(nil, block.Bytes())
	if err != nil {
		r.failf("reading a compressed block: %w", err)
	}
	return records
}
