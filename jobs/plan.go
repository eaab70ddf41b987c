package jobs

import (
	"cmp"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"sort"

	"github.com/klauspost/compress/zstd"
	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/jobs/cost"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// MaxJobs is the most instances in one sweep.
const MaxJobs = 10_000_000

// Plan numbers a sweep's instances from 0, in sweep order. It stores parameter sets, and
// makes an instance only when asked for it. It is safe for concurrent use.
type Plan struct {
	sweep  *farmpb.Sweep
	blocks []block
	known  []*farmpb.KnownAnswer
	jobs   int
}

type block struct {
	*farmpb.Block
	generator *pluginpb.Generator // Nil for files.
	maker     uint64              // As in Instance.
	// duplicates says how many earlier files have the same bytes, for the files where there are any.
	duplicates map[int]int
	first      int
	ends       []uint32 // Per parameter set, the jobs up to its last. Nil if all have every repetition.
}

// DecodePlan reads the blob that sweep.PlanHash names.
func DecodePlan(sweep *farmpb.Sweep, blob []byte) (*Plan, error) {
	stored := &farmpb.Plan{}
	data, err := zstd.DecodeTo(nil, blob)
	if err == nil {
		err = proto.Unmarshal(data, stored)
	}
	if err != nil {
		return nil, fmt.Errorf("the plan of %s is damaged: %w", sweep.Name, err)
	}
	return newPlan(sweep, stored), nil
}

func encodePlan(stored *farmpb.Plan) ([]byte, error) {
	data, err := proto.MarshalOptions{Deterministic: true}.Marshal(stored)
	return zstd.EncodeTo(nil, data), err
}

func newPlan(sweep *farmpb.Sweep, stored *farmpb.Plan) *Plan {
	p := &Plan{sweep: sweep, known: stored.Known}
	seen := map[Key]int{}
	for _, storedBlock := range stored.Blocks {
		b := block{Block: storedBlock, first: p.jobs, duplicates: map[int]int{}}
		generator := sweep.GeneratorIndex(b.Generator)
		switch {
		case generator >= 0:
			b.generator = sweep.Generators[generator]
			b.maker = digest{}.text("generator", b.generator.Version, sweep.ProblemVersion).number()
		case sweep.Providers[0].GetCommands() == nil:
			b.maker = digest{}.text("reader", sweep.ProblemVersion).number()
		}
		for i, file := range b.Files {
			key := p.contentOf(file).key()
			if seen[key] > 0 {
				b.duplicates[i] = seen[key]
			}
			seen[key]++
		}
		p.jobs += len(b.Memory) * int(b.Repetitions)
		var end uint32
		for _, repeated := range b.Repeated {
			end += b.Repetitions - repeated
			b.ends = append(b.ends, end)
			p.jobs -= int(repeated)
		}
		p.blocks = append(p.blocks, b)
	}
	return p
}

// Jobs returns the number of instances.
func (p *Plan) Jobs() int { return p.jobs }

// locate returns a job's block, its parameter set or file, and its repetition from 1.
func (p *Plan) locate(job int) (b *block, set int, repetition uint32) {
	b = &p.blocks[sort.Search(len(p.blocks), func(i int) bool { return p.blocks[i].first > job })-1]
	offset := uint32(job - b.first)
	if b.ends == nil {
		return b, int(offset / b.Repetitions), offset%b.Repetitions + 1
	}
	set = sort.Search(len(b.ends), func(i int) bool { return b.ends[i] > offset })
	return b, set, b.Repetitions - (b.ends[set] - offset) + 1
}

// Memory returns a job's estimate in bytes.
func (p *Plan) Memory(job int) int64 {
	b, set, _ := p.locate(job)
	return b.Memory[set]
}

// Source returns the table's Source for a job.
func (p *Plan) Source(job int) string {
	b, set, _ := p.locate(job)
	if b.generator == nil {
		return cmp.Or(b.Files[set].Source, b.Source)
	}
	return b.Source
}

// Files yields the instances that come from files.
func (p *Plan) Files() iter.Seq[*farmpb.InputFile] {
	return func(yield func(*farmpb.InputFile) bool) {
		for _, b := range p.blocks {
			for _, file := range b.Files {
				if !yield(file) {
					return
				}
			}
		}
	}
}

// CostJob returns what a job's cost is predicted from.
func (p *Plan) CostJob(job int) cost.Job {
	b, set, _ := p.locate(job)
	if b.generator == nil {
		return cost.Job{Memory: b.Memory[set]}
	}
	return cost.Job{Generator: b.Generator, Values: b.values(set), Memory: b.Memory[set]}
}

// Key returns a job's identity.
func (p *Plan) Key(job int) Key {
	key, _ := p.identify(p.locate(job))
	return key
}

func (b *block) values(set int) []float64 {
	width := len(b.generator.Parameters)
	return b.Values[set*width : (set+1)*width]
}

// contentOf leaves out a file's name, so that it can be moved. Solvers tell formats by the extension, so that stays.
func (p *Plan) contentOf(file *farmpb.InputFile) digest {
	d := make(digest, 0, 256).text("file", p.sweep.Problem, string(file.Hash), file.Member, filepath.Ext(file.PlainName()))
	for _, companion := range file.Companions {
		d = d.text(companion.Placeholder, filepath.Base(companion.Path), string(companion.Hash))
	}
	return d
}

func (p *Plan) identify(b *block, set int, repetition uint32) (key Key, seed uint64) {
	if b.generator == nil {
		return p.contentOf(b.Files[set]).whole(int64(b.duplicates[set])).key(), 0
	}
	recipe := p.recipeOf(b, set, repetition)
	if !b.generator.Deterministic {
		seed = recipe.seed()
	}
	return recipe.text(p.sweep.Problem).key(), seed
}

func (p *Plan) recipeOf(b *block, set int, repetition uint32) digest {
	d := make(digest, 0, 256).text("generator", b.Generator)
	for i, value := range b.values(set) {
		d = d.text(b.generator.Parameters[i].Name).real(value)
	}
	if b.generator.Deterministic {
		return d
	}
	return d.whole(int64(p.sweep.Seed), int64(repetition))
}

// Instance returns a job's recipe. It shares memory with the plan, so it must not be changed.
func (p *Plan) Instance(job int) *farmpb.Instance {
	b, set, repetition := p.locate(job)
	key, seed := p.identify(b, set, repetition)
	instance := &farmpb.Instance{Key: key[:], Generator: b.Generator, Repetition: repetition, Seed: seed, Memory: b.Memory[set], Maker: b.maker}
	if b.generator == nil {
		instance.File = b.Files[set]
	} else {
		instance.Values = b.values(set)
	}
	if len(p.known) == 0 {
		return instance
	}
	byName := func(known *farmpb.KnownAnswer, name string) int { return cmp.Compare(known.Instance, name) }
	position, found := slices.BinarySearchFunc(p.known, p.sweep.InstanceName(instance), byName)
	if found {
		instance.Known = p.known[position]
	}
	return instance
}
