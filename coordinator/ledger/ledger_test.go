package ledger_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"go.etcd.io/bbolt"

	"github.com/solverfarm/solverfarm/coordinator/ledger"
	"github.com/solverfarm/solverfarm/coordinator/offline"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/results/bundle"
)

// stored unpacks the ledger that format 1 wrote for testdata/format1/sweep.toml, changed by edit.
func stored(t *testing.T, edit func([]byte) []byte) string {
	t.Helper()
	dir := t.TempDir()
	data := testenv.Sure(zstd.DecodeTo(nil, testenv.Sure(os.ReadFile("testdata/format1/ledger.db.zst"))))
	if err := os.WriteFile(filepath.Join(dir, ledger.File), edit(data), 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

func pull(t *testing.T, dir string) (*bundle.Manifest, error) {
	t.Helper()
	farm, err := offline.Open(t.Context(), dir)
	if err != nil {
		return nil, err
	}
	defer farm.Close()
	return farm.Pull(t.Context(), "stored", 0, filepath.Join(dir, "bundle"), nil)
}

func TestFormat1OpensWhole(t *testing.T) {
	dir := stored(t, bytes.Clone)
	if manifest := testenv.Sure(pull(t, dir)); !manifest.Complete || manifest.Revision != 2 {
		t.Errorf("got %+v", manifest)
	}
	for _, name := range []string{bundle.MetadataFile, bundle.RunsFile, bundle.InstancesFile, bundle.SweepFile} {
		got, want := testenv.Sure(os.ReadFile(filepath.Join(dir, "bundle", name))), testenv.Sure(os.ReadFile("testdata/format1/"+name))
		// Format 2 adds columns to the right of runs.csv and instances.csv.
		sameLine := func(got, want []byte) bool {
			extended := name == bundle.RunsFile || name == bundle.InstancesFile
			return bytes.Equal(got, want) || extended && bytes.HasPrefix(got, slices.Concat(want, []byte(",")))
		}
		if !slices.EqualFunc(bytes.Split(got, []byte("\n")), bytes.Split(want, []byte("\n")), sameLine) {
			t.Errorf("%s is now\n%s", name, got)
		}
	}
}

func TestDamagedRecordIsMeasuredAgain(t *testing.T) {
	dir := stored(t, func(data []byte) []byte { return bytes.ReplaceAll(data, []byte("31337"), []byte("31338")) })
	if _, err := pull(t, dir); !errors.Is(err, ledger.ErrDamaged) {
		t.Errorf("pulling a record with a changed answer gave %v", err)
	}
	store := testenv.Sure(ledger.Open(dir))
	defer store.Close()
	if survey := testenv.Sure(store.SurveyStored(testenv.Sure(store.Revision("stored", 0)).Revision.Sweep, nil)); survey.Damaged() == 0 || survey.Receipt.OpenJobs != 1 {
		t.Errorf("%d records are damaged and %d jobs pending", survey.Damaged(), survey.Receipt.OpenJobs)
	}
}

func TestDamagedFileIsAnError(t *testing.T) {
	for name, edit := range map[string]func([]byte) []byte{
		"truncated": func(data []byte) []byte { return data[:3*4096] },
		"zeroed":    func(data []byte) []byte { clear(data[2*4096:]); return data },
		"text":      func([]byte) []byte { return bytes.Repeat([]byte("not a ledger\n"), 1000) },
	} {
		if _, err := pull(t, stored(t, edit)); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

func TestNewerFormatAndSecondOpenerAreRefused(t *testing.T) {
	dir := stored(t, bytes.Clone)
	db := testenv.Sure(bbolt.Open(filepath.Join(dir, ledger.File), 0o600, nil))
	if _, err := ledger.Open(dir); !errors.Is(err, ledger.ErrInUse) {
		t.Errorf("a second opener got %v", err)
	}
	err := db.Update(func(tx *bbolt.Tx) error { return tx.Bucket([]byte("meta")).Put([]byte("format"), []byte{0, 0, 0, 99}) })
	if err := errors.Join(err, db.Close()); err != nil {
		t.Fatal(err)
	}
	if _, err := ledger.Open(dir); err == nil || !strings.Contains(err.Error(), "install a newer one") {
		t.Errorf("got %v", err)
	}
}

func TestBlobIsCheckedBeforeItIsServed(t *testing.T) {
	store := testenv.Sure(ledger.Open(t.TempDir()))
	defer store.Close()
	hash := jobs.BlobHash([]byte("onetwo"))
	testenv.Sure(store.PutChunk(&farmpb.Chunk{Hash: hash, Data: []byte("one")}))
	_, halfErr := store.Chunk(hash, 0)
	_, changedErr := store.PutChunk(&farmpb.Chunk{Hash: hash, Index: 1, Data: []byte("too"), Last: true})
	if halfErr == nil || changedErr == nil {
		t.Fatalf("half a blob gave %v, and a changed one %v", halfErr, changedErr)
	}
	testenv.Sure(store.PutChunk(&farmpb.Chunk{Hash: hash, Index: 1, Data: []byte("two"), Last: true}))
	if !testenv.Sure(store.PutChunk(&farmpb.Chunk{Hash: hash, Data: []byte("other")})) || string(testenv.Sure(store.Chunk(hash, 0)).Data) != "one" {
		t.Error("a whole blob was changed")
	}
}
