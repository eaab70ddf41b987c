package jobs

import (
	"testing"

	"github.com/solverfarm/solverfarm/proto/farmpb"
)

func TestOnlyAReportedTimeIsTiedToItsClock(t *testing.T) {
	for timing, tied := range map[farmpb.Timing]bool{farmpb.Timing_REPORTED: true, farmpb.Timing_PROCESS: false} {
		column := &farmpb.Column{Timing: timing}
		differ := columnKey(&farmpb.Sweep{}, column, nil) != columnKey(&farmpb.Sweep{ByWall: true}, column, nil)
		if differ != tied {
			t.Errorf("timing %v: the keys for CPU and wall time differ: %v", timing, differ)
		}
	}
}
