package dimacs

import (
	"archive/tar"
	"bytes"
	"encoding/binary"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/snappy"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/internal/testenv"
)

func saved(t *testing.T, contents []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "instance")
	err := os.WriteFile(path, contents, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func compressed(t *testing.T, tool string, contents []byte) []byte {
	t.Helper()
	compress := exec.Command(testenv.Tool(t, tool), "-c")
	compress.Stdin = bytes.NewReader(contents)
	packed, err := compress.Output()
	if err != nil {
		t.Fatal(err)
	}
	return packed
}

func sampleTar(namesAndTexts ...string) []byte {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for file := range slices.Chunk(namesAndTexts, 2) {
		_ = w.WriteHeader(&tar.Header{Name: file[0], Size: int64(len(file[1]))})
		_, _ = w.Write([]byte(file[1]))
	}
	w.Close()
	return archive.Bytes()
}

func wantError(t *testing.T, path, cause string) {
	t.Helper()
	_, err := ReadMaxFlow(path)
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v, want %q", err, cause)
	}
}

func wantClean(t *testing.T, path string) {
	t.Helper()
	net, err := ReadMaxFlow(path)
	if err != nil || !reflect.DeepEqual(net, cleanNetwork()) {
		t.Errorf("%+v, %v", net, err)
	}
}

func TestCompressedFilesWholeAndTruncated(t *testing.T) {
	for _, tool := range []string{"gzip", "bzip2", "xz", "zstd"} {
		t.Run(tool, func(t *testing.T) {
			for _, contents := range [][]byte{[]byte(cleanMaxFlow), sampleTar("set/a.sol", "s 7", "set/._a.max", "\x00", "set/a.max", cleanMaxFlow)} {
				packed := compressed(t, tool, contents)
				wantClean(t, saved(t, packed))
				for length := range packed {
					_, err := parseMaxFlow(bytes.NewReader(packed[:length]))
					if err == nil {
						t.Errorf("accepted %d of %d bytes", length, len(packed))
					}
				}
			}
		})
	}
}

func TestArchiveOfSeveralInstances(t *testing.T) {
	path := saved(t, sampleTar("./set/a.max", "p max 2 0\nn 1 s\nn 2 t\n", "set/b.MAX", cleanMaxFlow, "set/c.max", "c\nnonsense"))
	wantClean(t, path+":set/b.MAX")
	wantError(t, path, "several instances")
	wantError(t, path+":set/c.max", "instance:set/c.max:2: a line starts")
	wantError(t, path+":d.max", `its instances are ["set/a.max" "set/b.MAX" "set/c.max"]`)
	wantError(t, saved(t, sampleTar("a.sol", "s 7")), "holds no .max")
	wantError(t, saved(t, []byte(cleanMaxFlow))+":a.max", "no tar archive")

	members, err := Members(path)
	want := []Member{{"set/a.max", Header{"max", 2, 0}}, {"set/b.MAX", Header{"max", 3, 3}}, {Name: "set/c.max"}}
	if err != nil || !slices.Equal(members, want) {
		t.Errorf("members %v, %v", members, err)
	}
}

func TestHeaderBeyondTheFile(t *testing.T) {
	wantError(t, saved(t, []byte("p max 5 1000\nn 1 s\nn 2 t\n")), ":1: the header claims 1000 arcs, more than a file of 25 bytes")
}

// sampleBBK has two pixels, each with a terminal record, and the given capacity from one to the other.
func sampleBBK[T int8 | uint16 | int32 | int64 | float32 | float64](code byte, packed bool, capacity T) []byte {
	record := func(first, second T, nodes ...uint64) []byte {
		fields, _ := binary.Append(nil, binary.LittleEndian, nodes)
		fields, _ = binary.Append(fields, binary.LittleEndian, []T{first, second})
		return append(fields, bytes.Repeat([]byte{0xcc}, -len(fields)&7)...)
	}
	file := []byte{'B', 'B', 'Q', code, code}
	file, _ = binary.Append(file, binary.LittleEndian, []uint64{2, 2, 1})
	for _, records := range [][]byte{append(record(9, 1, 0), record(0, 8, 1)...), record(capacity, 2, 0, 1)} {
		if packed {
			copy(file, "bbq")
			records = snappy.Encode(nil, records)
			file = binary.LittleEndian.AppendUint64(file, uint64(len(records)))
		}
		file = append(file, records...)
	}
	return file
}

func TestBBK(t *testing.T) {
	want := &flow.Network{Nodes: 4, Sink: 1, Arcs: []flow.Arc{
		{Tail: 0, Head: 2, Capacity: 9}, {Tail: 2, Head: 1, Capacity: 1}, {Tail: 0, Head: 3}, {Tail: 3, Head: 1, Capacity: 8},
		{Tail: 2, Head: 3, Capacity: 4}, {Tail: 3, Head: 2, Capacity: 2},
	}}
	for _, packed := range []bool{false, true} {
		for i, file := range [][]byte{
			sampleBBK[int8](1, packed, 4), sampleBBK[uint16](2, packed, 4), sampleBBK[int32](5, packed, 4),
			sampleBBK[int64](7, packed, 4), sampleBBK[float32](8, packed, 4), sampleBBK[float64](9, packed, 4),
		} {
			net, err := ReadMaxFlow(saved(t, file))
			if err != nil || !reflect.DeepEqual(net, want) {
				t.Errorf("type %d, packed %t: %+v, %v", i, packed, net, err)
			}
			wantError(t, saved(t, file[:len(file)-1]), "EOF")
			wantError(t, saved(t, append(file, 0)), "more data")
		}
		wantError(t, saved(t, sampleBBK[int32](5, packed, -4)), "neighbor record 1: a capacity is negative")
		wantError(t, saved(t, sampleBBK[float32](8, packed, 0.5)), "fractional")
		wantError(t, saved(t, sampleBBK[int32](10, packed, 4)), "unknown .bbk capacity type 10")
	}
}

func TestBBKTerminalCapacitiesMayBeNegative(t *testing.T) {
	file := sampleBBK[int8](1, false, 4)
	const firstSinkCapacity = 29 + 8 + 1
	file[firstSinkCapacity] = 256 - 3
	net, err := ReadMaxFlow(saved(t, file))
	if err != nil {
		t.Fatal(err)
	}
	// The least cut leaves the first pixel with the source: -3 for its arc into the sink, and 4 to the other.
	if net.Arcs[0].Capacity != 12 || net.Arcs[1].Capacity != 0 || net.Notation.CutCapacity(4) != "1" {
		t.Errorf("got %+v", net)
	}
}
