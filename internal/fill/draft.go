package fill

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
	"github.com/solverfarm/solverfarm/results"
	"github.com/solverfarm/solverfarm/results/table"
)

// A draft is the next sweep file. It has the settings and programs of one of the bundles, so that its results can be pooled.
type draft struct {
	path     string
	model    *table.Provenance
	bundles  []*table.Provenance
	settings map[string]any
}

func newDraft(path string, bundles []*table.Provenance, solvers []string) (*draft, error) {
	at := slices.IndexFunc(bundles, func(bundle *table.Provenance) bool {
		return !slices.ContainsFunc(solvers, func(name string) bool { return bundle.Solver(name) == nil })
	})
	if at < 0 {
		return nil, usage.Errorf("no bundle's sweep has all of the solvers %s, so none can be the model of the next", strings.Join(solvers, ", "))
	}
	d := &draft{path: path, model: bundles[at], bundles: bundles, settings: maps.Clone(bundles[at].Sweep)}
	name := sweepName(path)
	for _, bundle := range bundles {
		if strings.EqualFold(bundle.Manifest.Sweep, name) {
			return nil, usage.Errorf("%s would be named %q like the sweep of %s, and running it would replace that bundle: choose another --out", path, name, bundle.Input)
		}
		d.adopt(bundle, "generators")
		d.adopt(bundle, "plugins")
	}
	delete(d.settings, "instances")
	d.settings["name"] = name
	if models := d.model.Manifest.CPUModels(); len(models) == 1 && !d.model.AllowsAnyCPU() {
		d.settings["cpu"] = models[0]
	}
	return d, cmp.Or(d.checkReplaceable(), d.checkTrusted())
}

func sweepName(path string) string {
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	name = strings.TrimLeft(regexp.MustCompile(`[^A-Za-z0-9._+-]+`).ReplaceAllString(name, "-"), "._+-")
	return cmp.Or(name[:min(len(name), 64)], "next")
}

// adopt adds the programs of one kind that only another bundle's sweep declares.
func (d *draft) adopt(bundle *table.Provenance, kind string) {
	if theirs, ok := bundle.Sweep[kind].(map[string]any); ok {
		all := maps.Clone(theirs)
		ours, _ := d.settings[kind].(map[string]any)
		maps.Copy(all, ours)
		d.settings[kind] = all
	}
}

// seal is a file's first line. It tells a file that fill wrote from one that somebody has written or edited.
func seal(body []byte) string {
	return fmt.Sprintf("# Written by solverfarm fill, which replaces it only while it is unedited (%.8x).\n", sha256.Sum256(body))
}

func (d *draft) checkReplaceable() error {
	info, err := os.Lstat(d.path)
	if errors.Is(err, fs.ErrNotExist) {
		_, err = os.Stat(filepath.Dir(d.path))
		return usage.Mark(err)
	}
	if err == nil && info.Mode().IsRegular() && info.Size() < 1<<20 {
		text, _ := os.ReadFile(d.path)
		if first, body, _ := bytes.Cut(text, []byte("\n")); string(first)+"\n" == seal(body) {
			return nil
		}
	}
	return usage.Errorf("%s exists, and is not as fill wrote it: move it, or choose another --out", d.path)
}

type instancesTable struct {
	Generator string         `toml:"generator"`
	Source    string         `toml:"source,omitempty"`
	Params    map[string]any `toml:"params,inline"` // int64 or float64, so that whole numbers have no point
}

func (f *family) table(values []float64) instancesTable {
	t := instancesTable{Generator: f.name, Params: map[string]any{}}
	if f.source != f.name {
		t.Source = f.source
	}
	for i, value := range values {
		switch defaulted := f.generator.GetParameters(); {
		case defaulted != nil && defaulted[i].Default != nil && *defaulted[i].Default == value:
		case value == math.Trunc(value):
			t.Params[f.names[i]] = int64(value)
		default:
			t.Params[f.names[i]] = value
		}
	}
	return t
}

// load writes the sweep beside its destination, where its programs are, and loads it. If accept agrees, it is put in place.
func (d *draft) load(ctx context.Context, tables []instancesTable, planner plugins.Planner, accept func(*jobs.Loaded) (keep bool, err error)) error {
	var body bytes.Buffer
	encoder := toml.NewEncoder(&body)
	err := encoder.Encode(d.settings)
	body.WriteString("\n")
	if err := errors.Join(err, encoder.Encode(map[string][]instancesTable{"instances": tables})); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(filepath.Dir(d.path), ".solverfarm-partial-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return usage.Errorf("%s cannot be written: %w", d.path, errors.Unwrap(err))
	}
	defer os.Remove(file.Name())
	_, err = io.WriteString(file, seal(body.Bytes())+body.String())
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	loaded, err := jobs.Load(ctx, file.Name(), planner)
	if usage.Is(err) { // The user never sees the file whose lines it names.
		cause := regexp.MustCompile(`^`+regexp.QuoteMeta(file.Name())+`[:\d]* `).ReplaceAllString(err.Error(), "")
		return usage.Errorf("the sweep of %s does not load as %s: %s%s", d.model.Input, d.path, cause, d.whereProgramsAre())
	} else if err != nil {
		return err
	}
	if keep, err := accept(loaded); err != nil || !keep {
		return err
	}
	return os.Rename(file.Name(), d.path)
}

func (d *draft) whereProgramsAre() string {
	if slices.ContainsFunc([]string{"commands", "plugins", "generators", "extractors"}, func(kind string) bool { return d.settings[kind] != nil }) {
		return ". A bundle does not hold its sweep's programs, so --out must be in the folder of the original sweep file"
	}
	return ""
}

// loadExamples loads a sweep with one instance of each family, which tells the families their generators.
func (d *draft) loadExamples(ctx context.Context, families []*family, planner plugins.Planner) (sweep *farmpb.Sweep, err error) {
	if len(families) == 0 {
		return nil, usage.Errorf("the bundles have no instance from a generator with parameters, so there is nothing to search: add some to the sweep")
	}
	var tables []instancesTable
	for _, f := range families {
		tables = append(tables, f.table(f.known[0].values))
	}
	err = d.load(ctx, tables, planner, func(loaded *jobs.Loaded) (bool, error) {
		sweep = loaded.Sweep
		return false, d.checkUnchanged(sweep)
	})
	if err != nil {
		return nil, err
	}
	for _, f := range families {
		f.generator = sweep.Generators[sweep.GeneratorIndex(f.name)]
		if !slices.EqualFunc(f.names, f.generator.Parameters, func(name string, p *pluginpb.Parameter) bool { return name == p.Name }) {
			return nil, d.changed("the parameters of " + f.name)
		}
	}
	return sweep, nil
}

// checkUnchanged refuses code whose results could not be pooled with the bundles'.
func (d *draft) checkUnchanged(sweep *farmpb.Sweep) error {
	manifest := d.model.Manifest
	if sweep.Features.GetVersion() != manifest.FeatureVersion {
		return d.changed("the feature set " + manifest.FeatureSet)
	}
	for _, column := range sweep.Columns {
		if was := d.model.Solver(column.Name); was != nil && was.Version != column.Version {
			return d.changed("the solver " + column.Name)
		}
	}
	// A command whose script is missing still loads, but has another version.
	for i, generator := range sweep.Generators {
		now := results.GeneratorVersion{Name: generator.Name, Version: generator.Version}
		made := func(bundle *table.Provenance) bool { return slices.Contains(bundle.Manifest.Generators, now) }
		if sweep.Providers[sweep.GeneratorProviders[i]].Kind != nil && !slices.ContainsFunc(d.bundles, made) {
			return d.changed("the generator " + generator.Name)
		}
	}
	return nil
}

func (d *draft) changed(what string) error {
	return usage.Errorf("since %s was measured, there has been a change to %s, so new results could not be pooled with it: run its sweep again first%s",
		d.model.Input, what, d.whereProgramsAre())
}

// write puts the sweep in place, once loading it has given just the chosen instances. It sorts them as the file does.
func (d *draft) write(ctx context.Context, chosen []*candidate, planner plugins.Planner) error {
	slices.SortFunc(chosen, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(a.Generator, b.Generator), slices.Compare(a.Values, b.Values))
	})
	var tables []instancesTable
	for _, c := range chosen {
		tables = append(tables, c.family.table(c.Values))
	}
	return d.load(ctx, tables, planner, func(loaded *jobs.Loaded) (bool, error) {
		for job, c := range chosen {
			if job >= loaded.Plan.Jobs() || loaded.Plan.Key(job) != jobs.Key(c.Key) {
				return false, fmt.Errorf("the sweep would not make %s as it was found: has its generator just changed?", loaded.Sweep.InstanceName(c.Instance))
			}
		}
		return true, d.checkReplaceable()
	})
}
