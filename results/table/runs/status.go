package runs

import (
	"fmt"
	"slices"
	"strings"
)

// A Status says how a run ended. Statuses rise in gravity, and only OK is solved.
type Status uint8

// The statuses.
const (
	NotRun Status = iota // only of a cell
	OK
	Cutoff // stopped by racing: it might have finished at any time from then on, or not at all
	Timeout
	Unsolved // gave up before the limit
	Memout
	Crash
	Wrong
)

// StatusWords are the statuses as runs.csv writes them, in the order of their values.
var StatusWords = []string{"not run", "ok", "cutoff", "timeout", "unsolved", "memout", "crash", "wrong"}

func (s Status) String() string { return StatusWords[s] }

// MarshalText writes the status as its word.
func (s Status) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// ParseStatus reads a status in any letter case. It refuses an unknown word, which might as well mean solved.
func ParseStatus(word string) (Status, error) {
	status := slices.Index(StatusWords[OK:], strings.ToLower(word))
	if status < 0 {
		return 0, fmt.Errorf("unknown status %.40q: write ok for a solved run, and otherwise one of %s", word, strings.Join(StatusWords[Cutoff:], ", "))
	}
	return OK + Status(status), nil
}
