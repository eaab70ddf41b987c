package flow

// pollInterval is the work between two polls: some microseconds, against a poll's tens of nanoseconds.
const pollInterval = 4096

// Poller asks a stop function every few thousand operations whether a solver should give up.
// The zero value never stops.
type Poller struct {
	stop   func() bool
	credit int
}

// NewPoller returns a Poller for stop, which may be nil.
func NewPoller(stop func() bool) Poller {
	return Poller{stop: stop, credit: pollInterval}
}

// Spend accounts for some operations and reports whether to give up.
func (p *Poller) Spend(operations int) bool {
	p.credit -= operations
	return p.credit < 0 && p.poll()
}

//go:noinline
func (p *Poller) poll() bool {
	p.credit = pollInterval
	return p.stop != nil && p.stop()
}
