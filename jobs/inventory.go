package jobs

import (
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"unicode/utf8"

	"github.com/solverfarm/solverfarm/plugins/host"
	"github.com/solverfarm/solverfarm/plugins/trace"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// Limits that keep a sweep within one NATS message.
const (
	maxProgramFiles = 15_000
	maxProbes       = 10_000
)

// inventory lists each file of a sweep's programs once, and reads it once.
type inventory struct {
	sweep        *farmpb.Sweep
	files        map[fileKey]uint32
	probes       map[probeKey]uint32
	hashes       map[string]string
	states       map[probeKey]string
	secretHashes map[string]string
	pluginNames  map[*farmpb.Program]string
	// unversioned holds the solvers whose plugin states no version for them.
	unversioned map[string]bool
	// scratch holds the mirror. Both are unset until a program needs them.
	scratch *host.Scratch
	mirror  trace.Mirror
}

type fileKey struct {
	path      string
	installed bool
}

func keyOf(file *farmpb.File) fileKey { return fileKey{file.Path, file.Installed} }

type probeKey struct {
	path            string
	listed, written bool
}

func probeKeyOf(probe *farmpb.Probe) probeKey {
	return probeKey{probe.Path, probe.Listed, probe.Written}
}

func newInventory(sweep *farmpb.Sweep) *inventory {
	return &inventory{
		sweep: sweep, files: map[fileKey]uint32{}, probes: map[probeKey]uint32{},
		hashes: map[string]string{}, states: map[probeKey]string{}, secretHashes: map[string]string{},
		pluginNames: map[*farmpb.Program]string{}, unversioned: map[string]bool{},
	}
}

// mirror makes the scratch space when it is first called.
func (l *loader) mirror() (trace.Mirror, error) {
	v := l.inventory
	if v.scratch != nil {
		return v.mirror, nil
	}
	scratch, err := host.NewScratch(host.Self())
	if err != nil {
		return trace.Mirror{}, err
	}
	l.cleanups = append(l.cleanups, func() { _ = scratch.Close() })
	scratch.Dir, err = filepath.EvalSymlinks(scratch.Dir)
	if err != nil {
		return trace.Mirror{}, err
	}
	v.scratch, v.mirror = scratch, trace.Mirror{Root: filepath.Join(scratch.Dir, "root"), Home: l.dir}
	return v.mirror, os.Mkdir(v.mirror.Root, 0o700)
}

// describe returns nil for a path that a worker has nothing to do about.
func (v *inventory) describe(found trace.File) (*farmpb.File, error) {
	if !utf8.ValidString(found.Path + found.Target) {
		return nil, fmt.Errorf("the name %q is not UTF-8: rename it", found.Path)
	}
	switch {
	case found.Kind == trace.Read:
		hash, err := v.hash(found.Path)
		return &farmpb.File{Path: found.Path, Hash: hash, Installed: !found.Copied, Runtime: !found.Copied && trace.IsRuntime(found.Path)}, err
	case found.Kind == trace.Link:
		return &farmpb.File{Path: found.Path, Link: found.Target}, nil
	case found.Copied && found.Kind != trace.Absent:
		return &farmpb.File{Path: found.Path, Folder: true}, nil
	}
	return nil, nil
}

func (v *inventory) hash(path string) (string, error) {
	if v.hashes[path] == "" {
		hash, err := trace.HashFile(path)
		if err != nil {
			return "", err
		}
		v.hashes[path] = hex.EncodeToString(hash)
	}
	return v.hashes[path], nil
}

// addFile returns the file's position in the sweep.
func (v *inventory) addFile(file *farmpb.File) (uint32, error) {
	position, known := v.files[keyOf(file)]
	if known {
		return position, nil
	}
	if len(v.files) == maxProgramFiles {
		return 0, fmt.Errorf("a sweep's programs may have at most %d files", maxProgramFiles)
	}
	position = uint32(len(v.sweep.Files))
	v.files[keyOf(file)] = position
	v.sweep.Files = append(v.sweep.Files, file)
	return position, nil
}

// addProbe returns the probe's position in the sweep, with its present state, unless the sweep has too many.
func (v *inventory) addProbe(key probeKey) (position uint32, fits bool) {
	position, known := v.probes[key]
	if known || len(v.probes) == maxProbes {
		return position, known
	}
	position = uint32(len(v.sweep.Probes))
	v.probes[key] = position
	v.sweep.Probes = append(v.sweep.Probes, &farmpb.Probe{Path: key.path, State: v.state(key), Listed: key.listed, Written: key.written})
	return position, true
}

func (v *inventory) state(key probeKey) string {
	state, known := v.states[key]
	if !known {
		state = readState(key)
		v.states[key] = state
	}
	return state
}

func readState(key probeKey) string {
	switch {
	case key.written:
		return ""
	case key.listed:
		return trace.StateOf(key.path, trace.Listed)
	}
	return trace.StateOf(key.path, trace.Present)
}
