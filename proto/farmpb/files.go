package farmpb

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/internal/hide"
)

// HasBlob reports whether the file's content is stored in the ledger.
func (f *File) HasBlob() bool { return !f.Installed && f.Hash != "" }

// ValidatorOwner is the Trace.Owner of a sweep's validator.
const ValidatorOwner = "validator"

// SolverOwner returns the Trace.Owner of a column.
func SolverOwner(column string) string { return "solver " + column }

// TraceOf returns nil for a program that is built in, and for a sweep from a ledger of format 1.
func (s *Sweep) TraceOf(owner string) *Trace {
	at := slices.IndexFunc(s.GetTraces(), func(t *Trace) bool { return t.Owner == owner })
	if at < 0 {
		return nil
	}
	return s.Traces[at]
}

// CommandOf returns nil for a column that is no command.
func (s *Sweep) CommandOf(column *Column) *SolverCommand {
	commands := s.Providers[column.Provider].GetCommands().GetSolvers()
	at := slices.IndexFunc(commands, func(c *SolverCommand) bool { return c.Name == column.RunName() })
	if at < 0 {
		return nil
	}
	return commands[at]
}

// FileName returns a path relative to the sweep's folder if it lies within that.
func (s *Sweep) FileName(path string) string {
	name, err := filepath.Rel(s.Folder, path)
	if err != nil || !filepath.IsLocal(name) {
		return path
	}
	return name
}

// Secrets returns the values that nobody but the sweep's programs may see.
func (s *Sweep) Secrets() hide.Secrets {
	return hide.NewSecrets(slices.Collect(maps.Values(s.GetInherited())))
}

// Public returns the sweep without its secrets, which may also be part of the paths that its programs use.
func (s *Sweep) Public() *Sweep {
	if len(s.GetInherited()) == 0 {
		return s
	}
	public, secrets := proto.CloneOf(s), s.Secrets()
	public.Inherited = nil
	for _, file := range public.Files {
		name := s.FileName(file.Path)
		file.Path = strings.TrimSuffix(file.Path, name) + secrets.InText(name)
		file.Link = secrets.InText(file.Link)
	}
	for _, probe := range public.Probes {
		probe.Path, probe.State = "", ""
	}
	return public
}

// FilesOf returns the files of a trace.
func (s *Sweep) FilesOf(t *Trace) []*File {
	var files []*File
	for _, position := range t.GetFiles() {
		files = append(files, s.Files[position])
	}
	return files
}

// MakerOf returns the position of the provider that generates or reads an instance.
func (s *Sweep) MakerOf(instance *Instance) uint32 {
	generator := s.GeneratorIndex(instance.Generator)
	if generator < 0 {
		return 0
	}
	return s.GeneratorProviders[generator]
}

// InstanceFileName returns the name under which commands see an instance.
// A file keeps its own, unless that would misstate its format.
func (s *Sweep) InstanceFileName(instance *Instance) string {
	if instance.File == nil {
		return "instance" + s.Extension
	}
	name := instance.File.PlainName()
	if s.Providers[0].GetCommands() == nil {
		name = strings.TrimSuffix(name, filepath.Ext(name))
	}
	return strings.TrimSuffix(name, s.Extension) + s.Extension
}
