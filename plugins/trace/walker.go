package trace

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// use is what a system call does with a path.
type use int

const (
	looking use = iota
	reading
	// updating opens a file for reading and writing, as a database does even if it only reads.
	updating
	writing
	// makingFolder fails if the name is taken.
	makingFolder
)

// mostLinks is the kernel's limit on symbolic links in one path.
const mostLinks = 40

// walker follows a path as the kernel is about to, and fills the mirror and the working folder just ahead of it.
type walker struct {
	mirror   Mirror
	declared bool
	// work is the program's working folder, if it has one.
	work             string
	ignored, outputs []string
	note             func(event)
	// reached has the real paths of the neighbours that the program has looked at, by name.
	// Java, for one, resolves its class path first, and then opens files by their real paths.
	reached map[string]string
	// folders holds those that have been passed, so that a program's thousands of files cost one look at each.
	folders map[string]bool
	// listed holds the folders of the mirror that have all their names.
	listed map[string]bool
	// filled holds the originals that the mirror was asked for, and offered the names linked into the working folder.
	filled, offered map[string]bool
}

func newWalker(mirror Mirror, note func(event)) *walker {
	return &walker{
		mirror: mirror, note: note, reached: map[string]string{},
		folders: map[string]bool{}, listed: map[string]bool{}, filled: map[string]bool{}, offered: map[string]bool{},
	}
}

// position is how far a walk has come.
type position struct {
	// at has no symbolic link in it, and rest is still to be followed from there.
	at   string
	rest []string
	// name is the whole path as another machine should look it up, where links may lead elsewhere.
	name string
	// neighbour is the name in the working folder that led into the mirror.
	neighbour string
}

func (p *position) ahead() string { return strings.Join(append([]string{p.at}, p.rest...), "/") }

func components(path string) []string {
	return slices.DeleteFunc(strings.Split(path, "/"), func(name string) bool { return name == "" || name == "." })
}

// original returns the file that a path in the mirror is a copy of.
func (w *walker) original(path string) (original string, inMirror bool) {
	if !Within(w.mirror.Root, path) {
		return "", false
	}
	return filepath.Join("/", path[len(w.mirror.Root):]), true
}

func (w *walker) walk(path string, how use) error {
	p := &position{at: "/", rest: components(path), name: path}
	for links := 0; len(p.rest) > 0 && links <= mostLinks; {
		name := p.rest[0]
		p.rest = p.rest[1:]
		parent := p.at
		p.at = filepath.Join(parent, name)
		if name == ".." {
			p.name = p.ahead()
			continue
		}
		if isKernels(p.at) {
			return nil
		}
		if w.folders[p.at] {
			continue
		}
		err := w.provide(p, how)
		if err != nil {
			return err
		}
		target, err := os.Readlink(p.at)
		if err == nil {
			links++
			w.followLink(p, parent, target)
			continue
		}
		info, err := os.Lstat(p.at)
		if err != nil || !info.IsDir() && len(p.rest) > 0 {
			w.noteMissing(p, how)
			return nil //nolint:nilerr // The program will get this error itself.
		}
		if info.IsDir() {
			w.noteCopy(p.at, File{Kind: Present})
			w.folders[p.at] = !Within(w.work, parent) || w.work == ""
		}
	}
	return w.arrive(p, how)
}

// provide makes the entry that the walk has come to, if it belongs to the mirror or the working folder.
func (w *walker) provide(p *position, how use) error {
	original, inMirror := w.original(p.at)
	if inMirror {
		w.filled[original] = true
		return w.mirror.fill(original, w.declared)
	}
	if filepath.Dir(p.at) != w.work {
		return nil
	}
	name := filepath.Base(p.at)
	target, _ := os.Readlink(p.at)
	switch {
	case how == makingFolder && len(p.rest) == 0 && target == w.neighbour(name):
		delete(w.offered, name)
		return os.Remove(p.at)
	case how == looking || how == reading:
		return w.offer(name)
	}
	return nil
}

func (w *walker) neighbour(name string) string {
	return filepath.Join(w.mirror.Root, w.mirror.Home, name)
}

// offer links a file of the mirror's home into the working folder.
func (w *walker) offer(name string) error {
	isOutput := slices.ContainsFunc(w.outputs, func(pattern string) bool {
		matches, _ := filepath.Match(strings.Split(filepath.Clean(pattern), "/")[0], name)
		return matches
	})
	original := filepath.Join(w.mirror.Home, name)
	_, taken := os.Lstat(filepath.Join(w.work, name))
	if isOutput || taken == nil || isCache(original) {
		return nil
	}
	_, err := os.Lstat(original)
	if err != nil {
		w.note(event{File: &File{Path: original, Kind: Absent, Copied: true}})
		return nil //nolint:nilerr // There is nothing to offer.
	}
	w.offered[name] = true
	return ignoreExisting(os.Symlink(w.neighbour(name), filepath.Join(w.work, name)))
}

func (w *walker) followLink(p *position, parent, target string) {
	link := p.at
	if parent == w.work && target == w.neighbour(filepath.Base(link)) {
		p.neighbour = filepath.Base(link)
		if w.reached[p.neighbour] == "" {
			w.reached[p.neighbour], _ = filepath.EvalSymlinks(filepath.Join(w.mirror.Home, p.neighbour)) // A broken link reaches nothing.
		}
	}
	w.noteCopy(link, File{Kind: Link, Target: target})
	p.at, p.rest = parent, append(components(target), p.rest...)
	if filepath.IsAbs(target) {
		p.at = "/"
	}
	if w.isScratch(link) {
		p.name = p.ahead()
	}
}

func (w *walker) isScratch(path string) bool {
	return Within(w.mirror.Root, path) || w.work != "" && Within(w.work, path) ||
		slices.ContainsFunc(w.ignored, func(folder string) bool { return Within(folder, path) })
}

// noteCopy reports an entry of the mirror, unless the program has made it itself.
func (w *walker) noteCopy(path string, file File) (noted bool) {
	original, inMirror := w.original(path)
	if !inMirror || isCache(original) {
		return false
	}
	_, err := os.Lstat(original)
	if err != nil {
		file = File{Kind: Absent}
	}
	file.Path, file.Copied = original, true
	w.note(event{File: &file})
	return err == nil
}

func (w *walker) noteMissing(p *position, how use) {
	original, inMirror := w.original(p.at)
	_, err := os.Lstat(original)
	switch {
	case inMirror && err != nil && how <= reading:
		w.noteCopy(p.at, File{Kind: Absent})
	case how <= reading:
		w.noteInPlace(p, event{File: &File{Kind: Absent}})
	default:
		w.noteInPlace(p, event{File: &File{Kind: Written}})
	}
}

func (w *walker) noteInPlace(p *position, e event) (noted bool) {
	e.File.Path = filepath.Clean(p.name)
	if w.isScratch(p.at) || w.isScratch(e.File.Path) || isMachines(e.File.Path) || isMachines(p.at) {
		return false
	}
	source, compiled := pythonSource(e.File.Path)
	switch {
	case compiled && e.File.Kind == Read:
		e.File.Path = source
	case isCache(e.File.Path):
		return false
	}
	w.note(e)
	return true
}

// arrive reports the file or folder at the end of a path.
func (w *walker) arrive(p *position, how use) error {
	info, err := os.Lstat(p.at)
	if err != nil {
		return nil //nolint:nilerr // It has just been removed.
	}
	if info.IsDir() {
		return w.arriveAtFolder(p, how)
	}
	if !info.Mode().IsRegular() {
		return nil
	}
	e := event{File: &File{Kind: kindOf(how)}}
	if how == updating {
		before := stampOf(info)
		e.Before = &before
	}
	_, inMirror := w.original(p.at)
	var noted bool
	switch {
	case !inMirror:
		noted = w.noteInPlace(p, e)
	// A copy that is only looked at must be there too, and Python only looks at a source that it has compiled before.
	case e.File.Kind == Read || how == looking && (p.neighbour == "" || filepath.Ext(p.at) == ".py"):
		e.File.Kind = Read
		noted = w.noteCopy(p.at, *e.File)
	}
	if noted && e.File.Kind == Read {
		w.noteNeighbours(p)
	}
	return nil
}

// noteNeighbours reports the names in the working folder through which a file that is read was found.
func (w *walker) noteNeighbours(p *position) {
	original, _ := w.original(p.at)
	for name, target := range w.reached {
		if name == p.neighbour || target != "" && Within(target, cmp.Or(original, p.at)) {
			w.note(event{Neighbour: name})
		}
	}
}

func kindOf(how use) Kind {
	switch how {
	case looking:
		return Present
	case reading, updating:
		return Read
	}
	return Written
}

func (w *walker) arriveAtFolder(p *position, how use) error {
	original, inMirror := w.original(p.at)
	switch {
	case how != reading:
		w.noteInPlace(p, event{File: &File{Kind: Present}})
	case w.listed[p.at]:
	case inMirror:
		w.listed[p.at] = true
		w.noteCopy(p.at, File{Kind: Listed})
		return w.mirror.list(original)
	case p.at == w.work:
		return w.offerCode()
	default:
		w.noteInPlace(p, event{File: &File{Kind: Listed}})
	}
	return nil
}

// offerCode shows what an interpreter looks for when it lists the working folder. Other files
// stay out, or a script's "cat *.out" would take in what earlier runs by hand have left.
func (w *walker) offerCode() error {
	w.note(event{File: &File{Path: w.mirror.Home, Kind: Listed, Copied: true}})
	entries, _ := os.ReadDir(w.mirror.Home) // A folder that cannot be listed offers nothing.
	for _, entry := range entries {
		if !entry.IsDir() && entry.Type() != fs.ModeSymlink && !IsCode(entry.Name()) {
			continue
		}
		err := w.offer(entry.Name())
		if err != nil {
			return err
		}
	}
	return nil
}
