package tune

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"github.com/solverfarm/solverfarm/internal/usage"
)

const (
	journalFile   = "search.jsonl"
	journalFormat = 1
)

// An event is a line of the journal. The first has only a header, and each other one of the remaining parts.
type event struct {
	Header *header `json:"header,omitempty"`
	// Lane is where a batch has started or finished.
	Lane     int          `json:"lane"`
	Started  *started     `json:"started,omitempty"`
	Finished *finished    `json:"finished,omitempty"`
	Refuted  *testMistake `json:"refuted,omitempty"`
}

type header struct {
	Format      int    `json:"format"`
	Fingerprint string `json:"fingerprint"`
	// Sweep is the name in the farm of the test's sweep, and the start of the lanes' names.
	Sweep string `json:"sweep"`
}

type started struct {
	batch
	// New has the values of the settings that were proposed since the last batch.
	New []map[string]string `json:"new,omitempty"`
}

type finished struct {
	CPU      string    `json:"cpu"`
	Outcomes []outcome `json:"outcomes"`
}

// A testMistake is a wrong answer on a test instance.
type testMistake struct {
	Candidate int `json:"candidate"`
	mistake
}

// A journal holds the state of a search, as what it has asked for and learned. The farm holds the runs of the batches
// under way, so that those are not lost either.
type journal struct {
	file *os.File
	header
}

// openJournal returns the events of an earlier search, if the file holds one. Otherwise it starts one with the header.
func openJournal(path string, fresh header) (*journal, []event, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return nil, nil, usage.Mark(err)
	}
	j := &journal{file: file, header: fresh}
	events, err := j.read()
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return j, events, nil
}

func (j *journal) read() ([]event, error) {
	path := j.file.Name()
	// Other errors come from file systems without locks, on which the search still works.
	err := unix.Flock(int(j.file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return nil, usage.Errorf("another tune is writing %s: wait for it, or choose another --out", path)
	}
	content, err := io.ReadAll(j.file)
	if err != nil {
		return nil, err
	}
	if len(content) == 0 {
		return nil, j.write(event{Header: &j.header})
	}
	whole := content[:bytes.LastIndexByte(content, '\n')+1] // A kill may have cut the last line short.
	var events []event
	for line := range bytes.Lines(whole) {
		var e event
		err := json.Unmarshal(line, &e)
		if err != nil {
			return nil, usage.Errorf("%s:%d: it is damaged: delete it from this line on, or choose another --out", path, len(events)+1)
		}
		events = append(events, e)
	}
	switch {
	case len(events) == 0 || events[0].Header == nil || events[0].Header.Format != journalFormat:
		return nil, usage.Errorf("%s is no search of this version of tune: choose another --out", path)
	case events[0].Header.Fingerprint != j.Fingerprint:
		return nil, usage.Errorf("the solver, its space, its instances or its limits have changed since the search in %s: "+
			"delete that file to start again, or choose another --out", path)
	}
	j.header = *events[0].Header
	return events[1:], j.file.Truncate(int64(len(whole)))
}

func (j *journal) write(e event) error { return json.NewEncoder(j.file).Encode(e) }
