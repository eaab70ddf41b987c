// Package artifact writes a sweep with its programs and instances to a folder, from which it runs on another machine.
package artifact

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/internal/files"
	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/jobs/sweep"
	"github.com/solverfarm/solverfarm/plugins/trace"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// Download copies a blob from the ledger.
type Download func(ctx context.Context, hash string, to io.Writer) error

// Contents says what an artifact holds, and what it needs.
type Contents struct {
	// Sweep is the sweep file, relative to the artifact's folder.
	Sweep string
	// Rewritten lists the files in which absolute paths were made relative.
	Rewritten []string
	// Needed lists the installed files that the other machine must have.
	Needed []string
	// Variables lists the names of the inherited variables.
	Variables []string
}

type writer struct {
	sweep    *farmpb.Sweep
	download Download
	// files are by their original paths. Inputs are among them, as files that are used in place.
	files map[string]*farmpb.File
	// programs holds the paths of those that are no inputs.
	programs map[string]bool
	// top is the innermost folder that holds them all, and becomes dir.
	top, dir string
	contents Contents
}

// Write fills an empty folder. Files keep their places relative to the sweep file.
// What the ledger has no copy of is read where it was, and must not have changed.
func Write(ctx context.Context, dir string, s *farmpb.Sweep, download Download) (Contents, error) {
	if s.Folder == "" {
		return Contents{}, errors.New("this revision is from an earlier solverfarm, which did not record all files of its programs: submit the sweep again")
	}
	w := &writer{sweep: s, download: download, dir: dir, top: s.Folder, files: map[string]*farmpb.File{}, programs: map[string]bool{}}
	w.addPrograms()
	err := w.addInputs(ctx)
	if err != nil {
		return Contents{}, err
	}
	for path, file := range w.files {
		for !file.Folder && !trace.Within(w.top, path) {
			w.top = filepath.Dir(w.top)
		}
	}
	for _, path := range w.paths() {
		err := w.writeFile(ctx, w.files[path])
		if err != nil {
			return Contents{}, fmt.Errorf("adding %s to the bundle: %w", path, err)
		}
	}
	err = w.writeSweep()
	if err != nil {
		return Contents{}, err
	}
	return w.contents, w.writeInstructions()
}

// addPrograms leaves out what belongs to the machine, and what an inherited variable leads to, such as a licence.
func (w *writer) addPrograms() {
	mirror, secrets := trace.Mirror{Home: w.sweep.Folder}, w.sweep.Secrets()
	for _, file := range w.sweep.Files {
		name := w.sweep.FileName(file.Path)
		isOutside := !trace.Within(w.sweep.Folder, file.Path)
		isMachines := isOutside && (mirror.IsInstalled(file.Path) || trace.Within("/etc", file.Path))
		switch {
		case secrets.InText(name) != name || w.isInherited(file.Path):
		case isMachines && file.Installed:
			w.contents.Needed = append(w.contents.Needed, file.Path)
		case isMachines && file.Hash == "":
		case file.Link != "" && filepath.IsAbs(file.Link) && !isOutside: // It stands for an installation, whose files are listed too.
		case w.files[file.Path] == nil || file.HasBlob():
			w.files[file.Path], w.programs[file.Path] = file, true
		}
	}
	slices.Sort(w.contents.Needed)
	for name := range w.sweep.Inherited {
		w.contents.Variables = append(w.contents.Variables, name)
	}
	slices.Sort(w.contents.Variables)
}

func (w *writer) isInherited(path string) bool {
	for _, value := range w.sweep.Inherited {
		if string(value) == path {
			return true
		}
	}
	return false
}

// addInputs adds the instances, their companions, the answers and the user's presets.
func (w *writer) addInputs(ctx context.Context) error {
	var blob bytes.Buffer
	err := w.download(ctx, w.sweep.PlanHash, &blob)
	if err != nil {
		return err
	}
	plan, err := jobs.DecodePlan(w.sweep, blob.Bytes())
	if err != nil {
		return err
	}
	add := func(path string, hash []byte) {
		w.files[path] = &farmpb.File{Path: path, Hash: hex.EncodeToString(hash), Installed: true}
	}
	for file := range plan.Files() {
		add(file.Path, file.Hash)
		for _, companion := range file.Companions {
			add(companion.Path, companion.Hash)
		}
	}
	spec, err := w.parse(w.sweep.Source)
	if err != nil {
		return err
	}
	names := []string{spec.Answers}
	for _, command := range spec.Commands {
		names = append(names, command.Preset)
	}
	for _, name := range names {
		if name != "" && !slices.Contains(sweep.PresetNames(), strings.ToLower(name)) {
			add(w.absolute(name), nil)
		}
	}
	return nil
}

func (w *writer) parse(source []byte) (*sweep.Spec, error) {
	return sweep.Parse(filepath.Join(w.sweep.Folder, w.sweep.Name+".toml"), source)
}

func (w *writer) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(w.sweep.Folder, path)
}

// paths lists links last, so that nothing is written through one.
func (w *writer) paths() []string {
	var paths, links []string
	for path, file := range w.files {
		if file.Link != "" {
			links = append(links, path)
		} else if trace.Within(w.top, path) {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	slices.Sort(links)
	return append(paths, links...)
}

// name returns a file's place in the artifact.
func (w *writer) name(path string) string {
	name, _ := filepath.Rel(w.top, path) // Both are absolute.
	return name
}

func (w *writer) writeFile(ctx context.Context, file *farmpb.File) error {
	path := filepath.Join(w.dir, w.name(file.Path))
	err := os.MkdirAll(filepath.Dir(path), 0o777)
	switch {
	case err != nil:
		return err
	case file.Folder:
		return os.MkdirAll(path, 0o777)
	case file.Link != "":
		return w.writeLink(file, path)
	}
	mode := os.FileMode(0o666)
	if w.programs[file.Path] {
		mode = 0o777
	}
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	err = errors.Join(w.copyContent(ctx, file, out), out.Close())
	if err != nil || !w.programs[file.Path] {
		return err
	}
	return w.relocateScript(path)
}

func (w *writer) writeLink(file *farmpb.File, path string) error {
	target := file.Link
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(file.Path), target)
	}
	if trace.Within(w.top, target) && w.holds(target) {
		target, _ = filepath.Rel(filepath.Dir(file.Path), target) // Both are absolute.
	}
	err := os.Symlink(target, path)
	if errors.Is(err, os.ErrExist) { // Files were reached through it in place, so it has become their folder.
		return nil
	}
	return err
}

func (w *writer) copyContent(ctx context.Context, file *farmpb.File, to io.Writer) error {
	hash := sha256.New()
	to = io.MultiWriter(to, hash)
	var err error
	if file.HasBlob() {
		err = w.download(ctx, file.Hash, to)
	} else {
		_, err = files.CopyTo(to, file.Path)
	}
	if err == nil && file.Hash != "" && hex.EncodeToString(hash.Sum(nil)) != file.Hash {
		return errors.New("it has changed since the sweep was submitted")
	}
	return errors.Join(err, ctx.Err())
}

// instructionsFile has a name that no project uses for a file of its own.
const instructionsFile = "RUN-AGAIN.txt"

func (w *writer) writeInstructions() error {
	var text strings.Builder
	fmt.Fprintf(&text, "To measure the sweep again, run this in a copy of this folder:\n\n    solverfarm run %q\n", w.contents.Sweep)
	list := func(heading string, items []string) {
		if len(items) > 0 {
			fmt.Fprintf(&text, "\n%s\n\n    %s\n", heading, strings.Join(items, "\n    "))
		}
	}
	list("Set these variables first. Their values, and the files that they lead to, are left out:", w.contents.Variables)
	list("These files differ from the originals, in that absolute paths have been made relative or LD_LIBRARY_PATH has been set:", w.contents.Rewritten)
	list("These files were installed on the machine that submitted the sweep. manifest.json has their hashes:", w.contents.Needed)
	return os.WriteFile(filepath.Join(w.dir, instructionsFile), []byte(text.String()), 0o666)
}
