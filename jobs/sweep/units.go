package sweep

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/solverfarm/solverfarm/internal/lazy"
)

// MaxDuration is the longest time limit.
const MaxDuration = 365 * 24 * time.Hour

// parseDuration reads "10m", or a number of seconds.
func parseDuration(key, written string) (time.Duration, error) {
	text := strings.ToLower(strings.Join(strings.Fields(written), ""))
	seconds, err := strconv.ParseFloat(text, 64)
	if err == nil {
		text = strconv.FormatFloat(seconds, 'f', -1, 64) + "s"
	}
	parsed, err := time.ParseDuration(text)
	if err != nil || parsed <= 0 || parsed > MaxDuration {
		return 0, fmt.Errorf(`%s must be a time such as "30s", "10m" or "2h", above 0 and at most a year (found: %.60q)`, key, written)
	}
	return parsed, nil
}

// formatDuration writes "10m" where Go would write "10m0s".
func formatDuration(duration time.Duration) string {
	switch {
	case duration%time.Hour == 0:
		return fmt.Sprintf("%dh", duration/time.Hour)
	case duration%time.Minute == 0:
		return fmt.Sprintf("%dm", duration/time.Minute)
	}
	return duration.String()
}

// A Size is a number of bytes.
type Size int64

// MaxSize is the largest Size.
const MaxSize Size = 1 << 50

var sizeForm = lazy.Regexp(`(?i)^(\d+(?:\.\d+)?) ?([kmgt])(?:i?b)?$`)

// ParseSize reads an amount such as "16GB". As in SLURM, G, GB and GiB all mean 2^30 bytes.
func ParseSize(text string) (Size, error) {
	match := sizeForm().FindStringSubmatch(strings.Join(strings.Fields(text), " "))
	if match != nil {
		size, err := humanize.ParseBytes(match[1] + match[2] + "iB")
		if err == nil && size > 0 && size <= uint64(MaxSize) {
			return Size(size), nil
		}
	}
	return 0, fmt.Errorf(`%.60q is not a size with a unit, such as "500MB" or "16GB"`, text)
}

// String writes the size exactly, in the largest unit that divides it.
func (s Size) String() string {
	units := []string{"KB", "MB", "GB", "TB"}
	unit := Size(1 << 10)
	for len(units) > 1 && s%(unit<<10) == 0 {
		units, unit = units[1:], unit<<10
	}
	return strconv.FormatFloat(float64(s)/float64(unit), 'f', -1, 64) + units[0]
}
