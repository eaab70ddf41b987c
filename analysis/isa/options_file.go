package isa

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/userfile"
)

// ReadOptions changes the given options by the options.json of any release of the MATLAB or Python toolkit.
// It refuses a key that it does not know, since a result that ignored it could be wrong.
func ReadOptions(path string, o Options) (Options, error) {
	data, err := readText(path)
	if err != nil {
		return Options{}, err
	}
	var groups map[string]json.RawMessage
	if err := json.Unmarshal(data, &groups); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return Options{}, usage.Errorf("%s:%d: %w", path, 1+strings.Count(string(data[:syntax.Offset]), "\n"), err)
		}
		return Options{}, usage.Errorf(`%s: want an object such as {"perf": {"epsilon": 0.05}}`, path)
	}
	file := optionsFile{unread: map[string]option{}}
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		raw := groups[group]
		var members map[string]json.RawMessage
		err := json.Unmarshal(raw, &members)
		if err != nil {
			file.add(group, raw)
		}
		for _, key := range slices.Sorted(maps.Keys(members)) {
			file.add(group+"."+key, members[key])
		}
	}
	options := file.apply(o, filepath.Dir(path))
	if file.err != nil {
		return Options{}, usage.Errorf("%s: %w", path, file.err)
	}
	var idle []string
	for _, key := range slices.Sorted(maps.Keys(file.unread)) {
		name := file.unread[key].name
		if !isIdle(key) {
			return Options{}, usage.Errorf("%s: the option %q is unknown and might change the result: did you mean %s? If not, remove it",
				path, name, nearestKey(key, file.asked))
		}
		idle = append(idle, name)
	}
	if idle != nil {
		options.Notes = []string{"These options have no effect here: " + strings.Join(idle, ", ") + "."}
	}
	return options, nil
}

func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, usage.Mark(err)
	}
	defer file.Close()
	data, err := io.ReadAll(userfile.Text(file))
	if err != nil {
		return nil, usage.Errorf("%s: %w", path, err)
	}
	return data, nil
}

type option struct {
	name  string
	value json.RawMessage
}

// An optionsFile forgets each option as it is read, so what remains had no effect.
type optionsFile struct {
	unread map[string]option // by key
	asked  []string          // every key that was looked for
	err    error
}

func (f *optionsFile) add(name string, value json.RawMessage) {
	key := keyOf(name)
	if other, twice := f.unread[key]; twice && string(other.value) != string(value) {
		f.err = fmt.Errorf("%s and %s give one option twice, with different values", other.name, name)
	}
	if string(value) != "null" {
		f.unread[key] = option{name, value}
	}
}

// has reports whether any of the options is there, and has not been read.
func (f *optionsFile) has(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return f.unread[key].value != nil })
}

func nearestKey(key string, known []string) string {
	return slices.MinFunc(known, func(a, b string) int {
		return cmp.Compare(levenshtein.ComputeDistance(key, a), levenshtein.ComputeDistance(key, b))
	})
}

// take decodes an option into value if it is there. valid may be nil.
func take[T any](f *optionsFile, key string, value *T, want string, valid func(T) bool) {
	given, ok := f.unread[key]
	f.asked = append(f.asked, key)
	if !ok {
		return
	}
	delete(f.unread, key)
	var decoded T
	err := json.Unmarshal(given.value, &decoded)
	if err != nil || valid != nil && !valid(decoded) {
		f.err = errors.Join(f.err, fmt.Errorf("%s must be %s, not %s", given.name, want, given.value))
		return
	}
	*value = decoded
}

// flag also takes 0 and 1, as MATLAB does.
func (f *optionsFile) flag(key string, otherwise bool) bool {
	if number, err := strconv.ParseFloat(string(f.unread[key].value), 64); err == nil && (number == 0 || number == 1) {
		delete(f.unread, key)
		return number == 1
	}
	take(f, key, &otherwise, "true or false", nil)
	return otherwise
}

func (f *optionsFile) share(key string, value *float64) {
	take(f, key, value, "a number from 0 to 1", func(x float64) bool { return 0 <= x && x <= 1 })
}

func (f *optionsFile) positive(key string, value *float64) {
	take(f, key, value, "a number above 0 and up to 1e6", func(x float64) bool { return 0 < x && x <= 1e6 })
}

// count also takes 5.0, which is how some programs write a whole number.
func (f *optionsFile) count(key string, value *int, least, most int) {
	number := float64(*value)
	take(f, key, &number, fmt.Sprintf("a whole number from %d to %d", least, most), func(x float64) bool {
		return x == math.Trunc(x) && float64(least) <= x && x <= float64(most)
	})
	*value = int(number)
}

// takeWord reads one of the known words, in any letter case.
func takeWord[W ~string](f *optionsFile, key string, value *W, known []W) {
	lower := func(word W) W { return W(strings.ToLower(string(word))) }
	take(f, key, value, fmt.Sprintf("one of %q", known), func(word W) bool { return slices.Contains(known, lower(word)) })
	*value = lower(*value)
}

func (f *optionsFile) apply(o Options, dir string) Options {
	if f.has("general.seed") {
		var seed int
		f.count("general.seed", &seed, 0, math.MaxInt32)
		o.Seed = uint64(seed)
	}
	f.goodness(&o)
	f.preprocessing(&o)
	f.selection(&o, dir)
	f.sifting(&o)
	f.projection(&o)
	f.share("cloister.pval", &o.Significance)
	f.share("cloister.cthres", &o.StrongCorrelation)
	f.classifiers(&o)
	f.footprints(&o)
	o.WriteCSV = f.flag("outputs.csv", true)
	o.WriteFigures = f.flag("outputs.png", true)
	return o
}

func (f *optionsFile) goodness(o *Options) {
	given := f.has("perf.maxperf")
	maximize := f.flag("perf.maxperf", false)
	if given {
		o.Maximize = &maximize
	}
	o.Goodness.Absolute = f.flag("perf.absperf", false)
	take(f, "perf.epsilon", &o.Goodness.Epsilon, "a number, and not negative unless perf.AbsPerf is true",
		func(x float64) bool { return x >= 0 || o.Goodness.Absolute })
	f.share("perf.betathreshold", &o.Goodness.EasyShare)
}

func (f *optionsFile) preprocessing(o *Options) {
	f.share("prelim.nanthreshold", &o.SparseShare)
	o.Clip, o.Normalise = false, false
	wanted := f.flag("auto.preproc", true)
	if wanted {
		o.Clip = f.flag("bound.flag", true)
		o.Normalise = f.flag("norm.flag", true)
	}
	if o.Clip {
		f.positive("prelim.iqrmultiplier", &o.ClipReach)
	}
}

func (f *optionsFile) sifting(o *Options) {
	wanted := f.flag("auto.featsel", true)
	o.Sift = f.flag("sifted.flag", o.Sift) && wanted
	if !o.Sift {
		return
	}
	f.share("sifted.rho", &o.MinCorrelation)
	f.share("sifted.pval", &o.SiftSignificance)
	clustered := f.flag("clust.flag", true)
	if !clustered {
		o.Clusters = table.MaxFeatures
		return
	}
	f.count("sifted.k", &o.Clusters, 2, table.MaxFeatures)
	f.count("sifted.replicates", &o.Restarts, 1, 10_000)
}

// projection takes a file that sets up PILOT to want PILOT.
func (f *optionsFile) projection(o *Options) {
	const standard = "standard" // the toolkit's word for Pilot
	if f.has("pilot.analytic", "pilot.ntries", "pilot.alpha") {
		o.Method = Pilot
	}
	takeWord(f, "pilot.method", &o.Method, append(Methods(), standard))
	if o.Method == standard {
		o.Method = Pilot
	}
	o.Analytic = f.flag("pilot.analytic", o.Analytic)
	f.positive("pilot.alpha", &o.ResultWeight)
	f.count("pilot.dims", &o.Dims, 2, 3)
	take(f, "pilot.viewgroups", &o.ViewGroups, "a list of lists of solvers' numbers, from 1", func(groups [][]int) bool {
		return !slices.ContainsFunc(groups, func(group []int) bool { return len(group) == 0 || slices.Min(group) < 1 })
	})
}

// classifiers takes a file that sets up an SVM, and names no other classifier, to want the SVM.
func (f *optionsFile) classifiers(o *Options) {
	if f.has("pythia.ispolykrnl", "pythia.useweights", "pythia.uselibsvm", "pythia.params", "pythia.cvgrid") {
		o.Classifier = SVM
	}
	useKNN := f.flag("pythia.useknn", false)
	if useKNN {
		o.Classifier = KNN
	}
	takeWord(f, "pythia.classifier", &o.Classifier, Kinds())
	f.count("pythia.cvfolds", &o.Folds, 2, 20)
	o.Cubic = f.flag("pythia.ispolykrnl", false)
	o.Weighted = f.flag("pythia.useweights", false)
	take(f, "pythia.params", &o.FixedSVM, "a pair of numbers from 1e-6 to 1e6 for each solver", func(pairs [][2]float64) bool {
		return !slices.ContainsFunc(pairs, func(p [2]float64) bool { return !(min(p[0], p[1]) >= 1e-6 && max(p[0], p[1]) <= 1e6) })
	})
	holdsGamma := f.flag("pythia.uselibsvm", false)
	if !holdsGamma {
		for i, pair := range o.FixedSVM {
			o.FixedSVM[i][1] = math.Pow(pair[1], -2) // γ, from MATLAB's kernel scale
		}
	}
}

// footprints takes a file with trace.usesim, which TRACE3 lacks, to want the earlier method.
func (f *optionsFile) footprints(o *Options) {
	if f.has("trace.usesim") && o.Dims == 2 {
		o.Tracer, o.MinPurity = LegacyTrace, paperPurity
	}
	takeWord(f, "trace.method", &o.Tracer, Tracers())
	f.share("trace.pi", &o.MinPurity)
	if o.Tracer == LegacyTrace {
		o.PredictedFootprints = f.flag("trace.usesim", o.PredictedFootprints)
		return
	}
	f.count("trace.mininstances", &o.MinInstances, 1, table.MaxRows)
	f.share("trace.minareafrac", &o.MinAreaShare)
}

// selection reads which columns and rows to keep. As in the toolkit, the first way to pick rows that is enabled wins.
func (f *optionsFile) selection(o *Options, dir string) {
	take(f, "selvars.feats", &o.Features, "a list of column names", nil)
	take(f, "selvars.algos", &o.Solvers, "a list of column names", nil)
	sampled := f.flag("selvars.smallscaleflag", false)
	listed := f.flag("selvars.fileidxflag", false)
	thinned := f.flag("selvars.densityflag", true)
	switch {
	case sampled:
		o.Thin, o.Share = false, 0.5
		f.share("selvars.smallscale", &o.Share)
	case listed:
		var name string
		take(f, "selvars.fileidx", &name, "a file name", nil)
		if !filepath.IsAbs(name) {
			name = filepath.Join(dir, name)
		}
		rows, err := readRowNumbers(name)
		o.Thin, o.Rows = false, rows
		if err != nil {
			f.err = errors.Join(f.err, fmt.Errorf("selvars.fileidx: %w", err))
		}
	case !thinned:
		o.Thin = false
	default:
		take(f, "selvars.mindistance", &o.Theta, "a number, 0 or more", func(x *float64) bool { return *x >= 0 })
		// The toolkit's own samples spell "Ftr&&Good".
		tidy := func(r Redundancy) Redundancy { return Redundancy(strings.ReplaceAll(string(r), "&&", "&")) }
		known := []Redundancy{Close, SamePerformance, SameLabels, SameBoth}
		take(f, "selvars.type", &o.Redundancy, fmt.Sprintf("one of %q", known), func(r Redundancy) bool { return slices.Contains(known, tidy(r)) })
		o.Redundancy = tidy(o.Redundancy)
	}
}

// readRowNumbers reads one row number, from 1, per line, below an optional header.
func readRowNumbers(path string) ([]int, error) {
	data, err := readText(path)
	if err != nil {
		return nil, err
	}
	rows := []int{}
	for i, line := range strings.Split(string(data), "\n") {
		line = strings.TrimSpace(line)
		switch number, err := strconv.Atoi(line); {
		case err == nil && number >= 1:
			rows = append(rows, number-1)
		case line != "" && (i > 0 || err == nil):
			return nil, fmt.Errorf("%s:%d: %q is not a row number from 1", path, i+1, line)
		}
	}
	return rows, nil
}
