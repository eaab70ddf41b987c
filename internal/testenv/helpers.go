package testenv

import (
	"slices"
	"testing"
)

// Must ends the test at an error.
func Must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Median returns the middle value, or the mean of the two there.
func Median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

// Sure returns a value that a test cannot go on without.
func Sure[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
