package jobs

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

const maxDuration = 365 * 24 * time.Hour

// duration reads "10m", or a number of seconds.
func duration(key string, value any) (time.Duration, error) {
	text := strings.ToLower(strings.ReplaceAll(fmt.Sprint(value), " ", ""))
	if seconds, err := strconv.ParseFloat(text, 64); err == nil {
		text = strconv.FormatFloat(seconds, 'f', -1, 64) + "s"
	}
	parsed, err := time.ParseDuration(text)
	if err != nil || parsed <= 0 || parsed > maxDuration {
		return 0, fmt.Errorf(`%s must be a time such as "30s", "10m" or "2h", above 0 and at most a year (found: %v)`, key, value)
	}
	return parsed, nil
}

var sizeForm = regexp.MustCompile(`(?i)^\s*(\d+(?:\.\d+)?)\s*([kmgt])(?:i?b)?\s*$`)

// ParseSize reads an amount such as "16GB". As in SLURM, G, GB and GiB all mean 2^30 bytes.
func ParseSize(text string) (int64, error) {
	if match := sizeForm.FindStringSubmatch(text); match != nil {
		if size, err := humanize.ParseBytes(match[1] + match[2] + "iB"); err == nil && size > 0 && size <= 1<<50 {
			return int64(size), nil
		}
	}
	return 0, fmt.Errorf(`%q is not a size with a unit, such as "500MB" or "16GB"`, text)
}

// optionalSize returns 0 for a key that is not set.
func optionalSize(value any) (int64, error) {
	if value == nil {
		return 0, nil
	}
	return ParseSize(fmt.Sprint(value))
}

// listOf treats a single value as a list of one.
func listOf(value any) []any {
	if list, ok := value.([]any); ok || value == nil {
		return list
	}
	return []any{value}
}

func texts(key string, value any) ([]string, error) {
	var list []string
	for _, item := range listOf(value) {
		text, ok := item.(string)
		if !ok || text == "" {
			return nil, fmt.Errorf("%s must be text in quotes, or a list of such (found: %v)", key, item)
		}
		list = append(list, text)
	}
	return list, nil
}

// maxExact is the end of the range in which a float64 holds every integer.
const maxExact = 1 << 53

func numberOf(value any) (float64, error) {
	var number float64
	switch value := value.(type) {
	case int:
		number = float64(value)
	case int64:
		number = float64(value)
	case float64:
		number = value
	default:
		return 0, fmt.Errorf("%v is not a number", value)
	}
	if !(math.Abs(number) < maxExact) {
		return 0, fmt.Errorf("%v is not a number below 2^53", value)
	}
	return number + 0, nil // Adding 0 turns -0 into 0.
}

// truncate drops a fraction, unless rounding error alone made it: 1000^(1/3) is 10, not 9.
func truncate(value float64) float64 {
	if nearest := math.Round(value); math.Abs(value-nearest) <= min(1e-15*math.Abs(value), 1e-3) {
		return nearest + 0
	}
	return math.Trunc(value) + 0
}

var nameForm = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._+-]{0,63}$`)

func checkName(kind, name string) error {
	if !nameForm.MatchString(name) {
		return fmt.Errorf("the %s name %q must start with a letter or digit, and have at most 64 letters, digits and . _ + -", kind, name)
	}
	return nil
}
