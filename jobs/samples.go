package jobs

import (
	"cmp"
	"os"
	"slices"
	"sync"

	"github.com/solverfarm/solverfarm/proto/farmpb"
)

const (
	// mostCandidates bounds the instances whose size is looked at.
	mostCandidates = 1000
	// largeSample is the size in bytes up to which a second instance is worth making.
	largeSample = 64 << 20
)

// sample is an instance for trial runs.
type sample struct {
	*farmpb.Instance
	size int64
	// once makes the plain file, or leaves the reason why there is none.
	once    sync.Once
	plain   string
	failure trialFailure
}

// candidates returns instances from all over the plan, smallest first.
func candidates(plan *Plan) []*sample {
	var jobs []int
	for _, b := range plan.blocks {
		jobs = append(jobs, b.first)
	}
	count := min(plan.Jobs(), mostCandidates)
	for i := range count {
		jobs = append(jobs, i*plan.Jobs()/count)
	}
	slices.Sort(jobs)
	var samples []*sample
	for _, job := range slices.Compact(jobs) {
		s := &sample{Instance: plan.Instance(job)}
		s.size = s.Memory
		info, err := os.Stat(s.File.GetPath())
		if err == nil {
			s.size = info.Size()
		}
		samples = append(samples, s)
	}
	slices.SortStableFunc(samples, func(a, b *sample) int { return cmp.Compare(a.size, b.size) })
	return samples
}

// spread picks up to four: the smallest, on which a program is likeliest to reach its end, a large one, and two between.
func spread(sorted []*sample) []*sample {
	last := len(sorted) - 1
	for last > 3 && sorted[last].size > largeSample {
		last--
	}
	var picked []*sample
	for _, at := range []int{0, last, last * 2 / 3, last / 3} {
		if len(sorted) > 0 && !slices.Contains(picked, sorted[at]) {
			picked = append(picked, sorted[at])
		}
	}
	return picked
}

func madeBy(generator string, samples []*sample) []*sample {
	return slices.DeleteFunc(slices.Clone(samples), func(s *sample) bool { return s.Generator != generator })
}
