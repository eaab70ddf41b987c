package coordinator

import (
	"math/rand/v2"
	"time"
)

// delivery is a task between being fed to a stream and being finished or taken back.
type delivery struct {
	sweep  *sweep
	task   task
	lane   *lane
	ticket uint64
	// Until a worker claims it: its place in the lane's stream, and when it was seen to have left that.
	sequence uint64
	takenAt  time.Duration
	holder   *worker
}

// deliver starts the delivery of a pending task. Its entry in the lane is skipped when its turn comes.
func (s *sweep) deliver(t task) *delivery {
	d := &delivery{sweep: s, task: t, lane: s.laneOf(t), ticket: rand.Uint64()}
	d.lane.pending--
	d.lane.unclaimed[t] = d
	s.deliveries[t] = d
	return d
}

func (d *delivery) claim(holder *worker, ticket uint64) {
	delete(d.lane.unclaimed, d.task)
	d.holder = holder
	d.ticket = ticket
	holder.held[d] = true
	d.sweep.running[d.task.Job]++
}

func (d *delivery) end() {
	s := d.sweep
	delete(s.deliveries, d.task)
	delete(d.lane.unclaimed, d.task)
	if d.holder == nil {
		return
	}
	delete(d.holder.held, d)
	s.running[d.task.Job]--
	if s.running[d.task.Job] == 0 {
		delete(s.running, d.task.Job)
	}
}

// takeBack makes the task pending again. It goes first in its lane, so that rows complete in order.
func (d *delivery) takeBack() {
	d.end()
	l := d.sweep.laneOf(d.task)
	l.pending++
	l.returned = append(l.returned, d.task)
}
