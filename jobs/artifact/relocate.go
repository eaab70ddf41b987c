package artifact

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/internal/lazy"
	"github.com/solverfarm/solverfarm/jobs/sweep"
	"github.com/solverfarm/solverfarm/plugins/trace"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// largestScript keeps an archive with a #! line as it is.
const largestScript = 1 << 20

// holds reports whether the artifact has a file or folder that stood at path.
func (w *writer) holds(path string) bool {
	if trace.Within(w.sweep.Folder, path) || w.files[path] != nil && !w.files[path].Folder {
		return true
	}
	if (trace.Mirror{Home: w.sweep.Folder}).IsInstalled(path) || trace.Within(path, w.top) {
		return false
	}
	for held, file := range w.files {
		if !file.Folder && trace.Within(path, held) {
			return true
		}
	}
	return false
}

// relative spells a path so that a run finds it from its working folder.
func (w *writer) relative(path string) string {
	name, _ := filepath.Rel(w.sweep.Folder, path) // Both are absolute.
	if filepath.IsLocal(name) && name != "." {
		return "./" + name
	}
	return name
}

// relocate makes the absolute paths in a text relative, where they lead to what the artifact holds.
func (w *writer) relocate(text []byte) []byte {
	// The sweep's folder is matched as it is, since it may have spaces in its name.
	absolutePath := regexp.MustCompile(`(^|[\s"'=:(!,\[])((?:` + regexp.QuoteMeta(w.sweep.Folder) + `/|/)[^\s"':;,|&<>()\[\]*?{$\\]*)([*?{$\[]?)`)
	return absolutePath.ReplaceAllFunc(text, func(match []byte) []byte {
		groups := absolutePath.FindSubmatch(match)
		before, path, rest := string(groups[1]), string(groups[2]), string(groups[3])
		if rest != "" || strings.HasSuffix(path, "/") { // Only the folders before a pattern or a placeholder are known.
			last := strings.LastIndex(path, "/")
			path, rest = path[:last], path[last:]+rest
		}
		if path == "" || !w.holds(filepath.Clean(path)) {
			return match
		}
		return []byte(before + w.relative(filepath.Clean(path)) + rest)
	})
}

func (w *writer) relocateScript(path string) error {
	info, err := os.Stat(path)
	if err != nil || info.Size() > largestScript || len(trace.Shebang(path)) == 0 && !slices.Contains([]string{".sh", ".pth"}, filepath.Ext(path)) {
		return err
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	relocated := w.relocate(text)
	if bytes.Equal(relocated, text) {
		return nil
	}
	name, _ := filepath.Rel(w.dir, path) // The one lies within the other.
	w.contents.Rewritten = append(w.contents.Rewritten, name)
	return os.WriteFile(path, relocated, 0o777)
}

func (w *writer) writeSweep() error {
	source := w.relocate(w.sweep.Source)
	spec, err := w.parse(source)
	if err != nil {
		return err
	}
	changed := w.addLibraryPaths(spec)
	if changed {
		source = spec.Marshal()
	}
	w.contents.Sweep = w.name(spec.Path)
	if !bytes.Equal(source, w.sweep.Source) {
		w.contents.Rewritten = append(w.contents.Rewritten, w.contents.Sweep)
	}
	path := filepath.Join(w.dir, w.contents.Sweep)
	err = os.MkdirAll(filepath.Dir(path), 0o777)
	if err != nil {
		return err
	}
	return os.WriteFile(path, source, 0o666)
}

// addLibraryPaths leads programs to the libraries that they found by absolute paths, which a binary keeps.
func (w *writer) addLibraryPaths(spec *sweep.Spec) (added bool) {
	for _, t := range w.sweep.Traces {
		folders := w.libraryFolders(t)
		if len(folders) == 0 {
			continue
		}
		added = true
		kind, name, _ := strings.Cut(t.Owner, " ")
		switch kind {
		case "solver":
			w.addSolversLibraries(spec, name, folders)
		case "generator":
			spec.Generators[name] = withLibraries(spec.Generators[name], folders)
		case "extractor":
			spec.Extractors[name] = withLibraries(spec.Extractors[name], folders)
		case "plugin":
			spec.Plugins[name] = withLibraries(spec.Plugins[name], folders)
		case farmpb.ValidatorOwner:
			*spec.Validator = withLibraries(*spec.Validator, folders)
		}
	}
	return added
}

func (w *writer) addSolversLibraries(spec *sweep.Spec, column string, folders []string) {
	at := slices.IndexFunc(w.sweep.Columns, func(c *farmpb.Column) bool { return c.Name == column })
	solver := w.sweep.Columns[at].Solver
	command, isCommand := spec.Commands[solver]
	if isCommand {
		command.Env = withLibraries(command.Program(), folders).Env
		spec.Commands[solver] = command
		return
	}
	program := w.sweep.Providers[w.sweep.Columns[at].Provider].GetPlugin()
	if program == nil {
		program = w.sweep.CommandOf(w.sweep.Columns[at]).GetProgram()
	}
	for name, plugin := range spec.Plugins {
		if filepath.Base(plugin.Run[0]) == filepath.Base(program.Arguments[0]) {
			spec.Plugins[name] = withLibraries(plugin, folders)
		}
	}
}

var libraryName = lazy.Regexp(`^lib.*\.so(\.[\d.]+)?$`)

func (w *writer) libraryFolders(t *farmpb.Trace) []string {
	var folders []string
	for _, file := range w.sweep.FilesOf(t) {
		if file.Installed && w.programs[file.Path] && libraryName().MatchString(filepath.Base(file.Path)) {
			folders = append(folders, w.relative(filepath.Dir(file.Path)))
		}
	}
	return folders
}

func withLibraries(program sweep.Program, folders []string) sweep.Program {
	const variable = "LD_LIBRARY_PATH"
	if program.Env == nil {
		program.Env = map[string]string{}
	}
	list := filepath.SplitList(program.Env[variable])
	for _, folder := range folders {
		if !slices.Contains(list, folder) {
			list = append(list, folder)
		}
	}
	program.Env[variable] = strings.Join(list, ":")
	return program
}
