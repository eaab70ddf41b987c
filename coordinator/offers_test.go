package coordinator

import (
	"context"
	"errors"
	"testing"

	"github.com/solverfarm/solverfarm/internal/lock"
	"github.com/solverfarm/solverfarm/jobs/queue"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// A worker that batched single runs would hold them while the slots that they were spread for stay idle.
func TestAnOfferSaysThatALaneHoldsSingleRuns(t *testing.T) {
	s := newSweep(modelSurvey(t), map[uint32]*farmpb.Setbacks{})
	whole := task{Job: 0, Cores: 1}
	run := s.Revision.Sweep.RunName(0, 0)
	s.spreadRuns(whole, []*farmpb.RunName{run})
	w := &worker{Worker: &farmpb.Worker{Host: &farmpb.Host{}}}
	for offered, single := range map[task]bool{whole.WithRun(run): true, {Job: 1, Cores: 1}: false} {
		l := s.laneOf(offered)
		l.stream = &queue.Stream{}
		orders := &farmpb.Orders{}
		new(Coordinator).offerLane(w, s, l, orders)
		if orders.Lanes[0].SingleRuns != single {
			t.Errorf("the lane of %v is offered as {%v}", offered, orders.Lanes[0])
		}
	}
}

func TestACoordinatorWithoutItsFolderOffersNothing(t *testing.T) {
	c := &Coordinator{}
	c.lost, c.lose = context.WithCancelCause(t.Context())
	c.lose(lock.ErrLost)
	orders, err := c.handleHeartbeatUnlessLost(&farmpb.Heartbeat{Worker: &farmpb.Worker{Host: &farmpb.Host{}}})
	if orders != nil || !errors.Is(err, lock.ErrLost) {
		t.Errorf("got {%v} and %v", orders, err)
	}
}
