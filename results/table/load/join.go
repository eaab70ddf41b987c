package load

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/bundle"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/metadata"
)

// A part is one of several inputs.
type part struct {
	*table.Table
	input      string
	provenance *bundle.Provenance // nil unless it is a bundle
	places     []int              // of its rows in the joined table
}

// A joiner makes one table of several.
type joiner struct {
	parts     []part
	joined    *table.Table
	mixesCPUs bool
}

func join(parts []part) (*table.Table, error) {
	t := &table.Table{}
	j := &joiner{parts: parts, joined: t}
	var titles, plain []string
	for _, p := range parts {
		titles = append(titles, p.Title())
		t.Problem, t.Measure, t.FeatureSet = cmp.Or(t.Problem, p.Problem), cmp.Or(t.Measure, p.Measure), cmp.Or(t.FeatureSet, p.FeatureSet)
		t.FeatureVersion = cmp.Or(t.FeatureVersion, p.FeatureVersion)
		t.Maximize = t.Maximize || p.Maximize
		for _, note := range p.Notes {
			note = p.Title() + ": " + note
			if !slices.Contains(t.Notes, note) {
				t.Notes = append(t.Notes, note)
			}
		}
		if p.provenance == nil {
			plain = append(plain, p.Title())
		}
	}
	t.Name = strings.Join(titles, " + ")
	if err := j.checkPoolable(); err != nil {
		return nil, err
	}
	if plain != nil {
		t.Notef("Only bundles record the CPU and the solvers' versions. They are assumed to be the same for %s.", strings.Join(plain, ", "))
	}
	if slices.ContainsFunc(parts, func(p part) bool { return p.Folds != nil }) {
		t.Notef("A scenario's own folds are not used when it is joined with other input.")
	}
	if slices.ContainsFunc(parts, func(p part) bool { return p.Steps != nil }) {
		t.Notef("When a scenario is joined with other input, all of its feature steps are used and charged, and none counts as solving an instance.")
	}
	for _, step := range []func() error{j.alignFeatures, j.placeRows, j.joinSolvers, j.applyOneTimeLimit} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// allNames lists the parts' columns in the order in which they first appear.
func (j *joiner) allNames(of func(*table.Table) []string) []string {
	var names []string
	for _, p := range j.parts {
		names = append(names, slices.DeleteFunc(of(p.Table), func(name string) bool { return table.IndexOf(names, name) >= 0 })...)
	}
	return names
}

// alignFeatures gives every part the same features in the same order. Only bundles may lack some, since an extractor
// need not print every feature for every instance.
func (j *joiner) alignFeatures() error {
	names := j.allNames((*table.Table).FeatureNames)
	oneSet := !slices.ContainsFunc(j.parts, func(p part) bool { return p.provenance == nil || p.FeatureSet == "" })
	for _, p := range j.parts {
		own, aligned := p.FeatureNames(), make([]table.Column, len(names))
		for f, name := range names {
			switch at := table.IndexOf(own, name); {
			case at >= 0:
				aligned[f] = table.Column{Name: name, Values: p.Features[at].Values}
			case oneSet:
				aligned[f] = table.Column{Name: name, Values: table.Blank(p.Len())}
			default:
				return usage.Errorf("%s lacks the column %s%s, which another input has: to be analysed as one, they need the same features", p.input, metadata.FeaturePrefix, name)
			}
		}
		p.Features = aligned
	}
	for _, name := range names {
		j.joined.Features = append(j.joined.Features, table.Column{Name: name})
	}
	return nil
}

// hashes holds the hash of each row's content, or "" where that is unknown.
func (p part) hashes() []string {
	hashes := make([]string, p.Len())
	if p.provenance != nil {
		rows := table.IndexByName(p.Instances)
		for _, recipe := range p.provenance.Recipes {
			if row, ok := rows[recipe.Name]; ok {
				hashes[row] = recipe.Hash
			}
		}
	}
	return hashes
}

// A register finds the instances of earlier parts again.
type register struct {
	hashes []string // by row
	byHash map[string]int
	byLook map[[2]string]int // by name and features
}

// find takes two instances for the same if their hashes are or, where one is unknown, their names and features.
func (r *register) find(hash string, look [2]string) (int, bool) {
	if row, ok := r.byLook[look]; ok && (hash == "" || r.hashes[row] == "" || hash == r.hashes[row]) {
		return row, true
	}
	row, ok := r.byHash[hash]
	return row, ok && hash != ""
}

// placeRows adds every instance once, under a name of its own.
func (j *joiner) placeRows() error {
	t := j.joined
	known, names := register{byHash: map[string]int{}, byLook: map[[2]string]int{}}, map[string]bool{}
	repeated, renamed := 0, 0
	for number := range j.parts {
		p := &j.parts[number]
		hashes, earlier := p.hashes(), t.Len()
		var fresh []int
		for i, name := range p.Instances {
			place, ok := known.find(hashes[i], [2]string{name, table.RowKey(p.Features, i)})
			if ok {
				repeated++
			} else {
				place, fresh = earlier+len(fresh), append(fresh, i)
			}
			p.places = append(p.places, place)
		}
		for _, i := range fresh {
			name := p.Instances[i]
			known.hashes = append(known.hashes, hashes[i])
			known.byHash[hashes[i]], known.byLook[[2]string{name, table.RowKey(p.Features, i)}] = p.places[i], p.places[i]
			if names[name] {
				renamed++
			}
			for names[name] {
				name += fmt.Sprintf("@%d", number+1)
			}
			names[name], t.Instances = true, append(t.Instances, name)
		}
		j.appendRows(*p, fresh)
		if err := t.CheckSize(); err != nil {
			return usage.Errorf("%s: together, %w", t.Name, err)
		}
	}
	if len(t.FeatureCosts) < t.Len() {
		t.FeatureCosts = nil
	}
	if repeated > 0 {
		t.Notef("Instances that an earlier input has too, and that count once, with the earlier results: %d.", repeated)
	}
	if renamed > 0 {
		t.Notef("Instances that have an earlier one's name but are another instance: %d. Their names end in @ and the input's number.", renamed)
	}
	return nil
}

// appendRows adds all of a part's rows but their names and results.
func (j *joiner) appendRows(p part, rows []int) {
	t, sets, sources := j.joined, p.ParameterSets, p.Sources
	if sets == nil {
		sets = table.GuessParameterSets(p.Instances)
	}
	if sources == nil {
		sources = slices.Repeat([]string{p.Title()}, p.Len())
	}
	t.ParameterSets, t.Sources = append(t.ParameterSets, table.Pick(sets, rows)...), append(t.Sources, table.Pick(sources, rows)...)
	t.FeatureCosts = append(t.FeatureCosts, table.Pick(p.FeatureCosts, rows)...)
	for f := range t.Features {
		t.Features[f].Values = append(t.Features[f].Values, table.Pick(p.Features[f].Values, rows)...)
	}
}

// joinSolvers keeps the solvers that were run on every instance. Another would be charged for runs that it never got.
func (j *joiner) joinSolvers() error {
	t := j.joined
	var dropped []string
	for _, name := range j.allNames((*table.Table).SolverNames) {
		if solver, complete := j.joinSolver(name); complete {
			t.Solvers = append(t.Solvers, solver)
		} else {
			dropped = append(dropped, name)
		}
		if err := t.CheckSize(); err != nil {
			return usage.Errorf("%s: together, %w", t.Name, err)
		}
	}
	switch list := strings.Join(dropped, ", "); {
	case dropped == nil:
	case t.Solvers == nil && !slices.ContainsFunc(j.parts, func(p part) bool { return p.Solvers == nil }):
		return usage.Errorf("%s cannot be analysed as one, since no solver was run on all of their instances (they have %s)", t.Name, list)
	case t.Has(table.Cutoff):
		return usage.Errorf("%s cannot be analysed as one, since some instances lack %s, against which others were raced: give the sweeps the same solvers", t.Name, list)
	default:
		t.Notef("Solvers left out, since they were not run on every input's instances: %s.", list)
	}
	return nil
}

// joinSolver takes each cell from the first part that has it. A later one replaces only an empty cell or, if it was not
// raced itself, a raced one: keeping the bound of a run that went on to time out or crash would flatter its solver.
func (j *joiner) joinSolver(name string) (joined table.Solver, complete bool) {
	n := j.joined.Len()
	joined = table.NewSolver(name, table.Blank(n))
	ran, begun := make([]bool, n), make([]bool, n)
	for _, p := range j.parts {
		at := table.IndexOf(p.SolverNames(), name)
		for i, row := range p.places {
			// A row never mixes CPU models.
			if at >= 0 && (!begun[row] || !j.mixesCPUs) {
				if from, old := &p.Solvers[at], joined.Statuses[row]; old == table.Missing || old == table.Cutoff && from.Statuses[i] != table.Cutoff && from.Statuses[i] != table.Missing {
					copyCell(&joined, row, from, i)
				}
				ran[row] = true
			}
			begun[row] = true
		}
	}
	return joined, !slices.Contains(ran, false)
}

func copyCell(s *table.Solver, row int, from *table.Solver, i int) {
	s.Values[row], s.Statuses[row], s.Unchecked = from.Values[i], from.Statuses[i], s.Unchecked || from.Unchecked
	if from.Statuses[i] == table.Cutoff {
		if s.Bounds == nil {
			s.Bounds = table.Blank(len(s.Values))
		}
		s.Bounds[row] = from.Bounds[i]
	}
	for _, counter := range from.Counters {
		c := slices.IndexFunc(s.Counters, func(own table.Column) bool { return own.Name == counter.Name })
		if c < 0 {
			c, s.Counters = len(s.Counters), append(s.Counters, table.Column{Name: counter.Name, Values: table.Blank(len(s.Values))})
		}
		s.Counters[c].Values[row] = counter.Values[i]
	}
}
