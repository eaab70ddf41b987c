package ledger_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/solverfarm/solverfarm/coordinator/ledger"
	"github.com/solverfarm/solverfarm/coordinator/ledger/ledgertest"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

var pageSize = os.Getpagesize()

// twoSweeps returns a ledger with the sweeps "old" and "new", and what each shows. Each has two revisions, so that
// the file also holds outdated pages.
func twoSweeps(t *testing.T) (file []byte, want map[string]string) {
	dir := t.TempDir()
	store := testenv.Sure(ledger.Open(dir))
	want = map[string]string{}
	for _, name := range []string{"old", "new"} {
		s := ledgertest.New(t, name, 6)
		s.LogSize = 20
		s.Edit(func(sweep *farmpb.Sweep) { sweep.Source = append(sweep.Source, "# "+name+"-TAG"...) })
		s.Run(store)
		s.Recompile(0, 1)
		survey := s.Submit(store)
		s.Measure(store, survey, 3)
		s.Measure(store, survey, 3)
		want[name] = testenv.Sure(shown(store, name, 0))
	}
	testenv.Must(t, store.Close())
	file = fileIn(t, dir)
	used := len(bytes.TrimRight(file, "\x00"))
	return file[:(used/pageSize+1)*pageSize], want
}

// patch writes over a part of a folder's ledger.
func patch(t *testing.T, dir string, at int, data []byte) {
	file, err := os.OpenFile(filepath.Join(dir, ledger.File), os.O_WRONLY, 0)
	testenv.Must(t, err)
	defer file.Close()
	testenv.Sure(file.WriteAt(data, int64(at)))
}

func TestNoFlippedBitShowsOtherResults(t *testing.T) {
	file, want := twoSweeps(t)
	dir, random, refused := folderWith(t, file), rand.New(rand.NewPCG(1, 2)), 0
	for trial := range 1500 {
		at := random.IntN(len(file))
		if trial%2 == 0 { // A page starts with the places of its keys and values, which no checksum covers.
			at = at/pageSize*pageSize + random.IntN(96)
		}
		bit := byte(1) << random.IntN(8)
		patch(t, dir, at, []byte{file[at] ^ bit})
		got, err := shownIn(dir, "new")
		if err != nil {
			refused++
		} else if got != want["new"] {
			t.Errorf("with bit %#x of byte %d flipped, the sweep shows something else", bit, at)
		}
		patch(t, dir, at, file[at:at+1])
	}
	if refused < 50 {
		t.Errorf("only %d flips were noticed, so few can have hit the sweep", refused)
	}
}

// Whichever page is lost, check says so if a sweep is hurt, and a repair keeps every sweep that was not.
func TestALostPageStaysLocal(t *testing.T) {
	file, want := twoSweeps(t)
	hurtBoth := 0
	for page := range len(file) / pageSize {
		dir := folderWith(t, file)
		patch(t, dir, page*pageSize, make([]byte, pageSize))
		var intact []string
		for name := range want {
			if got, err := shownIn(dir, name); err == nil && got == want[name] {
				intact = append(intact, name)
			} else if err == nil {
				t.Errorf("without page %d, %s shows something else", page, name)
			}
		}
		if len(intact) == 0 {
			hurtBoth++
			intact = []string{"old"} // At most the last commit is lost, which was the other's.
		}
		if len(intact) == 2 {
			continue
		}
		findings := testenv.Sure(ledger.CompactFolder(t.Context(), dir, &farmpb.Compaction{Repair: true}))
		if len(findings.Damage) == 0 || slices.ContainsFunc(findings.Damage, func(d *farmpb.Damage) bool { return d.Sweep == intact[0] }) {
			t.Errorf("without page %d, only %s is intact, but the damage is %v", page, intact[0], findings.Damage)
		}
		after := testenv.Sure(ledger.CompactFolder(t.Context(), dir, &farmpb.Compaction{DryRun: true}))
		if got, err := shownIn(dir, intact[0]); got != want[intact[0]] || len(after.Damage) > 0 {
			t.Errorf("without page %d, the repair left %v, and reading %s gives %v", page, after.Damage, intact[0], err)
		}
	}
	if hurtBoth > 3 {
		t.Errorf("%d pages hurt both sweeps, though they share only two headers and the list of sweeps", hurtBoth)
	}
}

func TestADamagedSweepStopsNoOtherAndCanBeRemoved(t *testing.T) {
	file, _ := twoSweeps(t)
	for page := range slices.Chunk(file, pageSize) {
		if bytes.Contains(page, []byte("old-TAG")) || bytes.Contains(page, []byte("\x0a\x03old\x11")) { // Its file, and its head.
			clear(page)
		}
	}
	store := open(t, folderWith(t, file))
	status := testenv.Sure(store.Status(""))
	if states := []string{status.Sweeps[0].State(), status.Sweeps[1].State()}; !slices.Equal(states, []string{"finished", "damaged"}) {
		t.Errorf("the sweeps are %v", states)
	}
	other := ledgertest.New(t, "new", 8)
	other.Recompile(0, 1)
	if measured := other.Run(store); measured != 2 {
		t.Errorf("two more instances of the intact sweep measured %d jobs", measured)
	}
	if _, err := store.Compact(t.Context(), &farmpb.Compaction{}); !errors.Is(err, ledger.ErrDamaged) {
		t.Errorf("a compaction that was not told to repair gave %v", err)
	}
	testenv.Sure(store.Remove(&farmpb.Removal{Name: "old"}))
	if findings := compact(t, store, &farmpb.Compaction{}); findings.Sweeps != 1 || len(findings.Damage) > 0 {
		t.Errorf("after the removal there is %v", findings)
	}
}

func TestRepairRebuildsAHead(t *testing.T) {
	file, want := twoSweeps(t)
	dir := folderWith(t, bytes.ReplaceAll(file, []byte("made up\x18\x06\x20\x06"), []byte("made up\x18\x06\x20\x07"))) // Progress.done.
	if _, err := shownIn(dir, "new"); !errors.Is(err, ledger.ErrDamaged) {
		t.Fatalf("a damaged head gave %v", err)
	}
	testenv.Sure(ledger.CompactFolder(t.Context(), dir, &farmpb.Compaction{Repair: true}))
	store := open(t, dir)
	if got, err := shown(store, "new", 0); got != want["new"] || testenv.Sure(store.Status("new")).Sweeps[0].Progress.Done != 6 {
		t.Errorf("the sweep did not come back whole (%v)", err)
	}
	if kept := testenv.Sure(filepath.Glob(filepath.Join(dir, ledger.File+".damaged-*"))); len(kept) != 1 {
		t.Errorf("the old file was kept as %v", kept)
	}
}

func TestSendingAProgramAgainRepairsIt(t *testing.T) {
	program := bytes.Repeat([]byte("MARKER"), 2*pageSize)
	chunk := &farmpb.Chunk{Hash: jobs.BlobHash(program), Data: program, Last: true}
	dir := t.TempDir()
	store := testenv.Sure(ledger.Open(dir))
	testenv.Sure(store.PutChunk(chunk))
	testenv.Must(t, store.Close())
	file := fileIn(t, dir)
	at := bytes.Index(file, []byte("MARKER"))
	for name, damage := range map[string]func(dir string){
		"a bit":  func(dir string) { patch(t, dir, at, []byte("L")) },
		"a page": func(dir string) { patch(t, dir, at/pageSize*pageSize, make([]byte, pageSize)) },
	} {
		dir := folderWith(t, file)
		damage(dir)
		store := open(t, dir)
		if _, err := store.Chunk(chunk.Hash, 0); !errors.Is(err, ledger.ErrDamaged) {
			t.Errorf("%s: the damaged program gave %v", name, err)
		}
		testenv.Sure(store.PutChunk(chunk))
		if !bytes.Equal(testenv.Sure(store.Chunk(chunk.Hash, 0)).Data, program) {
			t.Errorf("%s: the program was not repaired", name)
		}
	}
}

// FuzzDamage writes any bytes over any part of a ledger.
func FuzzDamage(f *testing.F) {
	f.Add(uint32(3*4096+10), []byte{0xff})
	f.Add(uint32(9*4096+200), []byte("sweep:new"))
	var file []byte
	var want map[string]string
	f.Fuzz(func(t *testing.T, at uint32, data []byte) {
		if file == nil {
			file, want = twoSweeps(t)
		}
		dir := folderWith(t, file)
		patch(t, dir, int(at)%len(file), data)
		if got, err := shownIn(dir, "new"); err == nil && got != want["new"] {
			t.Error("the sweep shows something else")
		}
	})
}

func TestRepairSavesTheSweepsOnOtherPagesOfTheList(t *testing.T) {
	const sweeps = 150
	dir, s := t.TempDir(), ledgertest.New(t, "s", 1)
	store := testenv.Sure(ledger.Open(dir))
	for i := range sweeps {
		s.Edit(func(sweep *farmpb.Sweep) { sweep.Name = fmt.Sprintf("a-sweep-with-a-long-name-%03d", i) })
		s.Submit(store)
	}
	s.Run(store)
	testenv.Must(t, store.Close())
	file := fileIn(t, dir)
	for page := range slices.Chunk(file, pageSize) {
		if bytes.Contains(page, []byte("format")) && page[8] == 2 { // A leaf.
			clear(page)
		}
	}
	findings := testenv.Sure(ledger.CompactFolder(t.Context(), folderWith(t, file), &farmpb.Compaction{Repair: true}))
	if findings.Sweeps < sweeps/2 || findings.Sweeps == sweeps || findings.Runs != ledgertest.RunsPerJob || len(findings.Damage) == 0 {
		t.Errorf("got %v", findings)
	}
}
