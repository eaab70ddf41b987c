package tune

import (
	"encoding/json"
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"github.com/solverfarm/solverfarm/internal/usage"
)

const stateFile = "search.json"

// A state ties a folder to a search. It holds no runs: those are in the farm's ledger, from which a search resumes.
type state struct {
	file *os.File
	// isNew says that the folder had no search.
	isNew bool

	// Sweep is the search's name in the farm.
	Sweep       string `json:"sweep"`
	Fingerprint string `json:"fingerprint"`
	// Refuted keeps the settings out that answered wrongly in a test.
	Refuted []refutation `json:"refuted,omitempty"`
}

type refutation struct {
	Values map[string]string `json:"values"`
	mistake
	// AfterRuns is how many runs the search had made by then.
	AfterRuns int `json:"after_runs"`
}

// openState returns the state that the file holds. If there is none, it stores the fresh one.
func openState(path string, fresh state) (*state, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, usage.Mark(err)
	}
	fresh.file = file
	err = fresh.read()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &fresh, nil
}

func (s *state) read() error {
	path, fingerprint := s.file.Name(), s.Fingerprint
	// Other errors come from file systems without locks, on which the search still works.
	err := unix.Flock(int(s.file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return usage.Errorf("another search is using %s: wait for it to end, or choose another --out", path)
	}
	content, err := io.ReadAll(s.file)
	if err != nil {
		return err
	}
	if len(content) == 0 {
		s.isNew = true
		return s.save()
	}
	s.Sweep = ""
	err = json.Unmarshal(content, s)
	if err != nil || s.Sweep == "" {
		return usage.Errorf("%s is damaged: delete it to start a new search, or choose another --out", path)
	}
	if s.Fingerprint != fingerprint {
		return usage.Errorf("the solver, its space, its instances or its limits have changed since the search in %s: "+
			"delete that file to start a new search, or choose another --out", path)
	}
	return nil
}

// save writes in place, since the lock belongs to this very file. The text only ever grows.
func (s *state) save() error {
	content, err := json.Marshal(s)
	if err != nil {
		return err
	}
	_, err = s.file.WriteAt(content, 0)
	return errors.Join(err, s.file.Truncate(int64(len(content))))
}
