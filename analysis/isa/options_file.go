package isa

import (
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

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/userfile"
)

// ReadOptions reads the MATLAB toolkit's options.json. Keys match in any letter case, and absent ones keep the defaults.
func ReadOptions(path string) (Options, error) {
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
	for group, raw := range groups {
		var members map[string]json.RawMessage
		if json.Unmarshal(raw, &members) != nil {
			file.add(group, raw)
		}
		for key, value := range members {
			file.add(group+"."+key, value)
		}
	}
	options := file.options(filepath.Dir(path))
	if file.err != nil {
		return Options{}, usage.Errorf("%s: %w", path, file.err)
	}
	var idle []string
	for _, key := range slices.Sorted(maps.Keys(file.unread)) {
		idle = append(idle, file.unread[key].name)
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
	unread map[string]option
	err    error
}

func (f *optionsFile) add(name string, value json.RawMessage) {
	if _, twice := f.unread[strings.ToLower(name)]; twice {
		f.err = fmt.Errorf("%s is given twice", name)
	}
	f.unread[strings.ToLower(name)] = option{name, value}
}

// take decodes an option into value if it is there, and reports whether it was.
func take[T any](f *optionsFile, key string, value *T, want string, valid func(T) bool) bool {
	given, ok := f.unread[key]
	delete(f.unread, key)
	if !ok || string(given.value) == "null" {
		return false
	}
	if json.Unmarshal(given.value, value) != nil || valid != nil && !valid(*value) {
		f.err = errors.Join(f.err, fmt.Errorf("%s must be %s, not %s", given.name, want, given.value))
		return false
	}
	return true
}

// flag also takes 0 and 1, as MATLAB does.
func (f *optionsFile) flag(key string, otherwise bool) bool {
	if text := string(f.unread[key].value); text == "0" || text == "1" {
		delete(f.unread, key)
		return text == "1"
	}
	take(f, key, &otherwise, "true or false", nil)
	return otherwise
}

func (f *optionsFile) share(key string, value *float64) {
	take(f, key, value, "a number from 0 to 1", func(x float64) bool { return 0 <= x && x <= 1 })
}

func (f *optionsFile) count(key string, value *int, least, most int) {
	take(f, key, value, fmt.Sprintf("a whole number from %d to %d", least, most), func(n int) bool { return least <= n && n <= most })
}

func (f *optionsFile) options(dir string) Options {
	o := DefaultOptions()
	if _, ok := f.unread["perf.maxperf"]; ok {
		o.Maximize = new(f.flag("perf.maxperf", false))
	}
	o.Goodness.Absolute = f.flag("perf.absperf", false)
	take(f, "perf.epsilon", &o.Goodness.Epsilon, "a number, and not negative unless perf.AbsPerf is true",
		func(x float64) bool { return x >= 0 || o.Goodness.Absolute })
	f.share("perf.betathreshold", &o.Goodness.EasyShare)
	o.Clip, o.Normalise = false, false
	if f.flag("auto.preproc", true) {
		o.Clip, o.Normalise = f.flag("bound.flag", true), f.flag("norm.flag", true)
	}
	f.selection(&o, dir)
	if o.Sift = f.flag("sifted.flag", o.Sift); o.Sift {
		f.share("sifted.rho", &o.MinCorrelation)
		f.count("sifted.k", &o.Clusters, 2, table.MaxFeatures)
		f.count("sifted.replicates", &o.Restarts, 1, 10_000)
	}
	o.Analytic = f.flag("pilot.analytic", o.Analytic)
	f.share("cloister.pval", &o.Significance)
	f.share("cloister.cthres", &o.StrongCorrelation)
	f.count("pythia.cvfolds", &o.Folds, 2, 20)
	o.Cubic, o.Weighted = f.flag("pythia.ispolykrnl", false), f.flag("pythia.useweights", false)
	positive := func(pairs [][2]float64) bool {
		return !slices.ContainsFunc(pairs, func(p [2]float64) bool { return !(min(p[0], p[1]) >= 1e-6 && max(p[0], p[1]) <= 1e6) })
	}
	if take(f, "pythia.params", &o.FixedSVM, "a pair of numbers from 1e-6 to 1e6 for each solver", positive) && !f.flag("pythia.uselibsvm", false) {
		for i, pair := range o.FixedSVM {
			o.FixedSVM[i][1] = math.Pow(pair[1], -2) // from MATLAB's kernel scale
		}
	}
	o.PredictedFootprints = f.flag("trace.usesim", o.PredictedFootprints)
	f.share("trace.pi", &o.MinPurity)
	o.WriteCSV, o.WriteFigures = f.flag("outputs.csv", true), f.flag("outputs.png", true)
	return o
}

// selection reads which columns and rows to keep. As in the toolkit, the first way to pick rows that is enabled wins.
func (f *optionsFile) selection(o *Options, dir string) {
	take(f, "selvars.feats", &o.Features, "a list of column names", nil)
	take(f, "selvars.algos", &o.Solvers, "a list of column names", nil)
	_, hasDensity := f.unread["selvars.densityflag"]
	switch {
	case f.flag("selvars.smallscaleflag", false):
		o.Thin, o.Share = false, 0.5
		f.share("selvars.smallscale", &o.Share)
	case f.flag("selvars.fileidxflag", false):
		var name string
		take(f, "selvars.fileidx", &name, "a file name", nil)
		if !filepath.IsAbs(name) {
			name = filepath.Join(dir, name)
		}
		rows, err := readRowNumbers(name)
		if o.Thin, o.Rows = false, rows; err != nil {
			f.err = errors.Join(f.err, fmt.Errorf("selvars.fileidx: %w", err))
		}
	case hasDensity && !f.flag("selvars.densityflag", false):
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
