package jobs

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/solverfarm/solverfarm/internal/lazy"
	"github.com/solverfarm/solverfarm/jobs/sweep"
	"github.com/solverfarm/solverfarm/plugins/trace"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// resolver turns one table of the sweep file into a program.
type resolver struct {
	*loader
	program *farmpb.Program
	outputs []string
}

// program resolves a command line against the sweep's folder. The version that it returns covers all that is known
// without running it: its arguments, its environment, and the content of the files that it names, wherever they are.
// outputs are the names of files that it writes, which are no part of it even if they lie beside the sweep.
func (l *loader) program(key string, table sweep.Program, outputs ...string) (*farmpb.Program, string, error) {
	if len(table.Run) == 0 || table.Run[0] == "" {
		return nil, "", l.errorf(key+".run", `%s needs a command line, such as run = ["./my-program", "{instance}"]`, key)
	}
	r := &resolver{loader: l, program: &farmpb.Program{Links: map[string]string{}}, outputs: outputs}
	var version digest
	for i, argument := range table.Run {
		resolve := r.argument
		if i == 0 {
			resolve = r.executable
		}
		resolved, identity, err := resolve(argument)
		if err != nil {
			return nil, "", l.wrap(key+".run", err)
		}
		r.program.Arguments = append(r.program.Arguments, resolved)
		version = version.text(identity)
	}
	files, err := r.listedFiles(table.Files)
	if err != nil {
		return nil, "", l.wrap(key+".files", err)
	}
	environment, err := r.environment(key, table)
	if err != nil {
		return nil, "", err
	}
	r.program.Version = version.text(string(files), string(environment)).version()
	return r.program, r.program.Version, nil
}

// argument is [resolver.argument] for a value that belongs to no command line, such as a plugin's setting.
func (l *loader) argument(text string) (resolved, identity string, err error) {
	r := &resolver{loader: l, program: &farmpb.Program{Links: map[string]string{}}}
	return r.argument(text)
}

func (r *resolver) listedFiles(patterns []string) (digest, error) {
	paths, err := r.glob(patterns)
	if err != nil {
		return nil, err
	}
	var version digest
	for _, path := range paths {
		info, err := os.Stat(path)
		if err == nil && info.Size() > trace.LargestCopy {
			return nil, fmt.Errorf("%s is above %s, the most that is copied with a program", path, humanize.IBytes(trace.LargestCopy))
		}
		hash, err := r.copy(path, true)
		if err != nil {
			return nil, err
		}
		name := r.relative(path)
		if filepath.IsLocal(name) {
			r.link(r.program, strings.Split(name, "/")[0])
		}
		version = version.text(filepath.Base(path), hash)
	}
	return version, nil
}

// link makes a file or folder beside the sweep appear in a program's working folder.
func (l *loader) link(program *farmpb.Program, name string) {
	if program.Links == nil {
		program.Links = map[string]string{}
	}
	program.Links[name] = inCopy(filepath.Join(l.dir, name))
}

// argument takes in the file that an argument names, such as a script, whole or after an =.
// Its identity has the file's hash in place of its path.
func (r *resolver) argument(text string) (resolved, identity string, err error) {
	value := strings.LastIndex(text, "=") + 1
	for _, start := range []int{0, value} {
		name := text[start:]
		if !r.namesFile(name) {
			continue
		}
		path := r.absolute(name)
		hash, err := r.take(path, false)
		if !strings.ContainsAny(name, "./") { // It may just as well be a word, so it stays one.
			r.link(r.program, name)
			return text, text + "\x00" + hash, err
		}
		return text[:start] + path, text[:start] + "\x00" + hash, err
	}
	list, err := r.pathList(text[value:])
	return text[:value] + list, text, err
}

var kernelPath = lazy.Regexp(`^/(proc|sys|dev)/`)

func (r *resolver) namesFile(name string) bool {
	_, notNumber := strconv.ParseFloat(name, 64)
	isOutput := slices.ContainsFunc(r.outputs, func(pattern string) bool {
		matches, _ := filepath.Match(filepath.Clean(pattern), filepath.Clean(name))
		return matches
	})
	info, err := os.Stat(r.absolute(name))
	return err == nil && info.Mode().IsRegular() && notNumber != nil && !isOutput && !kernelPath().MatchString(r.absolute(name))
}

// pathList resolves those parts of a list with colons, such as a class path, that lead out of the sweep's folder.
// The working folder has no way to them, as it has to other relative paths.
func (r *resolver) pathList(list string) (string, error) {
	parts := strings.Split(list, ":")
	for i, part := range parts {
		_, absent := os.Stat(r.absolute(strings.TrimSuffix(part, "*")))
		if absent != nil || !strings.HasPrefix(part, "../") {
			continue
		}
		_, err := r.copy(r.absolute(strings.TrimSuffix(part, "*")), false)
		if err != nil {
			return "", err
		}
		parts[i] = inCopy(r.absolute(part))
		if strings.HasSuffix(part, "/") {
			parts[i] += "/"
		}
	}
	return strings.Join(parts, ":"), nil
}

var shellName = lazy.Regexp(`^((ba|da)?sh|env)$`)

func (r *resolver) executable(name string) (resolved, identity string, err error) {
	onPath, path := !strings.Contains(name, "/"), r.absolute(name)
	_, absent := os.Stat(path)
	if onPath {
		path = name
	}
	path, err = exec.LookPath(path)
	switch {
	case err == nil:
		hash, err := r.take(path, onPath)
		if err == nil && !shellName().MatchString(filepath.Base(path)) { // Even grep must be the same everywhere if it is what is timed.
			r.sweep.Files[r.program.Files[len(r.program.Files)-1]].Runtime = false
		}
		return path, hash, err
	case onPath && absent == nil:
		return "", "", fmt.Errorf("%q is not on the PATH: write \"./%s\" for the file beside the sweep", name, name)
	case strings.Contains(name, " "):
		return "", "", fmt.Errorf(`there is no program %q: no shell is used, so give each argument its own quotes`, name)
	}
	return "", "", fmt.Errorf("cannot run %q: %w", name, errors.Unwrap(err))
}

// take makes a file part of the program, and returns its hash. It is copied unless it is installed.
func (r *resolver) take(path string, installed bool) (string, error) {
	mirror, err := r.mirror()
	if err != nil {
		return "", err
	}
	if installed || mirror.IsInstalled(path) {
		return r.include([]trace.File{{Path: path, Kind: trace.Read}})
	}
	return r.copy(path, false)
}

// copy takes a file with the folders and symbolic links that lead to it.
func (r *resolver) copy(path string, declared bool) (string, error) {
	mirror, err := r.mirror()
	if err != nil {
		return "", err
	}
	files, err := mirror.Add(path, declared)
	if err != nil {
		return "", fmt.Errorf("copying %s: %w", path, err)
	}
	return r.include(files)
}

// include returns the hash of the last of the files.
func (r *resolver) include(files []trace.File) (hash string, err error) {
	for _, found := range files {
		file, err := r.inventory.describe(found)
		if err != nil {
			return "", err
		}
		if file == nil {
			continue
		}
		position, err := r.inventory.addFile(file)
		if err != nil {
			return "", err
		}
		r.program.Files = append(r.program.Files, position)
		hash = file.Hash
	}
	return hash, nil
}
