package jobs

import (
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/internal/lazy"
	"github.com/solverfarm/solverfarm/jobs/sweep"
	"github.com/solverfarm/solverfarm/plugins/host"
	"github.com/solverfarm/solverfarm/plugins/trace"
)

var (
	variableName    = lazy.Regexp(`^[A-Za-z_]\w*$`)
	variablePattern = lazy.Regexp(`^[A-Za-z_*][\w*]*$`)
	// reservedVariable matches what solverfarm sets for each run, and its own settings, which hold the farm's passwords.
	reservedVariable = lazy.Regexp(`^(PWD|SOLVERFARM_.*)$`)
)

// environment fills in a program's variables, and returns their identity.
func (r *resolver) environment(key string, table sweep.Program) (digest, error) {
	var identity digest
	for _, name := range slices.Sorted(maps.Keys(table.Env)) {
		err := checkVariable(name, variableName())
		if err == nil && strings.Contains(table.Env[name], "\x00") {
			err = fmt.Errorf("the value of %s holds a zero byte", name)
		}
		if err != nil {
			return nil, r.wrap(key+".env", err)
		}
		value, err := r.pathList(table.Env[name])
		if err != nil {
			return nil, r.wrap(key+".env", err)
		}
		r.program.Environment = append(r.program.Environment, name+"="+value)
		identity = identity.text(name, table.Env[name])
	}
	err := r.inherit(table)
	if err != nil {
		return nil, r.wrap(key+".inherit", err)
	}
	for _, name := range r.program.Inherit {
		identity = identity.text("inherited "+name, r.inventory.secretHash(name))
	}
	_, givenPath := table.Env["PATH"]
	folders := r.foldersOnPath(table.Run[0])
	if len(folders) > 0 && !givenPath && !slices.Contains(r.program.Inherit, "PATH") {
		r.program.Environment = append(r.program.Environment, "PATH="+strings.Join(append(folders, host.DefaultPath), ":"))
	}
	return identity, nil
}

func checkVariable(name string, form *regexp.Regexp) error {
	switch {
	case !form.MatchString(name):
		return fmt.Errorf("%q is not the name of a variable: use letters, digits and _", name)
	case reservedVariable().MatchString(name):
		return fmt.Errorf("the variable %s is solverfarm's own", name)
	}
	return nil
}

// inherit takes the variables that the table's patterns match from this process.
func (r *resolver) inherit(table sweep.Program) error {
	for _, pattern := range table.Inherit {
		err := checkVariable(pattern, variablePattern())
		if err != nil {
			return err
		}
	}
	for _, entry := range slices.Sorted(slices.Values(os.Environ())) {
		name, value, _ := strings.Cut(entry, "=")
		_, given := table.Env[name]
		wanted := slices.ContainsFunc(table.Inherit, func(pattern string) bool {
			matches, _ := path.Match(pattern, name)
			return matches && (name != "TMPDIR" || pattern == name)
		})
		if !wanted || given || checkVariable(name, variableName()) != nil {
			continue
		}
		if r.sweep.Inherited == nil {
			r.sweep.Inherited = map[string][]byte{}
		}
		r.sweep.Inherited[name] = []byte(value)
		r.program.Inherit = append(r.program.Inherit, name)
	}
	return nil
}

// foldersOnPath returns where the submitter's shell finds the program, and the interpreter of a "#!/usr/bin/env" line,
// if a run's own PATH lacks those folders. Otherwise a script would quietly get another Python than it does in the shell.
func (r *resolver) foldersOnPath(executable string) []string {
	names := []string{executable}
	words := trace.Shebang(r.program.Arguments[0])
	if len(words) > 1 && filepath.Base(words[0]) == "env" {
		names = append(names, words[1:]...)
	}
	var folders []string
	for _, name := range names {
		found, err := exec.LookPath(name)
		folder := filepath.Dir(found)
		if err == nil && !strings.Contains(name, "/") && !slices.Contains(append(filepath.SplitList(host.DefaultPath), folders...), folder) {
			folders = append(folders, folder)
		}
	}
	return folders
}

// secretRounds makes each guess at a password take tens of milliseconds. Versions are published, and depend on its hash.
const secretRounds = 200_000

func (v *inventory) secretHash(name string) string {
	if v.secretHashes[name] == "" {
		// It fails only for an invalid length.
		hash, _ := pbkdf2.Key(sha256.New, string(v.sweep.Inherited[name]), []byte("solverfarm variable "+name), secretRounds, 16)
		v.secretHashes[name] = hex.EncodeToString(hash)
	}
	return v.secretHashes[name]
}
