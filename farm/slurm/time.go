package slurm

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// ParseTime reads a duration such as "8h", or one of SLURM's forms: M, M:S, H:M:S, D-H, D-H:M and D-H:M:S.
func ParseTime(text string) (time.Duration, error) {
	if duration, err := time.ParseDuration(text); err == nil && duration > 0 {
		return duration, nil
	}
	units := []time.Duration{time.Minute, time.Second}
	fields := strings.Split(text, ":")
	if days, clock, hasDays := strings.Cut(text, "-"); hasDays {
		units = []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second}
		fields = append([]string{days}, strings.Split(clock, ":")...)
	} else if len(fields) > len(units) {
		units = []time.Duration{time.Hour, time.Minute, time.Second}
	}
	var total time.Duration
	for i, field := range fields {
		number, err := strconv.ParseUint(field, 10, 16)
		if err != nil || i >= len(units) {
			total = 0
			break
		}
		total += time.Duration(number) * units[i]
	}
	if total == 0 {
		return 0, fmt.Errorf("%q is not a time such as 90m, 8h, 8:00:00 or 2-12", text)
	}
	return total, nil
}

// listedTime reads a time that SLURM has printed. It is 0 for none, and for words such as UNLIMITED and NOT_SET.
func listedTime(text string) time.Duration {
	duration, _ := ParseTime(text)
	return duration
}

// formatTime rounds up to minutes, as SLURM does.
func formatTime(duration time.Duration) string {
	minutes := (duration-1)/time.Minute + 1
	return fmt.Sprintf("%d:%02d:00", minutes/60, minutes%60)
}
