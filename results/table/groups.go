package table

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/solverfarm/solverfarm/internal/lazy"
)

var (
	// markedRepetition matches "_rep3", "-seed=12" and the like, anywhere in a name.
	markedRepetition = lazy.Regexp(`(?i)[^a-z0-9](?:rep|repetition|seed)[=_-]?\d+|#\d+$`)
	// trailingNumber matches "_3" and, as in the toolkit's published tables, "_3(batch)".
	trailingNumber = lazy.Regexp(`[_-]\d{1,2}(?:\([^()]*\))?$`)
)

// Groups numbers the rows from 0 so that rows which must stay on one side of a split share a number: repetitions of one
// parameter set, and rows with equal features.
func (t *Table) Groups() []int {
	sets := t.ParameterSets
	if sets == nil {
		sets = GuessParameterSets(t.Instances)
	}
	parent := make([]int, t.Len())
	root := func(i int) int {
		for parent[i] != i {
			parent[i] = parent[parent[i]]
			i = parent[i]
		}
		return i
	}
	join := func(first map[string]int, key string, row int) {
		if other, ok := first[key]; ok {
			parent[root(row)] = root(other)
		} else {
			first[key] = row
		}
	}
	bySet, byFeatures := map[string]int{}, map[string]int{}
	for i := range parent {
		parent[i] = i
		join(bySet, sets[i], i)
		if t.HasFeature(i) {
			join(byFeatures, RowKey(t.Features, i), i)
		}
	}
	groups, numbers := make([]int, t.Len()), map[int]int{}
	for i := range groups {
		if _, ok := numbers[root(i)]; !ok {
			numbers[root(i)] = len(numbers)
		}
		groups[i] = numbers[root(i)]
	}
	return groups
}

// DistinctFeatureRows counts the different feature vectors.
func (t *Table) DistinctFeatureRows() int {
	seen := map[string]bool{}
	for i := range t.Len() {
		seen[RowKey(t.Features, i)] = true
	}
	return len(seen)
}

// RowKey is equal for rows with equal values. Model files hold hashes of it, so it must not change.
func RowKey(features []Column, row int) string {
	key := make([]byte, 0, 8*len(features))
	for _, feature := range features {
		key = binary.LittleEndian.AppendUint64(key, math.Float64bits(feature.Values[row]))
	}
	return string(key)
}

// GuessParameterSets strips repetition numbers from names. A stem shared by over a fifth of the rows
// ("instance_1", "instance_2", ...) is taken for plain numbering; one that says "seed" or "rep" is believed further.
func GuessParameterSets(names []string) []string {
	stems, sizes := make([]string, len(names)), map[string]int{}
	for i, name := range names {
		stems[i] = markedRepetition().ReplaceAllString(name, "")
		if stems[i] == name {
			stems[i] = trailingNumber().ReplaceAllString(name, "")
		}
		sizes[stems[i]]++
	}
	const mostRepetitions = 50
	for i, stem := range stems {
		limit := min(mostRepetitions, len(names)/5)
		if markedRepetition().MatchString(names[i]) {
			limit = len(names) / 2
		}
		if sizes[stem] > limit {
			stems[i] = names[i]
		}
	}
	return stems
}

// MarkedParameterSets is GuessParameterSets for the names that say that they are repetitions: by "seed" or "rep", or by a
// number after the parameters, as in "rmf_a=8_3". It returns "" for the others, since "uf250-07" is no repetition.
func MarkedParameterSets(names []string) []string {
	sets := make([]string, len(names))
	var guessed []string
	for i, name := range names {
		lower := strings.ToLower(name)
		mayBeMarked := strings.Contains(lower, "rep") || strings.Contains(lower, "seed") || strings.Contains(name, "#")
		if mayBeMarked && markedRepetition().MatchString(name) {
			if guessed == nil {
				guessed = GuessParameterSets(names)
			}
			sets[i] = guessed[i]
			continue
		}
		stem := strings.TrimRight(name, "0123456789")
		if stem != name && strings.HasSuffix(stem, "_") && strings.Contains(stem, "=") {
			sets[i] = strings.TrimSuffix(stem, "_")
		}
	}
	return sets
}
