// Package sequel writes a sweep that follows on from bundles, such that its results can be analysed with theirs.
package sequel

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
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/jobs/sweep"
	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/results/bundle"
)

// A Draft is the next sweep file. It has the settings and programs of one of the bundles, so that its results can be pooled.
type Draft struct {
	command, path string
	model         *bundle.Provenance
	bundles       []*bundle.Provenance
	Settings      map[string]any // the file without its instances
}

// New drafts the file that a command writes to path, after the first bundle that has all of the solvers.
func New(command, path string, bundles []*bundle.Provenance, solvers []string) (*Draft, error) {
	at := slices.IndexFunc(bundles, func(bundle *bundle.Provenance) bool {
		return !slices.ContainsFunc(solvers, func(name string) bool { return bundle.Solver(name) == nil })
	})
	if at < 0 {
		return nil, usage.Errorf("no bundle's sweep has all of the solvers %s, so none can be the model of the next", strings.Join(solvers, ", "))
	}
	d := &Draft{command: command, path: path, model: bundles[at], bundles: bundles, Settings: maps.Clone(bundles[at].Sweep)}
	name := sweepName(path)
	for _, bundle := range bundles {
		if strings.EqualFold(bundle.Manifest.Sweep, name) {
			return nil, usage.Errorf("%s would be named %q like the sweep of %s, and running it would replace that bundle: choose another --out", path, name, bundle.Input)
		}
		d.adopt(bundle, "generators")
		d.adopt(bundle, "plugins")
	}
	delete(d.Settings, "instances")
	d.Settings["name"] = name
	if models := d.model.Manifest.CPUModels(); len(models) == 1 && !d.model.AllowsAnyCPU() {
		d.Settings["cpu"] = models[0]
	}
	return d, cmp.Or(d.checkReplaceable(), d.checkTrusted())
}

func sweepName(path string) string {
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	name = strings.TrimLeft(regexp.MustCompile(`[^A-Za-z0-9._+-]+`).ReplaceAllString(name, "-"), "._+-")
	return cmp.Or(name[:min(len(name), 64)], "next")
}

// adopt adds the programs of one kind that only another bundle's sweep declares.
func (d *Draft) adopt(bundle *bundle.Provenance, kind string) {
	if theirs, ok := bundle.Sweep[kind].(map[string]any); ok {
		all := maps.Clone(theirs)
		ours, _ := d.Settings[kind].(map[string]any)
		maps.Copy(all, ours)
		d.Settings[kind] = all
	}
}

// seal is a file's first line. It tells a file that the command wrote from one that somebody has written or edited.
func (d *Draft) seal(body []byte) string {
	return fmt.Sprintf("# Written by solverfarm %s, which replaces it only while it is unedited (%.8x).\n", d.command, sha256.Sum256(body))
}

func (d *Draft) checkReplaceable() error {
	info, err := os.Lstat(d.path)
	if errors.Is(err, fs.ErrNotExist) {
		_, err = os.Stat(filepath.Dir(d.path))
		return usage.Mark(err)
	}
	if err == nil && info.Mode().IsRegular() && info.Size() < 1<<20 {
		text, _ := os.ReadFile(d.path)
		if first, body, _ := bytes.Cut(text, []byte("\n")); string(first)+"\n" == d.seal(body) {
			return nil
		}
	}
	return usage.Errorf("%s exists, and is not as %s wrote it: move it, or choose another --out", d.path, d.command)
}

// Instances are one [[instances]] table.
type Instances struct {
	Generator   string         `toml:"generator,omitempty"`
	Repetitions int            `toml:"repetitions,omitempty"`
	Files       []string       `toml:"files,omitempty"`
	Source      string         `toml:"source,omitempty"`
	Params      map[string]any `toml:"params,inline,omitempty"` // int64 or float64, so that whole numbers have no point
}

// Load writes the sweep beside its destination, where its programs are, and loads it. If accept agrees, it is put in place.
func (d *Draft) Load(ctx context.Context, tables []Instances, planner plugins.Planner, accept func(*jobs.Loaded) (keep bool, err error)) error {
	var body bytes.Buffer
	encoder := toml.NewEncoder(&body)
	err := encoder.Encode(d.Settings)
	body.WriteString("\n")
	if err := errors.Join(err, encoder.Encode(map[string][]Instances{"instances": tables})); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(filepath.Dir(d.path), ".solverfarm-partial-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return usage.Errorf("%s cannot be written: %w", d.path, errors.Unwrap(err))
	}
	defer os.Remove(file.Name())
	_, err = io.WriteString(file, d.seal(body.Bytes())+body.String())
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	spec, err := sweep.Read(file.Name())
	if err != nil {
		return err
	}
	loaded, err := jobs.Load(ctx, spec, planner)
	if usage.Is(err) { // The user never sees the file whose lines it names.
		cause := regexp.MustCompile(`^`+regexp.QuoteMeta(file.Name())+`[:\d]* `).ReplaceAllString(err.Error(), "")
		return usage.Errorf("the sweep of %s does not load as %s: %s%s", d.model.Input, d.path, cause, d.whereFilesAre(tables))
	} else if err != nil {
		return err
	}
	if keep, err := accept(loaded); err != nil || !keep {
		return err
	}
	if err := d.checkReplaceable(); err != nil {
		return err
	}
	return os.Rename(file.Name(), d.path)
}

func (d *Draft) whereFilesAre(tables []Instances) string {
	if slices.ContainsFunc(tables, func(t Instances) bool { return t.Files != nil }) {
		return ". A bundle does not hold its instances' files, so --out must be the folder of the original sweep file"
	}
	return d.whereProgramsAre()
}

func (d *Draft) whereProgramsAre() string {
	if slices.ContainsFunc([]string{"commands", "plugins", "generators", "extractors"}, func(kind string) bool { return d.Settings[kind] != nil }) {
		return ". A bundle does not hold its sweep's programs, so --out must be in the folder of the original sweep file"
	}
	return ""
}

// CheckUnchanged refuses code whose results could not be pooled with the bundles'.
func (d *Draft) CheckUnchanged(sweep *farmpb.Sweep) error {
	manifest := d.model.Manifest
	if sweep.Features.GetVersion() != manifest.FeatureVersion {
		return d.Changed("the feature set " + manifest.FeatureSet)
	}
	for _, column := range sweep.Columns {
		if was := d.model.Solver(column.Name); was != nil && was.Version != column.Version {
			return d.Changed("the solver " + column.Name)
		}
	}
	// A command whose script is missing still loads, but has another version.
	for i, generator := range sweep.Generators {
		now := bundle.GeneratorVersion{Name: generator.Name, Version: generator.Version}
		made := func(bundle *bundle.Provenance) bool { return slices.Contains(bundle.Manifest.Generators, now) }
		if sweep.Providers[sweep.GeneratorProviders[i]].Kind != nil && !slices.ContainsFunc(d.bundles, made) {
			return d.Changed("the generator " + generator.Name)
		}
	}
	return nil
}

// Changed is the error for something that is no longer as it was measured.
func (d *Draft) Changed(what string) error {
	return usage.Errorf("since %s was measured, there has been a change to %s, so new results could not be pooled with it: run its sweep again first%s",
		d.model.Input, what, d.whereProgramsAre())
}

// KeepSolvers leaves out the other solvers, and their settings.
func (d *Draft) KeepSolvers(names []string) {
	d.Settings["solvers"] = names
	if all, ok := d.Settings["settings"].(map[string]any); ok {
		kept := maps.Clone(all)
		maps.DeleteFunc(kept, func(solver string, _ any) bool { return !slices.Contains(names, solver) })
		d.Settings["settings"] = kept
	}
}
