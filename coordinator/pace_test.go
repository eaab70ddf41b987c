package coordinator

import (
	"strings"
	"testing"
	"time"

	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// The second family looks like the first, but costs 50 times as much. Only the sample can show that in time.
func TestTimeLeftForeseesADearFamilyAtTheEnd(t *testing.T) {
	const table = "[[instances]]\ngenerator = 'rmf'\nrepetitions = 500\nparams = { a = 2, b = 2, c1 = 1, c2 = LARGEST }\n"
	text := "problem = 'maxflow'\nsolvers = ['hipr']\n" + strings.Replace(table, "LARGEST", "100", 1) + strings.Replace(table, "LARGEST", "101", 1)
	s := newSweep(surveyOf(t, text, func(*farmpb.Sweep) {}), map[uint32]*farmpb.Setbacks{})
	var left time.Duration
	for job := range uint32(1000) {
		cost := time.Second
		if job >= 500 {
			cost *= 50
		}
		if job >= 200 && !s.inSample(job) {
			left += cost
			continue
		}
		s.pace.charge(job, cost)
		s.finish(job)
		s.progress.Done++
	}
	ratio := s.coreSecondsLeft(s.pace.samples.Fit()) / left.Seconds()
	if ratio < 0.9 || ratio > 1.1 {
		t.Errorf("the estimate is %.2f times the %v that are left", ratio, left)
	}
}
