package ledger_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/coordinator/ledger"
	"github.com/solverfarm/solverfarm/coordinator/ledger/ledgertest"
	"github.com/solverfarm/solverfarm/internal/lock"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/jobs/queue"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// Through any edits, commits and compactions, a kept revision shows what it showed, and a run is measured again only
// if a compaction has dropped it.
func TestRevisionsOutlastEditsAndCompactions(t *testing.T) {
	const instances = 3
	for seed := range uint64(4) {
		random, store, s := rand.New(rand.NewPCG(seed, 0)), open(t, t.TempDir()), ledgertest.New(t, "s", instances)
		s.LogSize = 10
		shows, versions, stored := map[uint32]string{}, map[uint32]int{}, map[int]bool{}
		for range 12 {
			version := random.IntN(4)
			s.Recompile(0, version)
			survey := s.Submit(store)
			measured, latest := s.Measure(store, survey, 1), survey.Revision.Number
			versions[latest] = version
			wanted := map[bool]int{false: instances}[stored[version]]
			if keep := uint32(random.IntN(5)); keep < 3 { // In mid-sweep, so the view has to follow.
				compact(t, store, &farmpb.Compaction{Keep: keep})
				clear(stored)
				for number := range versions {
					if keep > 0 && number+keep <= latest {
						delete(versions, number)
					}
				}
			}
			measured += s.Measure(store, survey, instances)
			if measured > wanted {
				t.Fatalf("seed %d: revision %d measured %d jobs again", seed, latest, measured)
			}
			shows[latest] = testenv.Sure(shown(store, "s", 0))
			for number, want := range shows {
				got, err := shown(store, "s", number)
				if version, kept := versions[number]; kept {
					stored[version] = true
					if got != want || strings.Contains(got, "pending") {
						t.Fatalf("seed %d: revision %d of %d has changed (%v)", seed, number, latest, err)
					}
				} else if err == nil || !strings.Contains(err.Error(), "was dropped") {
					t.Fatalf("seed %d: the dropped revision %d gave %v", seed, number, err)
				}
			}
		}
	}
}

func TestCompactionKeepsRunsOfOtherLimits(t *testing.T) {
	store, s := open(t, t.TempDir()), ledgertest.New(t, "s", 4)
	s.LogSize = 10
	s.Run(store)
	s.Recompile(0, 1)
	s.Run(store)
	s.Recompile(0, 2)
	s.Run(store)
	pilot, want := s.Sweep, testenv.Sure(shown(store, "s", 0))
	s.Edit(func(sweep *farmpb.Sweep) { // The first solver is told its time-out, and the second only does fewer runs.
		sweep.TimeoutNanos, sweep.Runs = 2*sweep.TimeoutNanos, 2
		sweep.Columns[0].Key++
	})
	s.Run(store)

	findings := compact(t, store, &farmpb.Compaction{Keep: 1})
	if findings.DroppedRevisions != 3 || findings.DroppedRuns != 4*5 {
		t.Errorf("it should drop three revisions and the runs of version 1, but: %v", findings)
	}
	s.Sweep = pilot
	measured := s.Run(store)
	_, wantRuns, _ := strings.Cut(want, "\n")
	if measured > 0 || !strings.HasSuffix(testenv.Sure(shown(store, "s", 0)), wantRuns) {
		t.Errorf("going back to the earlier limits measured %d jobs, or shows other runs or logs", measured)
	}
}

func TestRemovingAndCompactingGiveTheSpaceBack(t *testing.T) {
	dir := t.TempDir()
	store, large := open(t, dir), ledgertest.New(t, "large", 200)
	ledgertest.New(t, "small", 2).Run(store)
	before := compact(t, store, &farmpb.Compaction{}).BytesAfter
	program := bytes.Repeat([]byte("program"), 30_000)
	testenv.Sure(store.PutChunk(&farmpb.Chunk{Hash: jobs.BlobHash(program), Data: program, Last: true}))
	large.Edit(func(sweep *farmpb.Sweep) {
		sweep.Files = []*farmpb.File{{Path: "/solver", Hash: jobs.BlobHash(program)}}
	})
	large.LogSize = 100
	large.Run(store)

	contents := testenv.Sure(store.Remove(&farmpb.Removal{Name: "large", DryRun: true}))
	if contents.Revisions != 1 || contents.Runs != 2000 || contents.Logs != 2000 {
		t.Errorf("it holds %v", contents)
	}
	if _, err := store.Remove(&farmpb.Removal{Name: "large", RevisionId: contents.Status.RevisionId + 2}); err == nil {
		t.Error("a sweep was removed although its revision was another")
	}
	testenv.Sure(store.Remove(&farmpb.Removal{Name: "large", RevisionId: contents.Status.RevisionId}))
	if after := compact(t, store, &farmpb.Compaction{}); after.BytesAfter > before || after.Bytes < 10*before || after.Runs != 20 {
		t.Errorf("the ledger had %d bytes without the sweep, and now: %v", before, after)
	}
}

func TestCompactionLeavesTheFileWhereAndAsItWas(t *testing.T) {
	disk, dir := t.TempDir(), t.TempDir()
	testenv.Must(t, testenv.Sure(ledger.Open(disk)).Close())
	file, link := filepath.Join(disk, ledger.File), filepath.Join(dir, ledger.File)
	testenv.Must(t, errors.Join(os.Chmod(file, 0o640), os.Symlink(file, link)))
	store := open(t, dir)
	compact(t, store, &farmpb.Compaction{})
	ledgertest.New(t, "s", 1).Run(store)
	if target, _ := os.Readlink(link); target != file || testenv.Sure(os.Stat(file)).Mode() != 0o640 {
		t.Errorf("the link leads to %q, and the file has mode %v", target, testenv.Sure(os.Stat(file)).Mode())
	}
}

func TestEditsCostWhatTheyChange(t *testing.T) {
	const edits = 100
	store, s := open(t, t.TempDir()), ledgertest.New(t, "s", 1)
	s.Edit(func(sweep *farmpb.Sweep) {
		for i := range 500 {
			sweep.Files = append(sweep.Files, &farmpb.File{Path: fmt.Sprint("/lib/", i), Hash: jobs.BlobHash([]byte{byte(i), byte(i >> 8)}), Installed: true})
		}
	})
	s.Run(store)
	before := compact(t, store, &farmpb.Compaction{}).BytesAfter
	for version := range edits {
		s.Recompile(0, version)
		s.Run(store)
	}
	if each := (compact(t, store, &farmpb.Compaction{}).BytesAfter - before) / edits; each > 1500 {
		t.Errorf("an edit of a sweep of 40 KB took %d bytes", each)
	}
	if records := testenv.Sure(s.Submit(store).Records(0)); len(records) != 2 {
		t.Errorf("the latest revision reads %d records, though only the first and the last matter", len(records))
	}
}

func TestALogThatNeverArrivedIsEmptyAndAnUnknownOneIsDamage(t *testing.T) {
	store, s := open(t, t.TempDir()), ledgertest.New(t, "s", 1)
	survey := s.Submit(store)
	half, ahead := []byte("half"), []byte("ahead")
	change := &ledger.Change{View: survey.View, Progress: survey.Progress}
	change.Logs = []*farmpb.LogChunk{{Id: half, Data: []byte("first")}, {Id: ahead, Data: []byte("whole"), Last: true}}
	testenv.Must(t, change.Append(0, &farmpb.Record{Cells: []*farmpb.Cell{{Runs: []*pluginpb.RunResult{{LogId: half}}}}}))
	testenv.Must(t, store.Commit(change))
	compact(t, store, &farmpb.Compaction{}) // The record of one log is yet to come.

	var logs []string
	err := queue.ReadLogs(t.Context(), logSource{store}, "s", [][]byte{half, ahead, []byte("unknown")}, func(_, log []byte) error {
		logs = append(logs, string(log))
		return nil
	})
	if fmt.Sprintf("%q", logs) != `["" "whole"]` || !errors.Is(err, queue.ErrLogDamaged) {
		t.Errorf("got %q and %v", logs, err)
	}
}

func TestNothingIsCommittedOnceTheFolderIsGone(t *testing.T) {
	for name, lose := range map[string]func(dir string) error{
		"folder deleted": os.RemoveAll,
		"ledger deleted": func(dir string) error { return os.Remove(filepath.Join(dir, ledger.File)) },
		"lock taken":     func(dir string) error { return os.WriteFile(filepath.Join(dir, lock.File), []byte("{}"), 0o600) },
	} {
		dir := filepath.Join(t.TempDir(), "farm")
		store := open(t, dir)
		survey := ledgertest.New(t, "s", 1).Submit(store)
		testenv.Must(t, lose(dir))
		if err := store.Commit(&ledger.Change{View: survey.View, Progress: survey.Progress}); !errors.Is(err, lock.ErrLost) {
			t.Errorf("%s: a commit gave %v", name, err)
		}
	}
}

func TestOwners(t *testing.T) {
	first := &farmpb.Owner{User: "first", Folder: "/a"}
	for _, c := range []struct {
		name       string
		submission *farmpb.Submission
		edited     bool
		want       string // The owner afterwards, or nothing for a refusal.
	}{
		{"an own edit", &farmpb.Submission{Owner: &farmpb.Owner{User: "first", Folder: "/a"}}, true, "first in /a"},
		{"another user", &farmpb.Submission{Owner: &farmpb.Owner{User: "second", Folder: "/a"}}, false, ""},
		{"another folder", &farmpb.Submission{Owner: &farmpb.Owner{User: "first", Folder: "/b"}}, true, ""},
		{"a copy", &farmpb.Submission{Owner: &farmpb.Owner{User: "first", Folder: "/b"}}, false, "first in /a"},
		{"a move", &farmpb.Submission{Owner: &farmpb.Owner{User: "first", Folder: "/b"}, MovedFrom: "/a"}, false, "first in /b"},
		{"a stranger after a move", &farmpb.Submission{Owner: &farmpb.Owner{User: "first", Folder: "/b"}, MovedFrom: "/a"}, true, ""},
		{"another user's move", &farmpb.Submission{Owner: &farmpb.Owner{User: "second", Folder: "/b"}, MovedFrom: "/a"}, true, ""},
		{"a replacement", &farmpb.Submission{Owner: &farmpb.Owner{User: "second", Folder: "/b"}, Replace: true}, true, "second in /b"},
		{"a retry", &farmpb.Submission{}, true, "first in /a"},
	} {
		store, s := open(t, t.TempDir()), ledgertest.New(t, "s", 1)
		survey := s.Submit(store)
		testenv.Must(t, errors.Join(store.SettleOwner(survey, &farmpb.Submission{Owner: first}), store.Adopt(survey)))
		if c.edited {
			s.Edit(func(sweep *farmpb.Sweep) { sweep.Source = []byte("# Another file.") })
		}
		survey = testenv.Sure(store.SurveyStored(s.Sweep, nil))
		err := store.SettleOwner(survey, c.submission)
		if c.want == "" && (err == nil || !strings.Contains(err.Error(), "belongs to first in /a")) ||
			c.want != "" && (err != nil || survey.Revision.Owner.Describe() != c.want) {
			t.Errorf("%s: got %v and %v", c.name, survey.Revision.Owner, err)
		}
	}
}
