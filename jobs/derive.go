package jobs

import (
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/jobs/sweep"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// A Derivation describes a sweep that runs another's only solver under other settings, on some of its instances.
type Derivation struct {
	Name string
	// Jobs are positions in the original's plan.
	Jobs    []int
	Columns []DerivedColumn
	// CPU is the original's if it is empty.
	CPU string
	// Together reuses only runs that were measured beside the same columns, so that drift falls on all alike.
	Together bool

	// A command's arguments take the place of Replaced of the original's, after which Following more come.
	Replaced, Following int
	// Varied names the original's settings that do not carry over.
	Varied []string
}

// A DerivedColumn is one choice of settings. A command gets Arguments, and a plugin Settings.
type DerivedColumn struct {
	Name      string
	Arguments []string
	Settings  map[string]string
}

// Derive starts no program and reads no file. The new columns have the files that the original's trial run found.
func (l *Loaded) Derive(d Derivation) (*Loaded, error) {
	if len(l.Sweep.Columns) != 1 {
		return nil, errors.New("only a sweep with one column can be derived from")
	}
	derived := proto.CloneOf(l.Sweep)
	derived.Name, derived.Cpu = d.Name, cmp.Or(d.CPU, derived.Cpu)
	derived.Features, derived.FeatureKey = nil, 0
	derived.Cutoff = 0
	derived.Source = append([]byte("# The runs are of some of this sweep's instances, under the settings that the manifest lists.\n"), derived.Source...)

	original := derived.Columns[0]
	command := derived.CommandOf(original)
	derived.Columns = nil
	var commands []*farmpb.SolverCommand
	for _, wanted := range d.Columns {
		column := d.column(original, wanted)
		if command != nil {
			own, err := d.command(command, wanted)
			if err != nil {
				return nil, err
			}
			commands = append(commands, own)
			column.Command = own.Name
			column.Version = digest{}.text(column.Version).text(wanted.Arguments...).version()
		}
		column.Key = columnKey(derived, column, digest{}.text(column.Name).table(column.Settings))
		derived.Columns = append(derived.Columns, column)
	}
	if d.Together {
		bindKeys(derived.Columns)
	}
	if command != nil {
		derived.Providers[original.Provider].GetCommands().Solvers = commands
	}

	stored := l.Plan.pick(d.Jobs)
	blob, err := encodePlan(stored)
	blob = withLabel(blob, d.Name)
	derived.PlanHash = BlobHash(blob)
	return &Loaded{Sweep: derived, Plan: newPlan(derived, stored), PlanBlob: blob, BlobDir: l.BlobDir}, err
}

// ForExperiments returns a sweep without instances, whose one column runs once under each experiment's setting. It
// keeps no logs. No two are equal, so each becomes a revision of its own, and the numbers of their jobs cannot be confused.
func (l *Loaded) ForExperiments(d Derivation) (*Loaded, error) {
	d.Jobs, d.Columns = nil, []DerivedColumn{{Name: "experiments"}}
	derived, err := l.Derive(d)
	if err != nil {
		return nil, err
	}
	derived.TakesExperiments = true
	s := derived.Sweep
	s.Runs, s.Logs = 1, farmpb.KeptLogs_NO_LOGS
	if command := s.CommandOf(s.Columns[0]); command != nil {
		arguments := command.Program.Arguments
		command.Program.Arguments = slices.Insert(arguments, len(arguments)-d.Following, farmpb.ExperimentArguments)
	}
	derived.PlanBlob = withLabel(derived.PlanBlob, rand.Text())
	s.PlanHash = BlobHash(derived.PlanBlob)
	return derived, nil
}

// withLabel adds a frame that zstd's readers skip, so that each sweep's plan has a hash of its own. The ledger moves an
// uploaded plan into the sweep that it takes, and another sweep that was submitted at that moment would miss it.
func withLabel(blob []byte, label string) []byte {
	const skippableFrame = 0x184D2A50
	blob = binary.LittleEndian.AppendUint32(blob, skippableFrame)
	blob = binary.LittleEndian.AppendUint32(blob, uint32(len(label)))
	return append(blob, label...)
}

func bindKeys(columns []*farmpb.Column) {
	var all digest
	for _, column := range columns {
		all = all.whole(int64(column.Key))
	}
	for _, column := range columns {
		column.Key = slices.Clip(all).text(column.Name).number()
	}
}

func (d Derivation) column(original *farmpb.Column, wanted DerivedColumn) *farmpb.Column {
	column := proto.CloneOf(original)
	column.Name, column.Settings = wanted.Name, map[string]string{}
	for name, text := range original.Settings {
		if !slices.Contains(d.Varied, name) {
			column.Settings[name] = text
		}
	}
	maps.Copy(column.Settings, wanted.Settings)
	return column
}

func (d Derivation) command(original *farmpb.SolverCommand, wanted DerivedColumn) (*farmpb.SolverCommand, error) {
	const setting = "derived.argument" // No setting of a user's has a dot.
	command := proto.CloneOf(original)
	command.Name, command.Values = wanted.Name, map[string]string{}
	maps.Copy(command.Values, original.Values)
	end := len(command.Program.Arguments) - d.Following
	run := sweep.Program{Run: slices.Replace(command.Program.Arguments, end-d.Replaced, end, "{"+setting+"}")}
	err := spreadArguments(&run, setting, wanted.Arguments, command.Values)
	command.Program.Arguments = run.Run
	return command, err
}

// pick returns the plan of some jobs, which keep their names, seeds and known answers.
func (p *Plan) pick(jobs []int) *farmpb.Plan {
	stored := &farmpb.Plan{}
	for _, job := range jobs {
		b, set, repetition := p.locate(job)
		picked := &farmpb.Block{Source: b.Source, Generator: b.Generator, Repetitions: repetition, Memory: b.Memory[set : set+1]}
		if b.generator == nil {
			picked.Files = b.Files[set : set+1]
		} else {
			picked.Values, picked.Repeated = b.values(set), []uint32{repetition - 1}
		}
		stored.Blocks = append(stored.Blocks, picked)
		known := p.Instance(job).Known
		if known != nil {
			stored.Known = append(stored.Known, known)
		}
	}
	slices.SortFunc(stored.Known, func(a, b *farmpb.KnownAnswer) int { return cmp.Compare(a.Instance, b.Instance) })
	return stored
}
