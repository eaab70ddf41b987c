package jobs

import (
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/solverfarm/solverfarm/jobs/sweep"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// Limits on what is copied into the ledger with a sweep.
const (
	maxCopiedFile  = 1 << 30
	maxCopiedFiles = 1000
)

// program resolves a command line against the sweep's folder, and returns its version: a hash of
// its arguments and of the content of its files, wherever they are.
func (l *loader) program(key string, table sweep.Program) (*farmpb.Program, string, error) {
	if len(table.Run) == 0 || table.Run[0] == "" {
		return nil, "", l.errorf(key+".run", `%s needs a command line, such as run = ["./my-program", "{instance}"]`, key)
	}
	program := &farmpb.Program{Links: map[string]string{}}
	var version digest
	for i, argument := range table.Run {
		resolve := l.argument
		if i == 0 {
			resolve = l.executable
		}
		resolved, identity, err := resolve(argument)
		if err != nil {
			return nil, "", l.wrap(key+".run", err)
		}
		program.Arguments, version = append(program.Arguments, resolved), version.text(identity)
	}
	paths, err := l.glob(table.Files)
	if err != nil {
		return nil, "", l.wrap(key+".files", err)
	}
	for _, path := range paths {
		file, err := l.declare(path, false)
		if err != nil {
			return nil, "", l.wrap(key+".files", err)
		}
		if name := l.relative(path); filepath.IsLocal(name) {
			program.Links[name] = path
		}
		version = version.text(filepath.Base(path), file.Hash)
	}
	return program, version.version(), nil
}

// argument declares the file that an argument names, such as a script, whole or after an =.
// Its identity has the file's hash in place of its path.
func (l *loader) argument(text string) (resolved, identity string, err error) {
	for _, start := range []int{0, strings.LastIndex(text, "=") + 1} {
		path := l.absolute(text[start:])
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || kernelPath.MatchString(path) {
			continue
		}
		file, err := l.declare(path, isInstalled(path))
		return text[:start] + path, text[:start] + "\x00" + file.GetHash(), err
	}
	return text, text, nil
}

var kernelPath = regexp.MustCompile(`^/(proc|sys|dev)/`)

func (l *loader) executable(name string) (resolved, identity string, err error) {
	onPath, path := !strings.Contains(name, "/"), l.absolute(name)
	_, absent := os.Stat(path)
	if onPath {
		path = name
	}
	path, err = exec.LookPath(path)
	switch {
	case err == nil:
		file, err := l.declare(path, onPath || isInstalled(path))
		return path, file.GetHash(), err
	case onPath && absent == nil:
		return "", "", fmt.Errorf("%q is not on the PATH: write \"./%s\" for the file beside the sweep", name, name)
	case strings.Contains(name, " "):
		return "", "", fmt.Errorf(`there is no program %q: no shell is used, so give each argument its own quotes`, name)
	}
	return "", "", fmt.Errorf("cannot run %q: %w", name, errors.Unwrap(err))
}

// isInstalled reports whether a program may rely on its surroundings, so that a copy would not work:
// it belongs to the system, or to a Python or conda environment.
func isInstalled(path string) bool {
	for _, marker := range []string{"pyvenv.cfg", "conda-meta"} {
		if _, err := os.Stat(filepath.Join(path, "..", "..", marker)); err == nil {
			return true
		}
	}
	return slices.ContainsFunc([]string{"/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/", "/usr/lib/", "/usr/local/bin/", "/opt/", "/nix/"},
		func(prefix string) bool { return strings.HasPrefix(path, prefix) })
}

func (l *loader) declare(path string, installed bool) (*farmpb.File, error) {
	if at := slices.IndexFunc(l.sweep.Files, func(f *farmpb.File) bool { return f.Path == path }); at >= 0 {
		return l.sweep.Files[at], nil
	}
	if len(l.sweep.Files) == maxCopiedFiles {
		return nil, fmt.Errorf("a sweep's programs may have at most %d files", maxCopiedFiles)
	}
	if info, err := os.Stat(path); err == nil && !installed && info.Size() > maxCopiedFile {
		return nil, fmt.Errorf("%s is above %s, the most that is copied with a program", path, humanize.IBytes(maxCopiedFile))
	}
	hash, err := HashFile(path)
	file := &farmpb.File{Path: path, Hash: hex.EncodeToString(hash), Installed: installed}
	l.sweep.Files = append(l.sweep.Files, file)
	return file, err
}
