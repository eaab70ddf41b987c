package jobs

import (
	"fmt"
	"sort"

	"github.com/klauspost/compress/zstd"
	"google.golang.org/protobuf/proto"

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
	jobs   int
}

type block struct {
	*farmpb.Block
	generator *pluginpb.Generator // Nil for files.
	// problemVersion is empty for a built-in generator, whose instances pass through no reader.
	problemVersion string
	first          int
	ends           []uint32 // Per parameter set, the jobs up to its last. Nil if all have every repetition.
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
	p := &Plan{sweep: sweep}
	for _, storedBlock := range stored.Blocks {
		b := block{Block: storedBlock, first: p.jobs}
		if at := sweep.GeneratorIndex(b.Generator); at >= 0 {
			b.generator = sweep.Generators[at]
			if sweep.Providers[sweep.GeneratorProviders[at]].Kind != nil {
				b.problemVersion = sweep.ProblemVersion
			}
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
	b, _, _ := p.locate(job)
	return b.Source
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

func (p *Plan) identify(b *block, set int, repetition uint32) (key Key, seed uint64) {
	d := make(digest, 0, 256)
	if b.generator == nil {
		return d.text("file", b.Files[set].Name, string(b.Files[set].Hash), p.sweep.Problem, p.sweep.ProblemVersion).key(), 0
	}
	d = d.text("generator", b.Generator)
	for i, value := range b.values(set) {
		d = d.text(b.generator.Parameters[i].Name).real(value)
	}
	if !b.generator.Deterministic {
		d = d.whole(int64(p.sweep.Seed), int64(repetition))
		seed = d.seed()
	}
	return d.text(b.generator.Version, p.sweep.Problem, b.problemVersion).key(), seed
}

// Instance returns a job's recipe. It shares memory with the plan, so it must not be changed.
func (p *Plan) Instance(job int) *farmpb.Instance {
	b, set, repetition := p.locate(job)
	key, seed := p.identify(b, set, repetition)
	instance := &farmpb.Instance{Key: key[:], Generator: b.Generator, Repetition: repetition, Seed: seed, Memory: b.Memory[set]}
	if b.generator == nil {
		instance.File = b.Files[set]
	} else {
		instance.Values = b.values(set)
	}
	return instance
}
